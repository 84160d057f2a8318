"""Opens or updates the project's one pull request."""

from dataclasses import replace

from porch.engine import events
from porch.errors import PorchError, Refused
from porch.forge.base import PullRequest
from porch.locks import locked
from porch.project.project import Project, ProjectState
from porch.repo import branches
from porch.status.model import PullRecord
from porch.status.times import timestamp


def publish(project: Project, now: ProjectState, *, record_only: bool = False) -> PullRequest:
    """`record_only` is for a record that was finished after its work was merged."""
    from porch.delivery import description, pull_text

    forge, branch, base = project.workspace.forge, project.branch, project.base
    if project.on_base or not branch or not base:
        raise Refused(
            f"Project {project.id} is on the base branch, so it has no pull request.",
            "Use --print.",
        )
    if forge.name != "local":
        branches.push(project.git.with_hooks(), str(project.repo.push_remote), branch)
    with locked(project.private / "publish.lock"):
        pull = forge.find(branch)
        known = pull and pull.number in [it.pr_number for it in now.status.pr_history]
        if pull and pull.state == "closed" and known:
            raise Refused(
                f"Pull request #{pull.number} was closed without merging.",
                f"Reopen it, or end the project with `porch cleanup {project.id} --abandon`.",
            )
        if pull and pull.state == "merged" and not record_only and project.is_merged(now.status):
            return pull
        existing = pull.body if pull and pull.state == "open" else ""
        if record_only:
            title, ours = (
                f"chore(porch): {project.id} verified",
                "The finished record of work that is merged.",
            )
        else:
            title = description.title(now)
            ours = description.body(project, now, forge.body_limit, existing)
        body = pull_text.merged_into(existing, ours)
        if not pull or pull.state != "open":
            pull = forge.open(branch, base, title, body)
            known = pull.number in [it.pr_number for it in now.status.pr_history]
            project.say(
                "good",
                f"Pull request: {pull.url}" if pull.number else f"The pull request is {branch}.",
            )
        elif body != pull.body.replace("\r\n", "\n").strip():
            pull = forge.update(pull, pull.title, body)
    if pull.number and not known and not record_only and not now.status.finished:
        opened = PullRecord(
            phase=now.phase.id,
            pr_number=pull.number,
            branch=branch,
            created_at=timestamp(),
            url=pull.url,
        )
        project.apply(events.PullOpened(opened))
    return replace(pull, base=pull.base or base)


def refresh(project: Project) -> None:
    """Bring the description level with the record, if there is a pull request. Never fatal."""
    now = project.now()
    opened = any("pr_exists" in results for results in now.status.checks.values())
    if opened and now.status.has_full_log and not project.on_base and not now.past_merge:
        try:
            if project.has_worktree:
                publish(project, now)
        except PorchError as error:
            project.workspace.warn(f"The pull request is not updated. {error.message}")
