"""How a project stands, and which command comes next. Nothing here computes a digest or waits."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from porch.engine.situation import Position
from porch.project import backlog, halts, hosts, landing, push_failures
from porch.project.copies import RecordCopy
from porch.project.landing import Landing
from porch.project.project import Project
from porch.project.service_files import ServiceFiles, ServiceNote
from porch.project.shortfall import Shortfall, short_name, shortfall_of
from porch.repo.settings import read_if_any
from porch.status.log import LogEvent

State = Literal["queued", "ready", "running", "waiting", "blocked", "finished", "abandoned"]
NextCommand = Literal["show", "run", "next", "log -f", "merge", "cleanup"]


class Standing:
    """Every listing, status line, page and hint takes a project's state from here."""

    def __init__(
        self, project: Project, *, listed: bool = False, others: Sequence[RecordCopy] = ()
    ) -> None:
        """For one that is `listed` among many, history is searched only if it has a worktree.

        `others` are the records that the caller has found already.
        """
        self._others = others
        self._project = project
        self._listed = listed
        self.id = project.id
        if not project.record.status.ended:
            project.record.take_in_pull()
        self.status = project.record.status
        self.is_running = project.private.is_running
        """Whether a run has the project, be it working or waiting for a person."""
        self.on_workers = hosts.is_on_workers(project)
        self.state, self.reason = self._state_and_reason()

    @property
    def branch(self) -> str | None:
        return self._project.location.branch

    @property
    def pull_branch(self) -> str | None:
        return self._project.location.pull_branch

    @property
    def failed_pushes(self) -> list[str]:
        return push_failures.current(self._project)

    @property
    def base(self) -> str | None:
        return self._project.location.base

    @property
    def directory(self) -> str:
        return self._project.location.directory

    @property
    def worktree(self) -> Path | None:
        location = self._project.location
        if location.has_worktree:
            return location.root
        return None

    @cached_property
    def position(self) -> Position:
        return self._project.record.position(self.status)

    @cached_property
    def landing(self) -> Landing:
        return landing.landing_of(self._project, self.position)

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """Why the base lacks work that was merged, if it does."""
        status = self.status
        if status.abandoned or not status.has_full_log:
            return None
        if self._listed and self.worktree is None:
            return None
        if not status.finished and not status.latest(LogEvent.APPROVED):
            return None
        is_asked_about = status.finished and not self._listed
        if is_asked_about or self.landing is Landing.UNDONE:
            return shortfall_of(self._project, self.position)
        return None

    @cached_property
    def hold(self) -> backlog.Hold | None:
        """What keeps a queued project from starting, if anything does."""
        if not self.status.queued or self.status.ended:
            return None
        return backlog.hold_on(self._project, self._others)

    @property
    def is_halted(self) -> bool:
        return halts.is_halted(self._project)

    @property
    def is_looked_after(self) -> bool:
        """Whether a run, the service or the workers go on with it once a person has decided."""
        return self.is_running or self.on_workers or self._service is not None

    @cached_property
    def _service(self) -> ServiceNote | None:
        """What the service says of itself, if it is up and may move this project."""
        files = ServiceFiles(self._project.workspace.repo)
        if files.is_up and halts.is_for_the_service(self._project):
            return files.read_note()
        return None

    @cached_property
    def service_goes_on(self) -> bool:
        """Whether `porch up` is going to do what `next_command` says."""
        note = self._service
        if note is None or self.is_halted or self.state == "blocked":
            return False
        return self.next_command == "run" or (self.next_command == "merge" and note.merges)

    @property
    def is_over(self) -> bool:
        return landing.is_over(self._project, self.position)

    @property
    def landed_in(self) -> str | None:
        """The branch that has the work. It is a remote's, if the local one lacks it."""
        return short_name(landing.arrival_of(self._project, self.status).ref) or self.base

    @property
    def has_landed(self) -> bool:
        """Whether the work has arrived, even if a verification still follows the merge."""
        if self.state != "finished" and not self.status.latest(LogEvent.MERGED):
            return False
        return self.landing not in (Landing.NOT_YET, Landing.UNDONE)

    @property
    def is_in_base(self) -> bool:
        return self.landing in (Landing.LANDED, Landing.IN_PLACE)

    @property
    def is_unmerged(self) -> bool:
        """Whether the project is finished on a branch of its own, and waits to be merged."""
        if not self.status.finished or self.status.abandoned:
            return False
        # Asked first, so that a listing of old projects makes no git call for each.
        may_be_lost = self.status.pull_branch is not None and not self._listed
        if not (self._project.location.owned or may_be_lost) or not self.status.has_full_log:
            return False
        return self._can_be_merged()

    @property
    def next_command(self) -> NextCommand | None:
        if self.state == "abandoned" or self.hold:
            return None
        if self.state == "waiting":
            return "show"
        if self.state == "blocked":
            return "run"
        if self._can_be_merged():
            return "merge"
        if self.shortfall:
            return None
        if self.state == "finished":
            return "cleanup" if self.worktree else None
        if self.state == "running":
            return "log -f"
        return "next" if self._is_in_planner_mode() else "run"

    def _state_and_reason(self) -> tuple[State, str | None]:
        status = self.status
        if status.abandoned:
            return "abandoned", None
        if status.finished and self.shortfall:
            return "finished", self.shortfall.reason
        if self.is_unmerged and status.blocked:
            return "blocked", status.blocked
        if self.is_unmerged:
            return "finished", "not merged yet"
        if status.finished:
            return "finished", None
        gate = status.waiting_gate()
        if gate and status.has_full_log and self.landing is Landing.LANDED:
            if landing.is_finished_elsewhere(self._project):
                return "finished", "approved and merged in another clone"
            return "finished", f"merged without porch; {gate} was never approved"
        if status.blocked and status.parked_until:
            return "blocked", f"{status.blocked}; parked until {status.parked_until}"
        if status.blocked:
            return "blocked", status.blocked
        if status.queued:
            return "queued", self.hold.reason if self.hold else None
        # A run asks the gate before it commits the work, and is not waiting until it has.
        at_work = self.is_running and self._project.record.is_held_by_run
        if gate and not at_work:
            waits = f"{gate} waits for a person"
            if status.latest(LogEvent.MERGED) and self.shortfall:
                waits += f"; {self.shortfall.reason}"
            return "waiting", waits
        if not self.is_running and self.shortfall:
            return "ready", self.shortfall.reason
        trouble = None if self.is_running else read_if_any(self._project.private.trouble)
        if trouble:
            first_line = trouble.decode(errors="replace").partition("\n")[0]
            return "ready", f"its last run failed: {first_line}"
        reason = "handed to Temporal" if self.on_workers else None
        if self.is_running:
            return "running", reason
        return "ready", reason

    def _can_be_merged(self) -> bool:
        location = self._project.location
        if location.on_base or landing.is_only_a_copy(self._project):
            return False
        if self.status.finished:
            return self.landing in (Landing.NOT_YET, Landing.VERIFIED)
        if not landing.awaits_merge(self.position):
            return False
        if self.landing is Landing.UNDONE:
            return False
        return not landing.is_work_in_base(self._project, self.status)

    def _is_in_planner_mode(self) -> bool:
        """Whether someone other than porch's own builder has been doing the work."""
        status = self.status
        if status.turns or self.on_workers:
            return False
        if self.worktree is None:
            return self._project.location.is_checked_out
        return not status.has_full_log or status.latest(LogEvent.BUILT) is not None
