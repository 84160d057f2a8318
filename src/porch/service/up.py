"""The service's loop: see what has changed, and move each project that can move."""

import threading
from typing import Literal, NamedTuple

from porch import process
from porch.actions.caller import Caller
from porch.actions.up import Night
from porch.errors import PorchError
from porch.project.notices import Listener, Notice
from porch.project.workspace import Workspace
from porch.service.background import handling_errors
from porch.service.budget import NightBudget
from porch.service.dispatch import Dispatch
from porch.service.jobs import Row
from porch.service.lookout import Lookout
from porch.service.morning import MorningReport
from porch.service.options import ServiceOptions
from porch.service.pauses import Pauses
from porch.service.trains import Trains
from porch.status.model import Status
from porch.views import service
from porch.views.due import Entry
from porch.views.watch import Watch, order_of

TICK_SECONDS = 0.5


class Ending(NamedTuple):
    pauses: list[str]
    went_wrong: bool
    """Whether a project is blocked or could not be moved, or the last look at the forge failed."""


class Service:
    def __init__(
        self,
        caller: Caller,
        workspace: Workspace,
        options: ServiceOptions,
        night: Night,
        tell: Listener,
    ) -> None:
        self._options = options
        self._night = night
        self._tell = tell
        self._woken = threading.Event()
        directory = workspace.repo.main
        wake = self._woken.set
        self._pauses = Pauses(night, NightBudget(options.budget_usd, night.began))
        self._watch = Watch(workspace, tell, self._note_record)
        self._dispatch = Dispatch(caller, directory, options, night, self._pauses, self._hear, wake)
        self._lookout = Lookout(caller, options, wake)
        self._trains = Trains(caller, directory, options, tell, wake)
        self._has_looked = False
        """Whether the latest look at the forge began after the last job had ended."""
        self._warned: set[str] = set()
        self._morning = MorningReport(night)

    def run(self) -> Ending:
        """Return, or raise, only once every agent has ended."""
        try:
            while not self._night.is_asked_to_end:
                self._woken.clear()
                if self._tick() and self._options.once:
                    break
                self._woken.wait(TICK_SECONDS)
                process.pause(0)
            else:
                process.stopping.set()
        except BaseException:
            process.stopping.set()
            raise
        finally:
            self._dispatch.wait()
            self._trains.thread.wait()
            self._lookout.thread.wait()
        self._night.end()
        return Ending(list(self._pauses.reasons.values()), self._has_gone_wrong())

    def _tick(self) -> bool:
        """Say whether nothing moves, and nothing can."""
        watch = self._watch
        is_looking = self._lookout.thread.is_busy
        self._collect()
        self._refresh()
        busy = self._busy()
        self._pauses.faults.update(watch.entries, busy)
        self._pauses.red_base = self._red_base()
        self._pauses.announce(watch.workspace)
        if self._pauses.of_the_machine:
            return not busy
        if not watch.has_read_all:
            self._woken.set()
            return False

        can_move = self._move_projects()
        is_still = not (can_move or is_looking or self._busy() or self._dispatch.with_workers)
        is_still = is_still and watch.is_current
        if self._busy() or self._dispatch.with_workers:
            self._has_looked = False
        if is_still and self._has_looked:
            if self._options.once or not self._will_go_on_by_itself():
                self._morning.send_if_due(watch.workspace)
            if self._options.once:
                return True
        entries = list(watch.entries.values())
        at_once = is_still and self._options.once
        if self._lookout.look_if_due(watch.workspace, entries, watch.known_ids, now=at_once):
            self._has_looked = is_still
        return False

    def _collect(self) -> None:
        dispatch, watch = self._dispatch, self._watch
        dispatch.collect(watch)
        for outcome in self._trains.arrivals():
            entry = watch.read(outcome.id)
            error = PorchError(outcome.reason, outcome.hint)
            if entry and outcome.result == "refused":
                dispatch.note_failure(watch.workspace, entry, error)
            elif entry and entry.due == "land" and self._trains.red_base:
                dispatch.note_trouble(watch.workspace, entry, error)
                dispatch.retries.give_up(entry)
            elif entry and entry.due == "land":
                dispatch.retries.note_failure(entry)
            else:
                dispatch.retries.forget(outcome.id)

    def _refresh(self) -> None:
        faults = []
        with handling_errors(lambda error: faults.append(" ".join(str(error).split()))):
            if self._watch.refresh(self._busy()):
                self._dispatch.retries.hurry()
            self._dispatch.follow_workers(self._watch.entries)
            faults.append(service.full_disk(self._watch.workspace) or "")
        self._pauses.of_the_machine = faults[0] or None

    def _move_projects(self) -> bool:
        """Begin each job that there is room for. Say whether any project is yet to have one."""
        dispatch = self._dispatch
        busy = self._busy()
        # A job that is under way may be taking the news up. If not, the next poll finds it again.
        self._lookout.news.difference_update(busy)
        entries = sorted(self._watch.entries.values(), key=lambda entry: order_of(entry.status))
        can_move = False
        approved = []
        # A look is short, so a train waits for the approved projects that are having one.
        is_boarding = any(entry.awaits_merge and entry.id in dispatch.rows for entry in entries)
        for entry in entries:
            job = self._job_for(entry, is_quiet=not busy)
            if job is None or entry.id in busy:
                continue
            can_move = can_move or not dispatch.retries.has_given_up(entry)
            if self._is_early_for(entry):
                continue
            if job == "agent":
                dispatch.work_on(entry)
            elif job == "train":
                approved.append(entry)
            else:
                is_boarding = is_boarding or entry.awaits_merge
                if dispatch.see_to(entry):
                    self._lookout.news.discard(entry.id)
        if self._lookout.has_looked and not is_boarding:
            self._trains.leave_if_due(approved, more_may_come=self._more_may_come(approved))
        return can_move

    def _is_early_for(self, entry: Entry) -> bool:
        """News from the forge, such as the end of CI, is a reason to try again at once."""
        retries = self._dispatch.retries
        if self._options.once and retries.has_given_up(entry):
            return True
        return retries.is_early(entry) and entry.id not in self._lookout.news

    def _job_for(
        self, entry: Entry, *, is_quiet: bool
    ) -> Literal["agent", "train", "other"] | None:
        merges = self._options.merges
        if self._dispatch.needs_agent(entry):
            return "agent"
        if entry.is_taken or entry.is_halted:
            return None
        if entry.due in ("look", "take in the base") or entry.id in self._lookout.news:
            return "other"
        if merges and entry.due == "land":
            return "train"
        if merges and entry.due == "clean up":
            return "other"
        # Each landing could bring another conflict, and a builder is given only so many.
        is_for_us = entry.conflicts and (entry.awaits_merge or not entry.on_workers)
        if is_for_us and is_quiet and not self._pauses.holding(entry.status):
            return "other"
        return None

    def _more_may_come(self, approved: list[Entry]) -> bool:
        """Whether a train should wait for other projects: not while a slot waits for it."""
        dispatch = self._dispatch
        ids = {entry.id for entry in approved}
        for entry in self._watch.entries.values():
            ahead = {*entry.status.after, *entry.status.blockers}
            if entry.state == "queued" and ahead & ids and dispatch.has_free_slot:
                return False
        return bool(dispatch.rows or dispatch.with_workers) or not self._watch.is_current

    def _red_base(self) -> str | None:
        """It is tried again with each train, so with no project to land it holds nothing up."""
        if not any(entry.awaits_merge for entry in self._watch.entries.values()):
            self._trains.red_base = None
        return self._trains.red_base

    def _will_go_on_by_itself(self) -> bool:
        """Whether a project only waits for the end of a usage limit, or for CI."""
        for entry in self._watch.entries.values():
            if entry.status.parked_until or (entry.due == "land" and entry.id in self._trains.late):
                return True
        return False

    def _has_gone_wrong(self) -> bool:
        for entry in self._watch.entries.values():
            if entry.state == "blocked" or self._dispatch.retries.has_given_up(entry):
                return True
        return self._lookout.failure is not None or self._watch.has_broken_records

    def _busy(self) -> set[str]:
        return {*self._dispatch.rows, *self._trains.aboard}

    def _note_record(self, status: Status) -> None:
        self._pauses.budget.count(status)
        self._morning.note(status)

    def _hear(self, row: Row, notice: Notice) -> None:
        if notice.tone == "warning" and not notice.project:
            # Each project would find the same about the repository.
            if notice.text in self._warned:
                return
            self._warned.add(notice.text)
        self._tell(notice._replace(project=row.id))
