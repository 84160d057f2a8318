"""Finds the faults that projects share in their records, and learns when each is mended.

While one project is blocked by such a fault, those that would meet it too are not started. Now
and then that project is tried again. Once it gets past the fault, so may all.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from porch import process
from porch.status.log import LogEvent
from porch.status.model import SharedFault, Status
from porch.status.times import timestamp
from porch.views.due import Entry

TRIAL_PAUSES = (30, 60, 120, 300, 600)
TRIAL_SECONDS = 180
"""A project that has run for so long has got past the fault."""

Scope = tuple[SharedFault, str]


@dataclass
class Fault:
    scope: Scope
    reason: str
    witness: str
    """The id of the project that is tried again."""
    is_early: Callable[[], bool]
    pauses: Iterator[float] = field(default_factory=lambda: process.backoff(TRIAL_PAUSES))
    trial_goes_on: Callable[[], bool] | None = None


class Faults:
    def __init__(self) -> None:
        self.current: dict[Scope, Fault] = {}
        self._began = timestamp()
        self._mended_at: dict[Scope, str] = {}

    def update(self, entries: dict[str, Entry], busy: set[str]) -> None:
        for scope, fault in list(self.current.items()):
            if self._is_mended(fault, entries.get(fault.witness), fault.witness in busy):
                del self.current[scope]
                self._mended_at[scope] = timestamp()
        for entry in entries.values():
            found = _scope_of(entry)
            if found is None or found in self.current or entry.id in busy:
                continue
            if not self._is_from_before_the_mending(entry, found):
                self.current[found] = self._new_fault(entry, found)

    def holding(self, status: Status) -> Fault | None:
        """Return the fault that this project would meet, unless it is the one that tries."""
        for fault in list(self.current.values()):
            if fault.scope == _scope(fault.scope[0], status) and fault.witness != status.id:
                return fault
        return None

    def is_to_be_tried(self, entry: Entry) -> bool:
        """A red base is not tried again until it has moved, since each try costs turns."""
        scope = _scope_of(entry)
        if scope is None or scope[0] == "base":
            return False
        fault = self.current.get(scope)
        if fault is None:
            return True
        return fault.witness == entry.id and not fault.is_early()

    def note_trial(self, id: str) -> None:
        for fault in self._witnessed_by(id):
            fault.trial_goes_on = process.countdown(TRIAL_SECONDS)
            fault.is_early = process.countdown(next(fault.pauses))

    def _witnessed_by(self, id: str) -> Iterable[Fault]:
        return [fault for fault in self.current.values() if fault.witness == id]

    def _is_mended(self, fault: Fault, witness: Entry | None, is_busy: bool) -> bool:
        if is_busy:
            return fault.trial_goes_on is not None and not fault.trial_goes_on()
        if witness and _scope_of(witness) == fault.scope:
            fault.trial_goes_on = None
            return False
        if witness and witness.on_workers and witness.state == "ready" and fault.trial_goes_on:
            return not fault.trial_goes_on()
        return True

    def _is_from_before_the_mending(self, entry: Entry, scope: Scope) -> bool:
        return scope[0] != "base" and _blocked_at(entry) < self._mended_at.get(scope, "")

    def _new_fault(self, entry: Entry, scope: Scope) -> Fault:
        reason = f"project {entry.id} is blocked: {entry.status.blocked}"
        if scope[0] == "base":
            reason = (
                f"{entry.status.base} fails its own checks, as project {entry.id} has found. "
                f"Mend it, or let that project try again with `porch run {entry.id}`"
            )
        fault = Fault(scope, reason, entry.id, is_early=lambda: False)
        # What blocked a project before this service began may have been mended since.
        if _blocked_at(entry) >= self._began:
            fault.is_early = process.countdown(next(fault.pauses))
        return fault


def _scope_of(entry: Entry) -> Scope | None:
    status = entry.status
    if not status.fault or entry.is_halted or entry.is_taken or entry.due == "take in the base":
        return None
    return _scope(status.fault, status)


def _scope(kind: SharedFault, status: Status) -> Scope:
    """Projects with the same scope would meet the same fault."""
    if kind == "login":
        return kind, status.harness or ""
    if kind == "checks":
        return kind, f"{status.protocol} on {status.base}"
    return kind, str(status.base)


def _blocked_at(entry: Entry) -> str:
    blocked = entry.status.latest(LogEvent.BLOCKED)
    return blocked.at if blocked else ""
