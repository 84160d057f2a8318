"""Decides whether a project can ride in the train, or is merged alone."""

from dataclasses import replace

from porch import process
from porch.delivery import base_branch, ci, merge_queue, merging, stacking
from porch.errors import Busy
from porch.evidence.batches import is_run_on_batch
from porch.forge.base import PullRequest
from porch.project import landing, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.landing import Landing
from porch.project.project import Project
from porch.project.pulls import open_pull
from porch.train.members import Member, approved_merge

_SUBMODULE_MODE = "160000"


class CiWait:
    """One wait for the CI of several pull requests, which all run meanwhile."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._has_time = process.countdown(seconds)
        self._may_yet_start = process.countdown(ci.START_SECONDS)

    def require_no_objection(self, member: Member) -> None:
        seconds = self._seconds_for(member.project, member.pull)
        merging.require_no_objection(member.project, member.state, member.pull, seconds)

    def _seconds_for(self, project: Project, pull: PullRequest) -> float:
        if not self._has_time():
            return 0
        if not self._may_yet_start() and not ci.jobs_on(project, pull):
            return 0
        return self._seconds


def can_ride(project: Project) -> bool:
    """Say whether the project has a branch of its own, which is the first condition."""
    location = project.location
    if not location.owned or location.on_base:
        return False
    return landing.has_own_branch(project.record.status)


def board(project: Project, wait: CiWait, *, skip_unready: bool) -> Member | None:
    """Return the project as a member, or None if it is to be merged alone.

    Raises whatever would refuse a merge of it alone. The caller holds its run lock.
    """
    location = project.location
    if merge_queue.queued_pull(project):
        return None  # To push to its branch would lose its place.
    merging.fetch_if_possible(project)
    location.require_own_branch("nothing is merged")
    base_branch.catch_up(project)
    stacking.follow(project)
    state = project.state()
    if not landing.awaits_merge(state) or landing.landing_of(project, state) is not Landing.NOT_YET:
        return None
    if landing.parent_of(project):
        return None  # It follows that project, once that has landed.
    base_branch.require_movable(project)
    base = location.git("rev-parse", base_branch.merge_target(project))
    commit_record(project)
    pushing.clean_history(project)
    state = project.state()
    # A forge may never start CI for a pull request that conflicts, so this comes first.
    if approved_merge(state, location.git("rev-parse", "HEAD"), base) is None:
        return None
    if not _can_be_tested_with_others(project, state):
        if skip_unready:
            _refuse_pending_ci(project)
        return None

    merging.require_whole_work(project, state)
    member = as_published(project, state)
    if member.pull.state == "merged" or _would_lose_approvals(member):
        return None
    try:
        wait.require_no_objection(member)
    except Busy as pending:
        member.pending_ci = pending
    return member


def as_published(project: Project, state: ProjectState) -> Member:
    """Return the project as a member, with its last commit on its pull request."""
    pull = merging.published(project, state, state.content.fork)
    return Member(project, state, project.location.git("rev-parse", "HEAD"), pull)


def _can_be_tested_with_others(project: Project, state: ProjectState) -> bool:
    status = state.status
    if not status.finished or status.blocked or not project.location.has_worktree:
        return False
    if not state.evidence_holds:
        return False
    for entry in state.content.entries:
        # Those behind it would be tested by settings that no longer hold.
        if entry.path.startswith(".codev/"):
            return False
        # The scratch worktree has the submodules of the base.
        if _SUBMODULE_MODE in (entry.old_mode, entry.new_mode):
            return False
    # A command that reads such a variable has another meaning for each project.
    commands = [due.check.command or "" for due in state.due_checks if is_run_on_batch(due)]
    return not any("PROJECT_" in command for command in commands)


def _would_lose_approvals(member: Member) -> bool:
    """The note of the batch is a push, which a branch that has its base does not need alone."""
    project = member.project
    if member.state.status.pull_branch or not base_branch.has_base(project):
        return False
    return project.workspace.forge.endangered_approvals(member.pull) is not None


def _refuse_pending_ci(project: Project) -> None:
    pull = open_pull(project)
    if pull:
        head = project.location.git("rev-parse", f"refs/heads/{project.location.pull_branch}")
        ci.wait_for_failures(project, replace(pull, head=head), 0)
