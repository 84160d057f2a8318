"""For the audit: replays a record's log against its protocol."""

from collections.abc import Iterator
from itertools import pairwise

from porch.protocol.model import FINISHED, Protocol
from porch.status.model import Moment, Status

_GOES_ELSEWHERE = ("signalled", "rolled-back", "changed", "moved", "reopened")


def disorder(protocol: Protocol, status: Status) -> Iterator[str]:
    """Each phase must be entered from the one before it, once that one was complete."""
    log = status.log[
        max((index for index, it in enumerate(status.log) if it.event == "moved"), default=0) :
    ]
    entries = [index for index, it in enumerate(log) if it.event in ("entered", "finished")]
    if status.has_full_log and (not entries or log[entries[0]].phase != protocol.phases[0].id):
        yield f"the log does not begin with {protocol.phases[0].id}"
    entered = 0
    for start, end in pairwise(entries):
        # A finished project that is reopened is still in its last stay in its last phase.
        entered = start if log[start].event == "entered" else entered
        if log[start].phase in protocol.ids:
            repinned = any(it.event == "repinned" for it in log[end:])
            yield from _stay(protocol, log[entered:end], log[end], repinned)
    if entries:
        last = log[entries[-1]]
        reopened = any(it.event in ("changed", "reopened", "failed") for it in log[entries[-1] :])
        logged = FINISHED if last.event == "finished" and not reopened else last.phase
        if logged != status.phase:
            yield f"the record is at {status.phase}, but its log ends in {logged}"


def _stay(protocol: Protocol, stay: list[Moment], arrived: Moment, repinned: bool) -> Iterator[str]:
    """One stay in a phase, and where it led. A protocol that was refreshed later may have been different then."""
    phase, name = protocol.phase(stay[0].phase), stay[0].plan_phase or stay[0].phase
    went = FINISHED if arrived.event == "finished" else arrived.phase
    if stay[-1].event in _GOES_ELSEWHERE and went != FINISHED:
        signalled = stay[-1].event == "signalled" and went in [
            it.to for it in phase.signals.values()
        ]
        if went in protocol.ids[protocol.ids.index(phase.id) + 1 :] and not signalled:
            yield f"{went} was entered from {phase.id}, which the protocol does not allow"
        return
    following = protocol.successor(phase)
    expected = following.id if following else FINISHED
    if went != expected and not (phase.per_plan_phase and went == phase.id) and not repinned:
        yield f"{phase.id} was followed by {went}, and the protocol says {expected}"
    happened = {it.event for it in stay}
    if not happened & {"built", "pre-approved"}:
        yield f"{name} was left without its work being handed in"
    elif phase.review and not happened & {"reviewed", "pre-approved", "repinned"} and not repinned:
        yield f"{name} was left without a review"
