"""Opens or updates the project's one pull request."""

from contextlib import suppress
from dataclasses import replace

from porch.delivery import description, pull_branch, pull_text, retitling
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.forge.base import PullRequest
from porch.locks import locked
from porch.project import landing, pushing
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.pulls import find_pull
from porch.repo.own_branches import fetch_or_forget
from porch.status.log import LogEvent
from porch.status.model import PullRecord, Status
from porch.status.times import timestamp


def publish(project: Project, state: ProjectState) -> PullRequest:
    """Push the branch, and make the pull request describe this state.

    After a verification, a second pull request carries nothing but the finished record.
    """
    location = project.location
    branch, base = location.pull_branch, location.base
    if location.on_base or branch is None or base is None:
        message = f"Project {project.id} is on the base branch, so it has no pull request."
        raise Refused(message, "Use --print.")
    if state.status.pull_branch:
        _update_pull_branch(project, state)
    if project.workspace.has_hosted_forge:
        pushing.push(project)
    elif state.status.pull_branch:
        pushing.push_if_possible(project)
    with locked(project.private.folder / "publish.lock"):
        pull = _open_or_update(project, state, branch, base)
    is_new = pull.state == "open" and not _is_recorded(state.status, pull)
    if pull.number and is_new and not state.status.finished:
        opened = PullRecord(
            phase=state.phase.id,
            pr_number=pull.number,
            branch=branch,
            created_at=timestamp(),
            url=pull.url,
        )
        project.record.apply(events.PullOpened(opened))
    return replace(pull, base=pull.base or base)


def refresh(project: Project) -> None:
    """Bring the description up to date, if porch has opened a pull request. Never fatal."""
    state = project.state()
    if not project.location.has_worktree or not state.status.has_full_log:
        return
    if state.past_merge or not _was_published(state):
        return
    # The forge may have deleted the branch of a pull request that was merged in its own page.
    if state.status.pull_branch and landing.is_work_in_base(project, state.status):
        return
    try:
        publish(project, state)
    except PorchError as error:
        project.workspace.warn(f"The pull request is not updated. {error.message}")


def _update_pull_branch(project: Project, state: ProjectState) -> None:
    pushing.clean_history(project)
    repo = project.workspace.repo
    if repo.push_remote:
        with suppress(PorchError):  # The push will say what is wrong.
            fetch_or_forget(repo, repo.push_remote, str(state.status.pull_branch))
    tip = pull_branch.update(project, state)
    if project.workspace.has_hosted_forge and repo.git.contains(state.content.fork, tip):
        raise Refused(
            f"Project {project.id} has committed nothing but documents, which are kept aside, "
            "so there is no pull request to open.",
            "Commit its work. A project of documents needs porch.record set to base.",
        )


def _was_published(state: ProjectState) -> bool:
    for phase in state.protocol.phases:
        results = state.status.checks.get(phase.id, {})
        for name, check in phase.checks.items():
            if name in results and check.kind(name).needs_pull_request:
                return True
    return False


def _open_or_update(project: Project, state: ProjectState, branch: str, base: str) -> PullRequest:
    forge = project.workspace.forge
    pull = find_pull(project)
    if pull and pull.state == "open":
        has_new_base = state.status.latest(LogEvent.RETARGETED) is not None
        if has_new_base and pull.base not in ("", base):
            pull = forge.retarget(pull, base)
        body = _body(project, state, pull.body)
        title = retitling.renewed(project, state, pull.title)
        if title == pull.title and body == pull.body.replace("\r\n", "\n").strip():
            return pull
        return forge.update(pull, title, body)
    # A forge may close a pull request when its base is deleted.
    was_closed = pull and pull.state == "closed" and pull.base == base
    if pull and was_closed and _is_recorded(state.status, pull):
        raise Refused(
            f"Pull request #{pull.number} was closed without merging.",
            f"Reopen it, or end the project with `porch cleanup {project.id} --abandon`.",
        )
    # One that is merged may be an earlier project's, on a branch of the same name.
    was_merged = pull and pull.state == "merged" and not _carries_only_record(state)
    if pull and was_merged and landing.is_work_in_base(project, state.status):
        return pull

    title = description.title(project, state)
    if _carries_only_record(state):
        title = project.record.message("verified").partition("\n")[0]
    pull = forge.open(branch, base, title, _body(project, state, ""))
    if pull.number:
        project.say("good", f"Pull request: {pull.url}")
    else:
        project.say("good", f"The pull request is {branch}.")
    return pull


def _body(project: Project, state: ProjectState, existing: str) -> str:
    if _carries_only_record(state):
        return pull_text.merged_into(existing, "The finished record of work that is merged.")
    return pull_text.merged_into(existing, description.body(project, state, existing))


def _carries_only_record(state: ProjectState) -> bool:
    return state.past_merge and state.status.finished


def _is_recorded(status: Status, pull: PullRequest) -> bool:
    return any(known.pr_number == pull.number for known in status.pr_history)
