"""What is due next. The driver does it; planner mode describes it."""

from enum import Enum, auto

from porch.engine import events
from porch.engine.situation import Situation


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
    status, step = now.status, now.step
    if status.abandoned or (status.finished and not status.latest("finished")):
        return Need.NOTHING
    if status.blocked:
        return Need.HELP
    if doubt := now.doubt:
        return events.Changed(doubt[0].id, doubt[1])
    if status.finished:
        return Need.NOTHING if now.checks_pass else Need.CHECKS
    if step == "build" and now.phase.id in now.content.preapproved and is_untouched(now):
        return events.PreApproved()
    if step == "build" and now.phase.after_merge:
        return Need.WORK if now.merged else Need.MERGE if now.checks_pass else Need.CHECKS
    if step in ("build", "answer"):
        return Need.WORK
    if not now.checks_pass:
        return Need.CHECKS
    if step == "check":
        return events.Built()
    if step == "review":
        return Need.REVIEW
    if now.unproven:
        return Need.PULL_REQUEST
    if step == "gate":
        return Need.DECISION
    return events.Asked() if step == "ready" and now.needs_gate else events.Advanced()


def is_untouched(now: Situation) -> bool:
    """Whether this is the first stay in the phase, and nothing has been done in it."""
    here = [moment.event for moment in now.status.log if moment.phase == now.phase.id]
    return here.count("entered") <= 1 and not {"built", "failed", "turn", "rejected"} & set(here)
