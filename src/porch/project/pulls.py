"""Finds a project's pull request, and what this clone knows of it."""

from porch.forge.base import RECENT_COMMITS, PullRequest
from porch.project import content, forge_watch
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo.history import History


def find_pull(project: Project) -> PullRequest | None:
    """Return the open pull request of the project's branch, or else its latest."""
    history = project.record.status.pr_history
    likely = history[-1].pr_number if history else None
    return project.workspace.forge.find(str(project.location.pull_branch), likely)


def open_pull(project: Project) -> PullRequest | None:
    """Return the project's pull request, if it is open on a hosted forge."""
    pull = find_pull(project)
    if pull is None or pull.state != "open" or pull.number is None:
        return None
    return pull


def pushed_tip(project: Project) -> str | None:
    """Return the tip of the pull request's branch, as last pushed or fetched."""
    location = project.location
    ref = f"refs/remotes/{location.repo.push_remote}/{location.pull_branch}"
    return location.git.commit_of(ref)


def commits_with_same_code(project: Project, head: str) -> list[str]:
    """Return `head`, and the commits just before it that differ from it only in the record."""
    with History(project.location.root) as history:
        commits = history.first_parents(head, RECENT_COMMITS)
    same = []
    for commit in commits:
        if content.changed_between(project.location, commit, head):
            break
        same.append(commit)
    return same


def local_version(project: Project, state: ProjectState) -> str:
    """Return a text that changes with whatever a look goes by on this machine."""
    record = forge_watch.record_version(state.status)
    approvals = project.workspace.config.forge.approvals
    return f"{record} {state.content.snapshot} {pushed_tip(project)} {approvals}"


def was_looked_at(project: Project, state: ProjectState) -> bool:
    """Say whether the last full look succeeded, with the project as it is now."""
    note = forge_watch.read_note(project.workspace, state.status)
    return note.fingerprint is not None and note.content == local_version(project, state)
