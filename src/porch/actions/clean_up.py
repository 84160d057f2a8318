"""Removing a project's worktree, once its work is merged or kept on its branch."""

from pathlib import Path
from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.delivery import archiving, deferred, pull_branch
from porch.engine import events
from porch.errors import PorchError, Refused, first_few
from porch.project import (
    commits,
    content,
    guard,
    hosts,
    landing,
    pushing,
    remote_sync,
    run_lock,
    worktree,
)
from porch.project.content import ProjectState
from porch.project.landing import Landing
from porch.project.project import Project, find_again, find_project
from porch.project.shortfall import shortfall_of
from porch.project.workspace import Workspace
from porch.repo import marks
from porch.repo.discard import Branch
from porch.repo.git import Git
from porch.repo.marks import Mark
from porch.repo.operands import literal
from porch.repo.repository import Registration
from porch.repo.salvage import Save

Outcome = Literal[
    "branch deleted", "branch kept", "abandoned in place", "worktree left", "no worktree"
]


class CleanUp(NamedTuple):
    id: str
    outcome: Outcome
    root: Path | None
    branch: str | None
    saves: list[Save]
    """What the worktree held that no branch has."""


@project_action("cleanup")
def clean_up(caller: Caller, workspace: Workspace, id: str, *, abandon: bool = False) -> CleanUp:
    """With `abandon`, end a project that is not merged."""
    project = find_project(workspace, id)
    taken = worktree.taken_for_other_work(project)
    if taken:
        _leave_to_other_work(project, *taken, abandon)
        project = find_again(project)
    if abandon and project.location.owned and not project.record.status.abandoned:
        project = hosts.open_project(workspace, id)
    location = project.location
    branch = location.branch
    root = location.root if location.is_checked_out else None
    saves: list[Save | None] = []
    if worktree.made_for(project):
        outcome = _remove_worktree(project, abandon, saves)
    elif location.has_worktree:
        outcome = _leave_own_worktree(project, abandon)
    elif abandon and _can_be_abandoned(project):
        guard.clear_up_after_kill(project)
        project.record.apply(events.Abandoned(workspace.repo.identity()))
        pushing.commit_and_push(project, "abandoned")
        outcome = "abandoned in place"
    else:
        outcome = "no worktree"
    return CleanUp(project.id, outcome, root, branch, [save for save in saves if save])


def _can_be_abandoned(project: Project) -> bool:
    if project.record.status.ended:
        return False
    return not landing.is_over(project, project.record.position())


def _leave_to_other_work(project: Project, taken: Registration, mark: Mark, abandon: bool) -> None:
    """Give up a worktree that is on another branch, so that the project ends on its own."""
    message = f"{taken.root} is on {taken.branch}, and not on {mark.branch}."
    if not project.workspace.repo.git.commit_of(f"refs/heads/{mark.branch}"):
        hint = "Give the branch that name back, or remove the folder with `git worktree remove`."
        raise Refused(message, hint)
    if not abandon:
        raise Refused(message, "Check that out there, or use --abandon, which leaves the folder.")
    with run_lock.exclusively(project):
        _refuse_if_in_use(project)
        worktree.give_up(project, taken, mark)
    project.workspace.warn(f"{taken.root} is on {taken.branch}, so it stays as it is.")


def _leave_own_worktree(project: Project, abandon: bool) -> Outcome:
    """End a project in a worktree that a person made. Only its record is committed."""
    with run_lock.exclusively(project):
        guard.release(project)
        _fetch_base(project)
        if landing.is_over(project, project.record.position()):
            _settle_landed_work(project)
            return "worktree left"
        if not abandon:
            raise _unmerged(project, [])
        project.record.apply(events.Abandoned(project.workspace.repo.identity()))
        pushing.commit_and_push(project, "abandoned")
    return "abandoned in place"


def _remove_worktree(project: Project, abandon: bool, saves: list[Save | None]) -> Outcome:
    location = project.location
    if location.repo.here == location.root:
        hint = f"Run this from {location.repo.main}."
        raise Refused("You are inside the worktree that would be removed.", hint)
    if (location.git.directory / "locked").exists():
        hint = "Unlock it with `git worktree unlock`, if it may go."
        raise Refused(f"The worktree {location.root} is locked.", hint)
    with run_lock.exclusively(project):
        _refuse_if_in_use(project)
        if location.has_left_its_branch:
            project = _start_again_from_branch(project, abandon, saves)
        guard.release(project)
        if not abandon:
            _refuse_nested_repositories(project)
        _fetch_base(project)
        state = project.state()
        uncommitted = content.uncommitted(project.location, state)
        if not uncommitted and landing.base_has_everything(project, state):
            _settle_landed_work(project)
            branches = _own_branch(project)
            saves.append(worktree.remove(project, *branches))
            return "branch deleted" if branches else "branch kept"
        if not abandon and (uncommitted or not state.status.abandoned):
            shortfall = shortfall_of(project, state)
            if shortfall and not uncommitted:
                raise shortfall.refusal(project)
            raise _unmerged(project, uncommitted)
        saves.append(_abandon(project, state))
        saves.append(worktree.remove(project))
        return "branch kept"


def _settle_landed_work(project: Project) -> None:
    """File what it deferred. Keep its record, and remove the branches that only delivered it."""
    if not _has_landed(project):
        return
    deferred.file_issues(project)
    if project.record.status.pull_branch:
        archiving.archive(project)
        archiving.remove_remote_work_branch(project)
        pull_branch.remove(project)


def _own_branch(project: Project) -> list[Branch]:
    """Return the project's branch, if it exists, is not a person's, and is not in use."""
    location = project.location
    branch = str(location.branch)
    tip = location.git.commit_of(f"refs/heads/{branch}")
    others = [other for other in location.repo.checkouts() if other.root != location.root]
    if tip is None or any(other.branch == branch for other in others):
        return []
    if _is_needed_by_audit(project):
        return []
    if any(marks.was_begun(Git(other.root).directory, location.directory) for other in others):
        return []
    return [Branch(branch, tip)]


def _is_needed_by_audit(project: Project) -> bool:
    location = project.location
    record = literal(project.record.store.status_path)
    for ref in location.repo.base_refs(landing.final_base(project)):
        arrival = location.git("rev-list", "--first-parent", "--max-count=1", ref, "--", record)
        if arrival and landing.last_commit_fast_forwarded(project, ref, arrival):
            return True
    return False


def _start_again_from_branch(project: Project, abandon: bool, saves: list[Save | None]) -> Project:
    """Save and remove a worktree that says nothing about the branch, and give that a new one."""
    location = project.location
    if not abandon:
        raise Refused(
            f"{location.root} is not on {location.branch}.",
            "Check that out there, or use --abandon, which saves all that the worktree has.",
        )
    saves.append(worktree.remove(project))
    return worktree.make_again(project)


def _refuse_if_in_use(project: Project) -> None:
    if guard.is_in_use(project):
        raise Refused(
            f"A check or a dev command is running in project {project.id}'s worktree.",
            "End it, and try again.",
        )


def _refuse_nested_repositories(project: Project) -> None:
    sandboxed = project.workspace.sandbox is not None
    for path in content.nested_repositories(project.location, sandboxed=sandboxed):
        message = f"{project.location.root / path} is a repository with work of its own."
        raise Refused(message, "Move it, or use --abandon, which saves its commits and files.")


def _fetch_base(project: Project) -> None:
    """Fetch the base if that is possible, since the work may have been merged on the forge."""
    if not project.location.base or not project.workspace.base_remote:
        return
    try:
        remote_sync.fetch_base(project)
    except PorchError as error:
        project.workspace.warn(error.message)


def _unmerged(project: Project, uncommitted: list[str]) -> Refused:
    location = project.location
    what = f"work that is not in {location.base}"
    if uncommitted:
        what = f"uncommitted work ({first_few(uncommitted)})"
    if _has_landed(project):
        return Refused(
            f"Project {project.id} has {what}.",
            f"The project itself is merged. --abandon keeps the rest on {location.branch}.",
        )
    return Refused(
        f"Project {project.id} has {what}.",
        "Merge it, or use --abandon, "
        f"which ends the project and keeps everything on {location.branch}.",
    )


def _has_landed(project: Project) -> bool:
    return landing.landing_of(project, project.record.position()) is Landing.LANDED


def _abandon(project: Project, state: ProjectState) -> Save | None:
    """End the project unless it has landed, and commit all that is in its worktree."""
    has_landed = _has_landed(project)
    if not state.status.abandoned and not has_landed:
        project.record.apply(events.Abandoned(project.workspace.repo.identity()))
    subject = "work after the merge" if has_landed else "abandoned"
    try:
        message = commits.message_for(project, commits.draft_for_record(state.status, subject))
    except PorchError as error:
        # To end a project must always be possible, and so must keeping its work.
        project.workspace.warn(f"The last commit is made with no hook. {error.message}".rstrip())
        message = project.record.message(subject)
    with project.location.git.locked() as git:
        save = worktree.stage_everything(project, state, git)
        if worktree.has_staged_changes(git):
            git("commit", "--quiet", "--file=-", stdin=message.encode())
    if not has_landed:
        pushing.push_if_possible(project)
    return save
