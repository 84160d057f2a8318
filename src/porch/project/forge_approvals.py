"""Warns before a push that costs the pull request its colleagues' approvals."""

from contextlib import suppress

from porch.errors import PorchError
from porch.project.project import Project
from porch.project.pulls import open_pull


def warn_before_push(project: Project) -> None:
    """Warn, if the pull request's branch has something to push."""
    location = project.location
    branch = location.pull_branch
    tips = location.git.tips(
        f"refs/heads/{branch}", f"refs/remotes/{location.repo.push_remote}/{branch}"
    )
    if len(set(tips.values())) > 1:
        _warn(project)


def warn_before_decision(project: Project) -> None:
    """A decision is a commit on the pull request, unless the record is kept aside."""
    if not project.record.status.pull_branch:
        _warn(project)


def _warn(project: Project) -> None:
    status = project.record.status
    if not status.pr_history:
        return
    with suppress(PorchError):  # The push says what is wrong with the forge.
        pull = open_pull(project)
        if pull is None:
            return
        endangered = project.workspace.forge.endangered_approvals(pull)
        if endangered is None:
            return
        verb = "voids" if endangered.is_certain else "may void"
        text = (
            f"By the rules of {pull.base}, porch's next push {verb} the approval of "
            f"{', '.join(endangered.authors)} on #{pull.number}. Ask for it again afterwards."
        )
        if not status.pull_branch:
            text += " With porch.record set to aside, a decision pushes nothing to a pull request."
        project.workspace.warn_once(text)
