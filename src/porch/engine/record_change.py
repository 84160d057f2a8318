"""The edits to a record that the effects of events are made of, such as entering a phase."""

from collections.abc import Sequence
from typing import Literal, cast

from porch.engine import events
from porch.engine.conditions import Conditions
from porch.engine.position import Position, review_gate_name
from porch.engine.situation import Situation
from porch.protocol.model import FINISHED
from porch.status.log import LogEvent, Moment
from porch.status.model import FORMAT, Feedback, Gate, PlanPhase, SharedFault, Status, Step
from porch.status.usage import Spend, Usage

# The steps at which Codev's `build_complete` is true, in a phase that has a review.
_BUILT_STEPS: tuple[Step, ...] = ("review", "answer", "ready", "gate", "approved")


class RecordChange(Conditions):
    """One change to a copy of the record.

    `before` is the project as it was, and `now` follows the changes. `state` is where the machine
    has gone.
    """

    state: str

    def __init__(self, before: Situation, event: events.Event, at: str) -> None:
        super().__init__(before, event)
        self.at = at
        self.protocol = before.protocol
        self.status = _editable_copy(before.status)
        self.now = Position(self.protocol, self.status)
        if self.status.format is None and self.status.started_at:
            # Codev began this record, and this is the first time that porch writes it.
            self._log(LogEvent.ADOPTED)

    def finish(self) -> Status:
        """Return the changed record."""
        self.status.format = FORMAT
        self.status.updated_at = self.at
        return self.status

    # The two ways in which a position is written

    def _take_step(self) -> None:
        """Go to another step of the same phase."""
        step = self._write_position()
        if self.before.status.finished and self.now.phase.per_plan_phase:
            # A finished record has no current phase of the plan.
            self._take_up_plan()
        if step in ("gate", "approved"):
            return
        # The work is open again, so its gate must be asked afresh.
        self._withdraw_request()
        if self.now.gate.approved:
            self.status.gates[self.now.gate_name] = Gate()

    def _enter(self, *, keep_plan: bool = False, keep_evidence: bool = False) -> None:
        """Begin a phase or the next phase of the plan, or finish. This is the only way in."""
        status = self.status
        self._withdraw_request()
        self._reset_counts()
        self._unblock()
        status.history = []
        status.must_change = None

        if self.state == FINISHED:
            self._log(LogEvent.FINISHED)
            status.phase = FINISHED
            status.current_plan_phase = None
            status.step = None
            status.build_complete = False
            return

        self._write_position()
        if not keep_evidence:
            self._forget_from_here(keep_plan=keep_plan)
        status.current_plan_phase = None
        if self.now.phase.per_plan_phase:
            self._take_up_plan()
        self._log(LogEvent.ENTERED)

    def _write_position(self) -> Step:
        """Put the machine's state into the record, with Codev's keys to match. Returns the step."""
        status = self.status
        phase_id, step_name = self.state.split(":")
        step = cast(Step, step_name)
        status.phase = phase_id
        status.step = step
        status.batch = None  # Only finished work is part of one.
        status.build_complete = self.now.phase.review is not None and step in _BUILT_STEPS
        if status.pr_ready_for_human and step != "gate":
            status.pr_ready_for_human = False
        return step

    def _advance(self) -> None:
        """Leave a phase, or a phase of the plan, that is complete."""
        status = self.status
        for plan_phase in status.plan_phases:
            if plan_phase.id == status.current_plan_phase:
                plan_phase.status = "complete"

        if not self.before.plan_goes_on:
            # A second phase that repeats for the plan goes through it from the start.
            self._enter(keep_plan=not self.before.phase.per_plan_phase)
            return

        self._enter(keep_evidence=True)
        # A phase of the plan that was built before a rollback may have nothing left to change.
        built = [moment.plan_phase for moment in status.log if moment.event == LogEvent.BUILT]
        if status.current_plan_phase not in built:
            status.must_change = self.before.content.tree

    def _forget_from_here(self, *, keep_plan: bool) -> None:
        """Void the approvals and reviews of this phase and of all that the project has ahead."""
        status = self.status
        passed = self.now.passed_phases
        ahead = [phase for phase in self.protocol.phases if phase not in passed]
        ids_ahead = [phase.id for phase in ahead]

        gate_names = [phase.gate for phase in ahead]
        for review_round in status.reviews:
            if review_round.phase in ids_ahead:
                review_round.void = True
            if review_round.phase == status.phase:
                gate_names.append(review_gate_name(review_round.plan_phase or review_round.phase))
        for name in status.gates:
            if name in gate_names:
                status.gates[name] = Gate()

        if not keep_plan and any(phase.per_plan_phase for phase in ahead):
            status.plan_phases = []

    def _take_up_plan(self) -> None:
        """Start on the plan's first phase that is not complete, or on its last if all are."""
        status = self.status
        stays_in_phase = self.before.status.phase == status.phase
        if not stays_in_phase or not status.plan_phases:
            status.plan_phases = self._read_plan()

        remaining = [item for item in status.plan_phases if item.status != "complete"]
        current = status.plan_phases[-1]
        if remaining:
            current = remaining[0]
        current.status = "in_progress"
        status.current_plan_phase = current.id

    def _read_plan(self) -> list[PlanPhase]:
        """Return the plan's phases. One that is complete stays so, if its id and title stay."""
        known = self.status.plan_phases
        complete = {(item.id, item.title) for item in known if item.status == "complete"}
        plan = []
        for listed in self.before.content.plan:
            plan_phase = PlanPhase(id=listed.id, title=listed.title)
            if (listed.id, listed.title) in complete:
                plan_phase.status = "complete"
            plan.append(plan_phase)
        return plan

    # Small changes that several events share

    def _withdraw_request(self) -> None:
        """Stop asking whichever gate is waiting."""
        for name, gate in self.status.gates.items():
            if gate.waiting:
                self.status.gates[name] = Gate()
        if self.status.pr_ready_for_human:
            self.status.pr_ready_for_human = False

    def _rename(self, subject: str) -> None:
        status = self.status
        if subject != status.subject:
            status.former_subjects.append(status.subject or "")
            status.subject = subject

    def _reset_counts(self) -> None:
        """Give the builder all of its attempts and rounds of review again."""
        self.status.attempts = 0
        self.status.iteration = 1

    def _block(self, reason: str, fault: SharedFault | None = None) -> None:
        self.status.blocked = reason
        self.status.fault = fault
        self._log(LogEvent.BLOCKED, text=reason)

    def _unblock(self) -> None:
        self.status.blocked = None
        self.status.fault = None
        self.status.parked_until = None
        self.status.offer = None

    def _resume(self, reason: str | None = None) -> None:
        status = self.status
        self._unblock()
        status.attempts = 0
        status.followups = 0
        # The keys stay, since they show that the project may have left the main path.
        status.signals = dict.fromkeys(status.signals, 0)
        self._log(LogEvent.RESUMED, text=reason)

    def _drop_feedback(self, heard: Sequence[Feedback]) -> None:
        self.status.feedback = self.status.unheard(heard)

    def _pass_on(self, kind: Literal["rejection", "message"], text: str) -> None:
        """Keep a person's words, which have just been logged, for the builder."""
        self.status.feedback.append(Feedback(kind=kind, text=text, number=len(self.status.log)))

    def _keep_only_messages(self) -> None:
        """Drop the feedback on earlier work. A message stays until the builder has heard it."""
        self.status.feedback = [item for item in self.status.feedback if item.kind == "message"]

    def _add_usage(self, harness: str, usage: Usage) -> None:
        phase_id = self.before.phase.id
        self.status.usage[phase_id] = self.status.usage.get(phase_id, Usage()) + usage
        if usage != Usage():
            self.status.spending.append(Spend(at=self.at, by=harness, usage=usage))

    def _log(
        self,
        event: LogEvent,
        *,
        gate: str | None = None,
        digest: str | None = None,
        by: str | None = None,
        channel: str | None = None,
        text: str | None = None,
        model: str | None = None,
    ) -> None:
        moment = Moment(
            at=self.at,
            event=event.value,
            phase=self.status.phase,
            plan_phase=self.status.current_plan_phase,
            gate=gate,
            digest=digest,
            by=by,
            channel=channel,
            text=text,
            model=model,
        )
        self.status.log.append(moment)


def _editable_copy(status: Status) -> Status:
    """Copy a record. Its many log entries and results never change, so they are shared."""
    rest = status.model_copy(update={"log": [], "checks": {}})
    copy = rest.model_copy(deep=True)
    copy.log = list(status.log)
    copy.checks = {phase_id: dict(results) for phase_id, results in status.checks.items()}
    return copy
