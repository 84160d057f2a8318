"""What the service can do for one project, as far as this clone knows."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from porch.delivery import base_branch
from porch.project import halts, landing, worktree
from porch.project.landing import Landing
from porch.project.project import Project
from porch.project.standing import Standing, State
from porch.repo import branches
from porch.status.model import Status
from porch.status.times import parse_time
from porch.views import policy

Due = Literal["start", "go on", "look", "take in the base", "land", "clean up"]
"""`start` and `go on` need an agent. A `look` takes up what has happened, and needs none."""


class Entry(NamedTuple):
    status: Status
    state: State
    due: Due | None
    is_taken: bool = False
    """Whether another command runs it, or is about to."""
    is_halted: bool = False
    on_workers: bool = False
    conflicts: bool = False
    """Whether its pull request waits, and can no longer be merged into the base."""
    awaits_merge: bool = False

    @property
    def id(self) -> str:
        return self.status.id

    @property
    def is_past_its_limit(self) -> bool:
        until = self.status.parked_until
        return until is not None and datetime.now(UTC) >= parse_time(until)


def entry_of(project: Project) -> Entry:
    standing = Standing(project, listed=True)
    entry = Entry(standing.status, standing.state, None, on_workers=standing.on_workers)
    if standing.is_running or project.private.expects_run:
        return entry._replace(is_taken=True)
    if standing.is_over:
        is_left_over = standing.landing is Landing.LANDED and worktree.made_for(project)
        return entry._replace(state="finished", due="clean up" if is_left_over else None)
    if halts.is_halted(project):
        return entry._replace(is_halted=True)
    entry = entry._replace(awaits_merge=standing.next_command == "merge")
    # To land the project would take its worktree from under that command.
    if project.private.is_being_decided and (entry.awaits_merge or entry.state == "waiting"):
        return entry._replace(is_taken=True)
    return entry._replace(due=_due(project, standing), conflicts=_conflicts(project, standing))


def _due(project: Project, standing: Standing) -> Due | None:
    status = standing.status
    if status.queued:
        return "start" if standing.state == "queued" and not standing.hold else None
    if standing.state == "ready" and standing.next_command == "run":
        return "go on"
    if standing.next_command == "next" or standing.shortfall:
        return None
    if status.fault == "base" and not _has_the_base(project):
        return "take in the base"
    if not standing.on_workers and (_was_cut_short(project) or _has_news_on_remote(project)):
        return "look"
    if standing.state == "waiting" and policy.would_approve(project):
        return "go on" if standing.on_workers else "look"
    if standing.next_command == "merge":
        return "land"
    if standing.failed_pushes:
        return "look"
    return None


def _was_cut_short(project: Project) -> bool:
    return project.private.unfinished_run.exists()


def _has_news_on_remote(project: Project) -> bool:
    location = project.location
    remote = location.repo.push_remote
    if remote is None or not location.is_checked_out:
        return False
    return branches.has_news(location.git, remote, str(location.branch))


def _has_the_base(project: Project) -> bool:
    location = project.location
    return location.git.contains(f"refs/heads/{location.branch}", base_branch.merge_target(project))


def _conflicts(project: Project, standing: Standing) -> bool:
    position = standing.position
    at_last_gate = standing.state == "waiting" and position.protocol.delivers(position.phase)
    if not at_last_gate and not landing.awaits_merge(position):
        return False
    if standing.state == "blocked" or _has_the_base(project):
        return False
    return bool(base_branch.conflict_news(project, project.state()))
