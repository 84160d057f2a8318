"""What is due next. A run does it; planner mode describes it."""

from enum import Enum, auto

from porch.engine import events
from porch.engine.position import Position
from porch.engine.situation import Situation
from porch.status.log import LogEvent

_SIGNS_OF_WORK = (LogEvent.BUILT, LogEvent.FAILED, LogEvent.TURN, LogEvent.REJECTED)


class Need(Enum):
    """What the machine cannot do by itself."""

    WORK = auto()
    CHECKS = auto()
    REVIEW = auto()
    PULL_REQUEST = auto()
    DECISION = auto()
    MERGE = auto()
    HELP = auto()
    NOTHING = auto()


def next_step(now: Situation) -> Need | events.Event:
    """Return the event that is due, or else what the project is waiting for."""
    status = now.status
    if status.abandoned:
        return Need.NOTHING
    if status.finished and not status.latest(LogEvent.FINISHED):
        # Codev finished it, so there is no evidence to keep up to date.
        return Need.NOTHING
    if status.blocked:
        return Need.HELP

    stale = now.stale_evidence
    if stale:
        return events.Changed(stale.phase.id, stale.reason)

    if status.finished:
        if now.checks_pass:
            return Need.NOTHING
        return Need.CHECKS

    step = now.step
    if step == "build":
        return _next_at_build(now)
    if step == "answer":
        return Need.WORK
    if not now.checks_pass:
        return Need.CHECKS
    if step == "check":
        return events.Built()
    if step == "review":
        return Need.REVIEW
    if now.unproven_checks:
        return Need.PULL_REQUEST
    if step == "gate":
        return Need.DECISION
    if step == "ready" and now.needs_gate:
        return events.Asked()
    return events.Advanced()


def event_for_signal(position: Position, name: str, reason: str) -> events.Event:
    """Return what a builder's signal leads to: another phase, or a stop for a person."""
    if name == "BLOCKED":
        return events.Blocked(reason or "the builder gave no reason")

    why = ""
    if reason:
        why = f": {reason}"
    signal = position.phase.signals.get(name)
    if signal is None:
        return events.Blocked(f"the builder sent {name}, which this phase does not know{why}")
    if signal.protocol:
        return events.Blocked(f"{name}{why}", offer=signal.protocol)
    if not position.signal_is_within_limit(name):
        return events.Blocked(f"the builder has sent {name} more than {signal.limit} times{why}")
    return events.Signalled(name, reason)


def is_untouched(position: Position) -> bool:
    """Whether this is the first stay in the phase, and nothing has been done in it."""
    phase_id = position.phase.id
    happened = [moment.event for moment in position.status.log if moment.phase == phase_id]
    if happened.count(LogEvent.ENTERED) > 1:
        return False
    return not any(event in _SIGNS_OF_WORK for event in happened)


def _next_at_build(now: Situation) -> Need | events.Event:
    if is_untouched(now) and now.is_preapproved:
        return events.PreApproved()
    if now.phase.after_merge and not now.past_merge:
        if now.checks_pass:
            return Need.MERGE
        return Need.CHECKS
    return Need.WORK
