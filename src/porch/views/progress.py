"""How far a project has come, and what each phase took. Read from its record."""

from collections import Counter
from itertools import zip_longest
from typing import Literal, NamedTuple

from porch.engine.position import Position
from porch.protocol.model import Phase
from porch.repo.snapshot import digest
from porch.status.log import LogEvent
from porch.status.model import Gate, Status
from porch.status.times import milliseconds_since
from porch.status.usage import Usage

_WAIT_BEGINS = (LogEvent.ASKED, LogEvent.BLOCKED)
_WAIT_GOES_ON = (
    LogEvent.SENT,
    LogEvent.AMENDED,
    LogEvent.INCIDENT,
    LogEvent.PULL_REQUEST,
    LogEvent.REPINNED,
    LogEvent.SKIPPED,
)

StageState = Literal["done", "current", "ahead"]


class Stage(NamedTuple):
    phase: Phase
    state: StageState
    gate_name: str | None
    gate: Gate
    usage: Usage
    seconds: float
    waited: float
    """Of those seconds, the ones spent at a gate or blocked."""


def stages(position: Position) -> list[Stage]:
    status = position.status
    elapsed, waited = _milliseconds_by_phase(status)
    found = []
    for phase in position.protocol.phases:
        gate_name = phase.gate
        if phase == position.phase:
            gate_name = status.waiting_gate() or phase.gate
        stage = Stage(
            phase,
            _state_of(phase, position),
            gate_name,
            status.gate(gate_name or ""),
            status.usage.get(phase.id, Usage()),
            elapsed[phase.id] / 1000,
            waited[phase.id] / 1000,
        )
        found.append(stage)
    return found


def question_digest(status: Status) -> str:
    """Identify what a message answers: the builder's question, or that it has none."""
    return digest([(status.blocked or "").encode(errors="replace")])


def _state_of(phase: Phase, position: Position) -> StageState:
    if phase in position.passed_phases:
        return "done"
    if phase != position.phase:
        return "ahead"
    at_own_gate = position.step in ("gate", "approved") and position.gate_name == phase.gate
    if position.status.finished or at_own_gate:
        return "done"
    return "current"


def _milliseconds_by_phase(status: Status) -> tuple[Counter[str], Counter[str]]:
    """Return the time that each phase took in all, and that which it waited for a person."""
    elapsed: Counter[str] = Counter()
    waited: Counter[str] = Counter()
    is_waiting = False
    for moment, following in zip_longest(status.log, status.log[1:]):
        if following:
            lasted = milliseconds_since(moment.at, following.at)
        elif status.ended:
            break
        else:
            lasted = milliseconds_since(moment.at)
        lasted = max(lasted, 0)  # Machines' clocks differ.
        if moment.event not in _WAIT_GOES_ON:
            is_waiting = moment.event in _WAIT_BEGINS
        elapsed[moment.phase] += lasted
        if is_waiting:
            waited[moment.phase] += lasted
    return elapsed, waited
