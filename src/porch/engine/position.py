"""Where a project stands, as far as its record alone can show."""

from dataclasses import dataclass
from typing import NamedTuple

from porch.engine.content import Content
from porch.protocol.check_kinds import CheckKind
from porch.protocol.model import Check, Phase, Protocol
from porch.status.log import LogEvent
from porch.status.model import Gate, Result, Status, Step
from porch.status.reviews import Round

# After one of these, whatever was under way for the earlier position is out of date.
_MOVES = (
    LogEvent.ENTERED,
    LogEvent.BUILT,
    LogEvent.FAILED,
    LogEvent.REJECTED,
    LogEvent.CHANGED,
    LogEvent.REOPENED,
    LogEvent.ABANDONED,
    LogEvent.REPINNED,
)
_BACK_TO_WORK = (LogEvent.REOPENED, LogEvent.ROLLED_BACK, LogEvent.CHANGED, LogEvent.TASK_CHANGED)

TASK_CHANGED_MESSAGE = "The task has changed. Read it again, and bring the work in line with it."


class DueCheck(NamedTuple):
    """A check, with the phase that defines it."""

    phase: Phase
    name: str
    check: Check

    @property
    def kind(self) -> CheckKind:
        return self.check.kind(self.name)

    @property
    def key(self) -> tuple[str, str]:
        """The phase and the name under which the record keeps this check's result."""
        return self.phase.id, self.name

    def digest(self, content: Content) -> str:
        """Return the digest of the part of the content that this check judges."""
        binds_to = self.kind.binds_to
        if binds_to == "nothing":
            return "none"
        if binds_to == "code":
            return content.code
        return content.tree

    def accepts(self, result: Result) -> bool:
        """Whether this result lets the work go on."""
        return result.outcome != "failed" or self.check.optional


@dataclass(frozen=True)
class Position:
    """Where a project stands. Needs no look at its files."""

    protocol: Protocol
    status: Status

    @property
    def phase(self) -> Phase:
        """The current phase. Of a finished project, its last."""
        if not self.status.finished:
            return self.protocol.phase(self.status.phase)
        ending = self.status.latest(LogEvent.FINISHED)
        if ending:
            return self.protocol.phase(ending.phase)
        return self.protocol.main_path()[-1]

    @property
    def plan_goes_on(self) -> bool:
        """Whether this phase repeats for a further phase of the plan, after the current one."""
        if not self.phase.per_plan_phase:
            return False
        for plan_phase in self.status.plan_phases:
            if plan_phase.status != "complete" and plan_phase.id != self.status.current_plan_phase:
                return True
        return False

    @property
    def gate_name(self) -> str:
        """The phase's own gate, or else the one at which a person settles a review."""
        own_gate = self.phase.gate
        if own_gate and not self.plan_goes_on:
            return own_gate
        return review_gate_name(self.status.current_plan_phase or self.phase.id)

    @property
    def gate(self) -> Gate:
        """The record's entry for `gate_name`."""
        return self.status.gate(self.gate_name)

    @property
    def step(self) -> Step:
        """The step within the phase.

        Codev's keys (`gates`, `build_complete`) beat the record's own `step`, since Codev or a
        person may have changed them.
        """
        gate = self.gate
        if gate.approved:
            return "approved"
        if gate.waiting:
            return "gate"

        recorded = self.status.step
        has_review = self.phase.review is not None
        if has_review and self.status.build_complete:
            if recorded == "ready":
                return "ready"
            if recorded == "answer" and self.review_round:
                return "answer"
            return "review"
        if recorded == "check":
            return "check"
        if recorded == "ready" and not has_review:
            return "ready"
        return "build"

    @property
    def at_gate(self) -> bool:
        """Whether a gate is waiting for a person's decision."""
        return self.step == "gate" and not self.status.ended

    @property
    def is_decided(self) -> bool:
        """Whether the work has passed its gate, and no more is to be done on it in this phase."""
        return self.step == "approved" or self.status.finished or self.phase.after_merge

    @property
    def version(self) -> str:
        """A text that changes whenever the project moves.

        A slow command compares it before and after, to learn that another command came first.
        """
        status = self.status
        moves = sum(moment.event in _MOVES for moment in status.log)
        return f"{status.phase}:{self.step}:{status.iteration}:{moves}"

    @property
    def review_round(self) -> Round | None:
        """The latest review of this phase, or of this phase of the plan."""
        here = (self.phase.id, self.status.current_plan_phase)
        for review_round in reversed(self.status.reviews):
            if (review_round.phase, review_round.plan_phase) == here and not review_round.void:
                return review_round
        return None

    @property
    def last_round(self) -> Round | None:
        """The `review_round`, or else the latest review of an earlier phase, if it still stands."""
        reviews = self.status.reviews
        if self.review_round is None and reviews and not reviews[-1].void:
            return reviews[-1]
        return self.review_round

    @property
    def past_merge(self) -> bool:
        """Whether the work is merged, and the project is in a phase that follows the merge."""
        if not self.phase.after_merge:
            return False
        if not self.status.has_full_log:
            # Codev does not record the merge, so the phase is all that there is to go by.
            return True

        # A merge counts only if no work has been done or asked for since.
        after_merge = [phase.id for phase in self.protocol.phases if phase.after_merge]
        for moment in reversed(self.status.log):
            if moment.event == LogEvent.MERGED:
                return True
            if moment.event in _BACK_TO_WORK:
                return False
            if moment.event == LogEvent.BUILT and moment.phase not in after_merge:
                return False
        return False

    @property
    def returns_for_new_task(self) -> bool:
        """Whether the task has changed, and no work has been done in this phase since."""
        # A turn that the change cut short is logged after it, and was for the earlier task.
        if any(item.text == TASK_CHANGED_MESSAGE for item in self.status.feedback):
            return True
        has_worked = False
        for moment in reversed(self.status.log):
            if moment.event == LogEvent.TASK_CHANGED:
                return not has_worked
            if moment.event in (LogEvent.TURN, LogEvent.BUILT) and moment.phase == self.phase.id:
                has_worked = True
        return False

    @property
    def has_work_for_its_task(self) -> bool:
        """False from a change of the task until work is next handed in."""
        latest = self.status.latest(LogEvent.TASK_CHANGED, LogEvent.BUILT)
        return latest is None or latest.event == LogEvent.BUILT

    @property
    def needs_gate(self) -> bool:
        """Whether a person must decide before the project goes on from here."""
        if self.gate_name == self.phase.gate:
            return True
        review_round = self.review_round
        return review_round is not None and review_round.needs_person

    @property
    def passed_phases(self) -> list[Phase]:
        """The phases that the project has come through, in order."""
        phase = self.phase
        path = self.protocol.main_path()
        if self.status.signals or phase not in path:
            path = self._logged_path()
        if phase in path:
            return path[: path.index(phase)]
        return path

    @property
    def rollback_targets(self) -> list[str]:
        """The ids of the phases that a person may send the project back to."""
        targets = [phase.id for phase in self.passed_phases]
        if self.status.finished:
            targets.append(self.phase.id)
        return targets

    @property
    def due_checks(self) -> list[DueCheck]:
        """This phase's checks, after those of earlier phases that must still pass."""
        inherited: dict[str, DueCheck] = {}
        for earlier in self.passed_phases:
            for name, check in earlier.checks.items():
                due = DueCheck(earlier, name, check)
                if self._must_keep_passing(due) or self._is_owed(due):
                    inherited[name] = due

        # Of several checks with one name, the latest phase's stands.
        phase = self.phase
        checks = [due for due in inherited.values() if due.name not in phase.checks]
        for name, check in phase.checks.items():
            checks.append(DueCheck(phase, name, check))
        return checks

    def recorded_result(self, due: DueCheck) -> Result | None:
        """Return what the record holds for a check, whatever content and rule it was for."""
        return self.status.checks.get(due.phase.id, {}).get(due.name)

    def signal_key(self, name: str) -> str:
        """Return the key under which the record counts this signal of the current phase."""
        return f"{self.phase.id}.{name}"

    def signal_is_within_limit(self, name: str) -> bool:
        """Whether the builder may send this signal of the current phase once more."""
        times_sent = self.status.signals.get(self.signal_key(name), 0)
        return times_sent < self.phase.signals[name].limit

    def _logged_path(self) -> list[Phase]:
        """Work out from the log which phases led here. Signals can leave the main path."""
        known_ids = self.protocol.ids
        trail: list[str] = []
        for moment in self.status.log:
            if moment.event == LogEvent.ENTERED and moment.phase in known_ids:
                if moment.phase in trail:
                    del trail[trail.index(moment.phase) :]
                trail.append(moment.phase)
            elif moment.event == LogEvent.SIGNALLED and trail:
                # A phase that is left by a signal was never completed.
                trail.pop()
            elif moment.event == LogEvent.MOVED:
                # The phases so far were another protocol's, even if this one has the same ids.
                trail.clear()
            elif moment.event == LogEvent.TASK_CHANGED:
                trail.clear()
        return [self.protocol.phase(phase_id) for phase_id in trail]

    def _must_keep_passing(self, due: DueCheck) -> bool:
        if self.protocol.judges_document(due.phase):
            return False
        return due.kind.lasts and due.check.keep

    def _is_owed(self, due: DueCheck) -> bool:
        """Whether a check was added to its phase after the project had come through it."""
        results = self.status.checks.get(due.phase.id)
        if not results:
            # The phase was pre-approved, or Codev ran it.
            return False
        if due.name not in results:
            return True
        return not due.accepts(results[due.name])


def review_gate_name(step_name: str) -> str:
    """Return the name of the gate at which a person settles a phase's or plan phase's review."""
    return f"{step_name}-review"
