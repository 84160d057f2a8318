"""Replays a record's log against its protocol."""

from collections.abc import Iterator
from itertools import pairwise

from porch.protocol.model import FINISHED, Phase, Protocol
from porch.status.log import LogEvent, Moment
from porch.status.model import Status

_ARRIVALS = (LogEvent.ENTERED, LogEvent.FINISHED)
_REOPENINGS = (LogEvent.CHANGED, LogEvent.REOPENED, LogEvent.FAILED)
# These leave a phase without completing it.
_JUMPS = (
    LogEvent.SIGNALLED,
    LogEvent.ROLLED_BACK,
    LogEvent.TASK_CHANGED,
    LogEvent.CHANGED,
    LogEvent.MOVED,
    LogEvent.REOPENED,
)


def order_errors(protocol: Protocol, status: Status) -> Iterator[str]:
    """Yield each place where a phase was not entered from the one before, once that was done."""
    log = _since_last_protocol_move(status.log)
    arrivals = [index for index, moment in enumerate(log) if moment.event in _ARRIVALS]
    first_phase = protocol.phases[0].id
    if status.has_full_log and (not arrivals or log[arrivals[0]].phase != first_phase):
        yield f"the log does not begin with {first_phase}"
    if not arrivals:
        return

    entered = 0
    for start, end in pairwise(arrivals):
        # A finished project that is reopened is still in its last stay in its last phase.
        if log[start].event == LogEvent.ENTERED:
            entered = start
        if log[start].phase in protocol.ids:
            repinned_later = any(moment.event == LogEvent.REPINNED for moment in log[end:])
            yield from _faults_of_stay(protocol, log[entered:end], log[end], repinned_later)

    logged = _where_log_ends(log[arrivals[-1] :])
    if logged != status.phase:
        yield f"the record is at {status.phase}, but its log ends in {logged}"


def _since_last_protocol_move(log: list[Moment]) -> list[Moment]:
    start = 0
    for index, moment in enumerate(log):
        if moment.event == LogEvent.MOVED:
            start = index
    return log[start:]


def _where_log_ends(since_last_arrival: list[Moment]) -> str:
    arrival = since_last_arrival[0]
    if any(moment.event in _REOPENINGS for moment in since_last_arrival):
        return arrival.phase
    return _destination(arrival)


def _destination(arrival: Moment) -> str:
    if arrival.event == LogEvent.FINISHED:
        return FINISHED
    return arrival.phase


def _faults_of_stay(
    protocol: Protocol, stay: list[Moment], arrival: Moment, repinned_later: bool
) -> Iterator[str]:
    """Judge one stay in a phase, and where it led.

    A protocol that was refreshed later may have had another order then, or no review.
    """
    phase = protocol.phase(stay[0].phase)
    went_to = _destination(arrival)
    if stay[-1].event in _JUMPS and went_to != FINISHED:
        if not _may_jump(protocol, phase, stay[-1], went_to):
            yield f"{went_to} was entered from {phase.id}, which the protocol does not allow"
        return

    successor = protocol.successor(phase)
    expected = successor.id if successor else FINISHED
    repeats_for_plan = phase.per_plan_phase and went_to == phase.id
    if went_to != expected and not repeats_for_plan and not repinned_later:
        yield f"{phase.id} was followed by {went_to}, and the protocol says {expected}"

    name = stay[0].plan_phase or phase.id
    happened = {moment.event for moment in stay}
    if LogEvent.PRE_APPROVED in happened:
        return
    was_repinned = repinned_later or LogEvent.REPINNED in happened
    if LogEvent.BUILT not in happened:
        yield f"{name} was left without its work being handed in"
    elif phase.review and LogEvent.REVIEWED not in happened and not was_repinned:
        yield f"{name} was left without a review"


def _may_jump(protocol: Protocol, phase: Phase, jump: Moment, went_to: str) -> bool:
    """Going back is always allowed. Only one of the phase's own signals leads forward."""
    later_phases = protocol.ids[protocol.ids.index(phase.id) + 1 :]
    if went_to not in later_phases:
        return True
    targets = [signal.to for signal in phase.signals.values()]
    return jump.event == LogEvent.SIGNALLED and went_to in targets
