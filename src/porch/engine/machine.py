"""The state machine that a protocol defines. A state is `PHASE:STEP`, `verified` or `abandoned`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from transitions import Machine, MachineError

from porch.engine import events
from porch.engine.effects import Move
from porch.engine.situation import Content, Position, Situation
from porch.errors import Refused
from porch.protocol.model import FINISHED, Phase, Protocol
from porch.status.model import Status, Step

ABANDONED = "abandoned"
STEPS: tuple[Step, ...] = get_args(Step)

# Allowed anywhere, since they leave the position alone.
_FACTS = (
    events.TurnEnded,
    events.Checked,
    events.Blocked,
    events.Resumed,
    events.Sent,
    events.Configured,
    events.Retargeted,
    events.Spent,
    events.Noted,
    events.PullOpened,
    events.PullMerged,
    events.RefreshAsked,
    events.RefreshAcknowledged,
)


@dataclass(frozen=True)
class Edge:
    trigger: str
    source: str
    dest: str
    when: tuple[str, ...] = ()
    """Conditions, as methods of `Conditions`. Of the edges for one trigger, the first that holds is taken."""
    label: str = ""
    """For an edge that an event must name: the signal, or the phase to go back to."""


def edges(protocol: Protocol, phase: Phase) -> Iterator[Edge]:
    """Every way out of a phase's states."""

    def edge(trigger: str, sources: str, dest: str, *when: str, label: str = "") -> Iterator[Edge]:
        full = dest if ":" in dest or dest in (FINISHED, ABANDONED) else f"{phase.id}:{dest}"
        for step in STEPS if sources == "*" else sources.split():
            yield Edge(
                trigger, step if step == FINISHED else f"{phase.id}:{step}", full, when, label
            )

    def onward(trigger: str, sources: str, *when: str) -> Iterator[Edge]:
        if phase.per_plan_phase:
            yield from edge(trigger, sources, "build", "plan_goes_on", *when)
        yield from edge(trigger, sources, f"{following.id}:build" if following else FINISHED, *when)

    following = protocol.successor(phase)
    ended = "" if following else FINISHED

    yield from edge("handed_in", "build answer", "check")
    yield from edge("failed", "answer", "answer")
    yield from edge("failed", f"build check review ready gate approved {ended}", "build")
    if phase.review:
        yield from edge("built", "check", "review", "checks_pass", "needs_review")
        yield from edge("reviewed", "review", "answer", "review_is_current", "has_objections")
        yield from edge("reviewed", "review", "ready", "review_is_current")
    yield from edge("built", "check", "ready", "checks_pass")
    if phase.gate or phase.review:
        yield from edge("asked", "ready", "gate", "complete", "needs_gate")
        if not following:
            yield from edge(
                "approved", "gate", FINISHED, "complete", "approval_is_current", "plan_is_done"
            )
        yield from edge("approved", "gate", "approved", "complete", "approval_is_current")
        if protocol.judges_document(phase):
            yield from edge("amended", "gate", "gate")
        yield from edge("rejected", "gate", "build", "names_this_gate")
        yield from onward("advanced", "approved", "complete")
    if not phase.gate:
        yield from onward("advanced", "ready", "complete", "needs_no_gate")
    elif phase.per_plan_phase:
        yield from edge("advanced", "ready", "build", "plan_goes_on", "complete", "needs_no_gate")
    if protocol.judges_document(phase):
        yield from onward("pre_approved", "build", "is_preapproved")
    if phase.after_merge:
        yield from edge("skipped", "build check", "check")
        yield from edge("skipped", "gate", "gate")
    for name, signal in phase.signals.items():
        if signal.to:
            yield from edge(
                "signalled", "build answer", f"{signal.to}:build", "within_limit", label=name
            )
    for other in protocol.phases:
        for sources in ("*", ended):
            yield from edge(
                "changed", sources, f"{other.id}:check", "goes_back_or_stays", label=other.id
            )
            yield from edge(
                "rolled_back", sources, f"{other.id}:build", "goes_back", label=other.id
            )
        if protocol.delivers(other) and (other == phase or phase.after_merge):
            yield from edge("reopened", f"ready gate approved build {ended}", f"{other.id}:build")
    yield from edge("abandoned", "*", ABANDONED)
    yield from edge("abandoned", ended, ABANDONED)


def state_of(position: Position) -> str:
    if position.status.abandoned:
        return ABANDONED
    return FINISHED if position.status.finished else f"{position.phase.id}:{position.step}"


def apply(
    protocol: Protocol, status: Status, event: events.Event, content: Content, at: str
) -> Status:
    """The record after the event. Raises Refused if the protocol does not allow it now."""
    before = Situation(protocol, status, content)
    trigger = re.sub(r"(?<!^)(?=[A-Z])", "_", type(event).__name__).lower()
    source = state_of(before)
    move = Move(before, event, at)
    named = event.name if isinstance(event, events.Signalled) else getattr(event, "phase", "")
    # Only the edges that this event could take are wired, which keeps a command's start-up short.
    ways = [
        it for it in edges(protocol, before.phase) if (it.trigger, it.source) == (trigger, source)
    ]
    machine = Machine(
        move,
        [*{source, *(way.dest for way in ways)}],
        initial=source,
        auto_transitions=False,
        queued=False,
    )
    for way in ways:
        if way.label == named:
            machine.add_transition(
                trigger, source, way.dest, conditions=list(way.when), after=f"on_{trigger}"
            )
    if isinstance(event, _FACTS) and source != ABANDONED:
        machine.add_transition(trigger, source, None, after=f"on_{trigger}")
    try:
        taken = trigger in machine.events and machine.dispatch(trigger)
    except MachineError:
        taken = False
    if not taken:
        raise Refused(
            f"Project {status.id} cannot be {trigger.replace('_', ' ')} now: it is at {source}.",
            f"See `porch status {status.id}`.",
        )
    return move.finish()


def start(
    protocol: Protocol, status: Status, content: Content, at: str, by: str | None = None
) -> Status:
    """The record at the protocol's first phase: of a new project, or of one that changes protocol."""
    first = status.model_copy(update={"phase": protocol.phases[0].id, "protocol": protocol.name})
    move = Move(Situation(protocol, first, content), events.Event(), at)
    move.begin(status.protocol, by)
    return move.finish()


def repin(protocol: Protocol, status: Status, content: Content, at: str, by: str) -> Status:
    """The record under a changed definition of its protocol. `next_step` asks for what is then missing."""
    move = Move(Situation(protocol, status, content), events.Event(), at)
    move.repin(by)
    return move.finish()
