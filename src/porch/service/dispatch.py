"""Gives each project that can move its job, and learns from how each job ends."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from porch import process
from porch.actions import move
from porch.actions.caller import Caller
from porch.actions.up import Night
from porch.errors import Busy, PorchError
from porch.project.workspace import Workspace
from porch.service.jobs import Row, RowListener, Scheduler
from porch.service.moves import Moves
from porch.service.options import ServiceOptions
from porch.service.pauses import Pauses
from porch.service.retries import TRIES, Retries
from porch.views.due import Entry
from porch.views.watch import Watch

_JOBS_WITHOUT_AGENT = 2
_WORKFLOW_SECONDS = 300
"""How often the service makes sure that a project with the workers still has its workflow."""


class Dispatch:
    def __init__(
        self,
        caller: Caller,
        directory: Path,
        options: ServiceOptions,
        night: Night,
        pauses: Pauses,
        tell: RowListener,
        wake: Callable[[], None],
    ) -> None:
        self._caller = caller
        self._options = options
        self._night = night
        self._pauses = pauses
        self._moves = Moves(caller, options, pauses)
        self._agents = Scheduler(directory, tell, jobs=options.jobs, when_free=wake)
        # A decision must not wait for an agent's turn to end.
        self._others = Scheduler(directory, tell, jobs=_JOBS_WITHOUT_AGENT, when_free=wake)
        self.retries = Retries()
        self.rows: dict[str, Row] = {}
        self.with_workers: dict[str, Callable[[], bool]] = {}
        """The projects that the workers are moving, each with whether that was seen to lately."""
        self._before: dict[str, Entry] = {}

    @property
    def has_free_slot(self) -> bool:
        at_work = self.with_workers.keys() | self._agents.at_work
        return len(at_work) < self._options.jobs

    def needs_agent(self, entry: Entry) -> bool:
        """Whether the project would be run or handed over, if a slot were free."""
        if entry.is_taken or entry.is_halted or self._pauses.holding(entry.status):
            return False
        if entry.on_workers and self._options.temporal is None:
            return False
        if entry.state == "blocked":
            # A workflow sits a usage limit out by itself.
            is_unparked = entry.is_past_its_limit and not entry.on_workers
            return is_unparked or self._pauses.faults.is_to_be_tried(entry)
        is_seen_to = self.with_workers.get(entry.id)
        return entry.due in ("start", "go on") and not (is_seen_to and is_seen_to())

    def work_on(self, entry: Entry) -> None:
        if not self.has_free_slot and entry.id not in self.with_workers:
            return
        if self._start(self._agents, entry, self._moves.work):
            self._pauses.faults.note_trial(entry.id)
            if self._options.temporal is not None:
                self.with_workers[entry.id] = process.countdown(_WORKFLOW_SECONDS)

    def see_to(self, entry: Entry) -> bool:
        """Begin what needs no agent, and say whether there was room for that."""
        return self._start(self._others, entry, self._moves.without_agent)

    def follow_workers(self, entries: dict[str, Entry]) -> None:
        """Free the slots of projects that have paused. Past the budget, end the others' steps."""
        for id in self.with_workers.keys() - self.rows.keys():
            entry = entries.get(id)
            if entry is None or not _is_with_workers(entry):
                del self.with_workers[id]
        if self._options.temporal is None or not self._pauses.budget.why_spent():
            return
        for id in self.with_workers.keys() - self.rows.keys():
            if self._start(self._others, entries[id], self._moves.stop_workflow):
                del self.with_workers[id]

    def collect(self, watch: Watch) -> None:
        for id, row in list(self.rows.items()):
            if not row.ended.is_set():
                continue
            del self.rows[id]
            before = self._before.pop(id)
            entry = watch.read(id)
            if entry and row.error:
                self.with_workers.pop(id, None)
                self.note_failure(watch.workspace, entry, row.error)
            elif entry and _is_as_due_as_before(before, entry) and row.state != "stopped":
                self.retries.note_failure(entry)
            else:
                self.retries.forget(id)

    def note_failure(self, workspace: Workspace, entry: Entry, error: PorchError) -> None:
        """Projects that fail for one cause get one notice between them."""
        if isinstance(error, Busy):
            self.retries.note_failure(entry)
            return
        self.note_trouble(workspace, entry, error)
        if self.retries.note_failure(entry) == TRIES:
            cause = error.message.splitlines()[0]
            text = f"project {entry.id} cannot go on: {cause}"
            key = re.sub(rf"\S*({re.escape(entry.id)}|\d)\S*", "", cause)
            self._night.notify_once(workspace, key, "failed", text, id=entry.id)

    def note_trouble(self, workspace: Workspace, entry: Entry, error: PorchError) -> None:
        with suppress(PorchError):  # The cause may be a full disk.
            move.note_trouble(self._caller, workspace, entry.id, error)

    def wait(self) -> None:
        self._agents.wait_for_all()
        self._others.wait_for_all()

    def _start(
        self, scheduler: Scheduler, entry: Entry, job: Callable[[Entry, Workspace], object]
    ) -> bool:
        row = Row(entry.id)
        if not scheduler.start_if_free(row, partial(job, entry)):
            return False
        self.rows[entry.id] = row
        self._before[entry.id] = entry
        return True


def _is_with_workers(entry: Entry) -> bool:
    """A worker in this very clone shows as another command that has the project."""
    return entry.on_workers and (entry.due == "go on" or entry.is_taken)


def _is_as_due_as_before(before: Entry, after: Entry) -> bool:
    """Such a job would otherwise be repeated without a pause."""
    if len(before.status.log) != len(after.status.log):
        return False
    if after.on_workers and after.due == "go on":
        return False
    return after.due not in (None, "land") or (after.conflicts and after.due is None)
