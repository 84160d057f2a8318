"""Applies an event to a project's record, if the protocol's machine has an edge for it."""

import re
from functools import partial

from porch import lazy
from porch.engine import events
from porch.engine.content import Content
from porch.engine.edges import ABANDONED, Edge, edges
from porch.engine.effects import Move
from porch.engine.position import Position
from porch.engine.situation import Situation
from porch.errors import Refused
from porch.protocol.model import FINISHED, Protocol
from porch.status.model import Status

__all__ = ["ABANDONED", "Edge", "apply", "can_reject", "edges", "repin", "start", "state_of"]

# These leave the position alone, so they need no edge. Only an abandoned project refuses them.
_FACTS = (
    events.TurnEnded,
    events.Checked,
    events.Blocked,
    events.Queued,
    events.Dequeued,
    events.Resumed,
    events.Sent,
    events.FellBack,
    events.FallbackEnded,
    events.Configured,
    events.Retargeted,
    events.Retitled,
    events.Spent,
    events.Graded,
    events.Noted,
    events.LeaksFound,
    events.LeaksAllowed,
    events.PullOpened,
    events.TestedTogether,
    events.LeftBatch,
    events.PullMerged,
    events.RefreshAsked,
    events.RefreshAcknowledged,
)


def state_of(position: Position) -> str:
    """Return the machine's state: `PHASE:STEP`, `verified` or `abandoned`."""
    if position.status.abandoned:
        return ABANDONED
    if position.status.finished:
        return FINISHED
    return f"{position.phase.id}:{position.step}"


def can_reject(position: Position) -> bool:
    """Whether a person can send the work back to the builder from here."""
    return bool(_edges_from(position, "rejected"))


def apply(
    protocol: Protocol, status: Status, event: events.Event, content: Content, at: str
) -> Status:
    """Return the record after the event. Raises Refused if the protocol does not allow it now."""
    before = Situation(protocol, status, content)
    move = Move(before, event, at)
    if not _take_edge(move, event):
        raise _refusal(before, event)
    return move.finish()


def start(
    protocol: Protocol, status: Status, content: Content, at: str, by: str | None = None
) -> Status:
    """Return the record at the protocol's first phase, for a new project or one that moves here."""
    first = status.model_copy(update={"phase": protocol.phases[0].id, "protocol": protocol.name})
    move = Move(Situation(protocol, first, content), events.Event(), at)
    move.begin(status.protocol, by)
    return move.finish()


def repin(protocol: Protocol, status: Status, content: Content, at: str, by: str) -> Status:
    """Return the record under a changed definition of its protocol.

    The project stays where it is. `next_step` then asks for whatever the new rules miss.
    """
    move = Move(Situation(protocol, status, content), events.Event(), at)
    move.repin(by)
    return move.finish()


def _take_edge(move: Move, event: events.Event) -> bool:
    """Take the first edge whose conditions hold, and run its effect. Says whether there was one."""
    source = state_of(move.before)
    if source == ABANDONED:
        return False
    trigger = _trigger_of(event)
    if isinstance(event, _FACTS):
        ways = [Edge(trigger, source, source)]
    else:
        ways = _edges_from(move.before, trigger, _label_of(event))
    if not ways:
        return False

    # Only the edges that this event could take are wired, which keeps a command's start-up short.
    states = {source, *(way.dest for way in ways)}
    machine = lazy.transitions.Machine(move, list(states), initial=source, auto_transitions=False)
    effect = partial(getattr(move, f"on_{trigger}"), event)
    for way in ways:
        machine.add_transition(trigger, source, way.dest, conditions=list(way.when), after=effect)
    return machine.dispatch(trigger)


def _edges_from(position: Position, trigger: str, label: str = "") -> list[Edge]:
    wanted = (trigger, state_of(position), label)
    candidates = edges(position.protocol, position.phase)
    return [edge for edge in candidates if (edge.trigger, edge.source, edge.label) == wanted]


def _trigger_of(event: events.Event) -> str:
    """Return the name of the event's class in snake case."""
    words = re.findall("[A-Z][a-z]+", type(event).__name__)
    return "_".join(words).lower()


def _label_of(event: events.Event) -> str:
    """Return the signal or the phase by which the event picks one of several edges."""
    if isinstance(event, events.Signalled):
        return event.name
    if isinstance(event, events.Changed | events.RolledBack):
        return event.phase
    return ""


def _refusal(position: Position, event: events.Event) -> Refused:
    if isinstance(event, events.Rejected) and position.phase.after_merge:
        return Refused(
            "The work is merged, so there is nothing to rework here.",
            "Start a new project for the fix.",
        )
    project_id = position.status.id
    if isinstance(event, events.TaskChanged):
        return Refused(
            f"The task of project {project_id} can no longer change.",
            "Start a new project for further work.",
        )
    what = _trigger_of(event).replace("_", " ")
    return Refused(
        f"Project {project_id} cannot be {what} now: it is at {state_of(position)}.",
        f"See `porch status {project_id}`.",
    )
