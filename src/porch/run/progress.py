"""Stops a run that goes round in circles, whatever the cause.

Each known loop has a limit of its own: attempts, rounds of review, signals. This one is for the
rest, so it counts outside the record, which may be the very thing that is not being written.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from porch.engine.position import Position
from porch.errors import PorchError
from porch.files import write_atomic
from porch.project import remote_sync
from porch.project.project import Project
from porch.status.log import LogEvent
from porch.status.model import Status

STEPS_FOR_EACH_TURN = 15
"""Far more than the checks, commits and reviews that can follow one turn of the builder."""

_DECISIONS = (
    LogEvent.APPROVED,
    LogEvent.REJECTED,
    LogEvent.ROLLED_BACK,
    LogEvent.TASK_CHANGED,
    LogEvent.SENT,
    LogEvent.SKIPPED,
    LogEvent.MOVED,
    LogEvent.REPINNED,
    LogEvent.REOPENED,
)


@dataclass
class _Counts:
    milestones: int = 0
    turns: int = 0
    steps: int = 0
    blocked_after: int | None = None
    """How often the project had been resumed when the limit last blocked it."""


class ProgressLimit:
    """Counts turns and steps since the project last reached a new phase or heard from a person."""

    def __init__(self, project: Project) -> None:
        self._id = project.id
        self._counts = _Counts()
        self._file = None
        # A worker makes a new loop for each step, so its counts have to outlive this object.
        if remote_sync.is_on_temporal(project.record.status):
            self._file = project.private.folder / "progress.json"
            with suppress(FileNotFoundError, ValueError, TypeError):
                self._counts = _Counts(**json.loads(self._file.read_bytes()))

    def count_step(self, position: Position, *, is_turn: bool) -> str | None:
        """Count the step that is about to be taken. If it is one too many, return why to block.

        Raises if the project was blocked here before, and the record does not show it.
        """
        status = position.status
        counts = self._counts
        milestones = _milestones(status)
        resumptions = sum(moment.event == LogEvent.RESUMED for moment in status.log)
        if milestones > counts.milestones:
            counts = _Counts(milestones)
        elif counts.blocked_after is not None and resumptions > counts.blocked_after:
            counts = _Counts(counts.milestones)
        counts.steps += 1
        if is_turn:
            counts.turns += 1

        most_turns = _most_turns(position)
        reason = None
        if counts.turns > most_turns:
            reason = f"no progress in {most_turns} turns"
        elif counts.steps > most_turns * STEPS_FOR_EACH_TURN:
            reason = f"no progress in {most_turns * STEPS_FOR_EACH_TURN} steps"
        if counts.blocked_after is not None and (reason or not status.blocked):
            raise PorchError(
                f"Project {self._id} makes no progress, and its record does not keep the block.",
                f"See what it repeats with `porch log {self._id}`.",
            )
        if reason:
            counts = _Counts(counts.milestones, blocked_after=resumptions)
        self._keep(counts)
        return reason

    def start_again(self) -> None:
        """Give a full allowance, once the project is blocked and only a person can resume it."""
        self._keep(_Counts(self._counts.milestones))

    def _keep(self, counts: _Counts) -> None:
        self._counts = counts
        if self._file:
            write_atomic(self._file, json.dumps(asdict(counts)))


def _milestones(status: Status) -> int:
    """Count the phases that were ever entered, and the decisions and news from outside."""
    entered = set()
    decisions = 0
    for moment in status.log:
        if moment.event == LogEvent.ENTERED:
            entered.add((moment.phase, moment.plan_phase))
        elif moment.event in _DECISIONS:
            decisions += 1
    return len(entered) + decisions


def _most_turns(position: Position) -> int:
    """Return the turns that the protocol's own limits allow: all of each phase, on every pass."""
    turns_in_a_pass = 0
    passes = 1
    for phase in position.protocol.phases:
        turns = 1 + phase.attempts
        if phase.review:
            turns += phase.review.rounds
        if phase.per_plan_phase:
            turns *= max(1, len(position.status.plan_phases))
        turns_in_a_pass += turns
        passes += sum(signal.limit for signal in phase.signals.values() if signal.to)
    return turns_in_a_pass * passes
