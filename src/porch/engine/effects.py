"""What one move of the machine writes in the record."""

from collections.abc import Sequence
from typing import cast

from porch.engine import events
from porch.engine.conditions import Conditions
from porch.engine.position import Position, review_gate_name
from porch.engine.situation import Situation
from porch.protocol.model import FINISHED
from porch.status.model import (
    FORMAT,
    PRE_APPROVED_CHANNEL,
    Feedback,
    Gate,
    LogEvent,
    Moment,
    PlanPhase,
    Refresh,
    Status,
    Step,
    Usage,
)

MAX_FOLLOWUPS = 3

# The steps at which Codev's `build_complete` is true, in a phase that has a review.
_BUILT_STEPS: tuple[Step, ...] = ("review", "answer", "ready", "gate", "approved")


class Move(Conditions):
    """One change to a copy of the record.

    This is the model that `transitions` drives: it sets `state` to the edge's destination, and
    then calls `on_TRIGGER`. `before` is the project as it was, and `now` follows the changes.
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

    # Taking up a protocol

    def begin(self, previous_protocol: str, by: str | None) -> None:
        """Enter the first phase, with none of the evidence of an earlier protocol."""
        status = self.status
        if status.started_at:
            self._log(LogEvent.MOVED, by=by, text=f"from {previous_protocol} to {status.protocol}")
            handover = (
                f"This project began under {previous_protocol}, whose builder stopped with: "
                f"{status.blocked}. Its work and its documents are in the worktree. "
                "Read them first, and keep what they found."
            )
            self._keep_only_messages()
            status.feedback.append(Feedback(kind="message", text=handover))
        else:
            status.started_at = self.at
            self._log(LogEvent.STARTED, text=status.protocol)

        status.gates = {name: Gate() for name in self.protocol.gate_names}
        status.checks = {}
        status.signals = {}
        self.state = f"{status.phase}:build"
        self._enter()

    def repin(self, by: str) -> None:
        """Add the gates that the protocol has gained. Drop those it has lost, unless approved."""
        gates = self.status.gates
        for name in self.protocol.gate_names:
            gates.setdefault(name, Gate())
        in_use = {self.now.gate_name, *self.protocol.gate_names}
        for name, gate in list(gates.items()):
            if name not in in_use and not gate.approved:
                del gates[name]
        self._log(LogEvent.REPINNED, by=by)

    # The work

    def on_turn_ended(self, event: events.TurnEnded) -> None:
        self.status.turns += 1
        self._drop_feedback(event.told)
        self._add_usage(event.usage)
        if event.usage.turns:
            self._log(LogEvent.TURN, by=event.harness)

    def on_handed_in(self, event: events.HandedIn) -> None:
        review_round = self.now.review_round
        if review_round:
            for finding in review_round.objections:
                if finding.id in event.answers:
                    finding.disposition, finding.answer = event.answers[finding.id]
        self._drop_feedback(event.heard)
        self._unblock()
        self._take_step()

    def on_checked(self, event: events.Checked) -> None:
        for (phase_id, name), result in event.results.items():
            self.status.checks.setdefault(phase_id, {})[name] = result

    def on_failed(self, event: events.Failed) -> None:
        status = self.status
        self._take_step()
        status.attempts += 1

        # The builder needs to hear only of the latest failure.
        status.feedback = [item for item in status.feedback if item.kind != "failure"]
        status.feedback.append(Feedback(kind="failure", text=event.reason))
        self._log(LogEvent.FAILED, text=event.reason)
        if status.attempts >= self.now.phase.attempts:
            self._block(f"{status.attempts} attempts failed; the last: {event.reason}")

    def on_built(self, event: events.Built) -> None:
        digest = self.before.judged_digest()
        review_round = self.now.review_round
        if review_round and review_round.awaits_answers:
            review_round.answered = digest
            if self.needs_review():
                self.status.iteration += 1
        self._keep_only_messages()
        self.status.must_change = None
        self._take_step()
        self._log(LogEvent.BUILT, digest=digest)

    def on_reviewed(self, event: events.Reviewed) -> None:
        review_round = event.round
        self.status.reviews.append(review_round)
        if event.usage:
            self._add_usage(event.usage)
        self._take_step()

        verdicts = [f"{opinion.model} {opinion.verdict}" for opinion in review_round.opinions]
        summary = ", ".join(verdicts)
        if not verdicts:
            summary = f"consultation is {review_round.mode}"
        self._log(LogEvent.REVIEWED, digest=review_round.digest, text=summary)

    def on_signalled(self, event: events.Signalled) -> None:
        status = self.status
        key = self.before.signal_key(event.name)
        status.signals[key] = status.signals.get(key, 0) + 1
        self._log(LogEvent.SIGNALLED, text=f"{event.name} {event.reason}".strip())
        if event.reason:
            text = f"The {status.phase} phase sent {event.name}: {event.reason}"
            status.feedback.append(Feedback(kind="message", text=text))
        self._enter()

    def on_asked(self, event: events.Asked) -> None:
        gate_name = self.before.gate_name
        digest = self.before.judged_digest()
        self._take_step()
        self.status.gates[gate_name] = Gate(requested_at=self.at, digest=digest)
        self.status.iteration = 1
        if gate_name == "pr":
            self.status.pr_ready_for_human = True
        self._log(LogEvent.ASKED, gate=gate_name, digest=digest)

    def on_advanced(self, event: events.Advanced) -> None:
        self._advance()

    def on_pre_approved(self, event: events.PreApproved) -> None:
        gate_name = self.before.phase.gate
        digest = self.before.judged_digest()
        if gate_name:
            self.status.gates[gate_name] = Gate(
                status="approved", approved_at=self.at, digest=digest, channel=PRE_APPROVED_CHANNEL
            )
        self._log(LogEvent.PRE_APPROVED, gate=gate_name, digest=digest)
        self._enter(keep_plan=True)

    # Content that moves under the evidence

    def on_changed(self, event: events.Changed) -> None:
        self._log(LogEvent.CHANGED, text=event.reason)
        if event.phase == self.before.phase.id:
            self.status.iteration = 1
            self._take_step()
        else:
            self._enter(keep_plan=True)

    def on_reopened(self, event: events.Reopened) -> None:
        status = self.status
        self._log(LogEvent.REOPENED, text=", ".join(news.id for news in event.items))
        if self.before.phase.after_merge:
            self._enter(keep_plan=True)
        else:
            self._take_step()

        for news in event.items:
            status.feedback.append(Feedback(kind="forge", topic=news.topic, text=news.text))
            status.handled.append(news.id)
        self._reset_counts()
        status.followups += 1
        if status.followups > MAX_FOLLOWUPS:
            self._block(f"the pull request has come back {status.followups} times")

    # A person's decisions

    def on_approved(self, event: events.Approved) -> None:
        self.status.gates[event.gate] = Gate(
            status="approved",
            requested_at=self.before.gate.requested_at,
            approved_at=self.at,
            digest=event.digest,
            approved_by=event.by,
            channel=event.channel,
            comment=event.comment,
            signature=event.signature,
        )
        self._log(LogEvent.APPROVED, gate=event.gate, digest=event.digest, by=event.by)
        self.status.blocked = None
        if self.state == FINISHED:
            self._advance()
        else:
            self._take_step()

    def on_amended(self, event: events.Amended) -> None:
        gate_name = self.before.gate_name
        digest = self.before.judged_digest()
        self.status.gates[gate_name].digest = digest
        self._log(LogEvent.AMENDED, gate=gate_name, digest=digest)

    def on_rejected(self, event: events.Rejected) -> None:
        status = self.status
        shown = self.before.gate.digest
        self._log(LogEvent.REJECTED, gate=event.gate, digest=shown, by=event.by, text=event.comment)
        self._take_step()
        self._reset_counts()
        status.feedback.append(Feedback(kind="rejection", text=event.comment))
        status.blocked = None
        status.must_change = self.before.content.tree

    def on_rolled_back(self, event: events.RolledBack) -> None:
        self._log(LogEvent.ROLLED_BACK, by=event.by, text=f"to {event.phase}")
        self._keep_only_messages()
        self._enter()

    def on_sent(self, event: events.Sent) -> None:
        self.status.feedback.append(Feedback(kind="message", text=event.text))
        self._log(LogEvent.SENT, by=event.by, text=event.text)
        if self.status.blocked:
            self._resume()

    def on_resumed(self, event: events.Resumed) -> None:
        self._resume()

    def on_skipped(self, event: events.Skipped) -> None:
        self.status.context["verify_skip_reason"] = event.reason
        self._log(LogEvent.SKIPPED, by=event.by, text=event.reason)
        self._take_step()

    def on_abandoned(self, event: events.Abandoned) -> None:
        self._withdraw_request()
        self.status.abandoned = True
        self._log(LogEvent.ABANDONED, by=event.by)

    # Facts

    def on_blocked(self, event: events.Blocked) -> None:
        self.status.parked_until = event.until
        self.status.offer = event.offer
        self._block(event.reason)

    def on_configured(self, event: events.Configured) -> None:
        if event.harness:
            self.status.harness = event.harness
        if event.budget_usd:
            self.status.budget_usd = event.budget_usd
        if event.temporal is not None:
            self.status.temporal = event.temporal

    def on_retargeted(self, event: events.Retargeted) -> None:
        self._log(LogEvent.RETARGETED, by=event.by, text=f"from {self.status.base} to {event.base}")
        self.status.base = event.base

    def on_spent(self, event: events.Spent) -> None:
        self._add_usage(event.usage)

    def on_noted(self, event: events.Noted) -> None:
        for incident in event.incidents:
            self._log(LogEvent.INCIDENT, text=incident)

    def on_pull_opened(self, event: events.PullOpened) -> None:
        known_numbers = [pull.pr_number for pull in self.status.pr_history]
        if event.pull.pr_number not in known_numbers:
            self.status.pr_history.append(event.pull)
            self._log(LogEvent.PULL_REQUEST, text=f"#{event.pull.pr_number}")

    def on_pull_merged(self, event: events.PullMerged) -> None:
        for pull in self.status.pr_history:
            if pull.pr_number == event.number:
                pull.merged = True
                pull.merged_at = self.at
        if event.number:
            self._log(LogEvent.MERGED, text=f"#{event.number}")
        else:
            self._log(LogEvent.MERGED)

    def on_refresh_asked(self, event: events.RefreshAsked) -> None:
        self.status.context_refreshes.append(Refresh(boundary=event.boundary, at=self.at))

    def on_refresh_acknowledged(self, event: events.RefreshAcknowledged) -> None:
        for refresh in self.status.context_refreshes:
            if not refresh.acknowledged_at:
                refresh.acknowledged_at = self.at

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

    def _reset_counts(self) -> None:
        """Give the builder all of its attempts and rounds of review again."""
        self.status.attempts = 0
        self.status.iteration = 1

    def _block(self, reason: str) -> None:
        self.status.blocked = reason
        self._log(LogEvent.BLOCKED, text=reason)

    def _unblock(self) -> None:
        self.status.blocked = None
        self.status.parked_until = None
        self.status.offer = None

    def _resume(self) -> None:
        status = self.status
        self._unblock()
        status.attempts = 0
        status.followups = 0
        # The keys stay, since they show that the project may have left the main path.
        status.signals = dict.fromkeys(status.signals, 0)
        self._log(LogEvent.RESUMED)

    def _drop_feedback(self, heard: Sequence[Feedback]) -> None:
        self.status.feedback = [item for item in self.status.feedback if not item.is_among(heard)]

    def _keep_only_messages(self) -> None:
        """Drop the feedback on earlier work. A message stays until the builder has heard it."""
        self.status.feedback = [item for item in self.status.feedback if item.kind == "message"]

    def _add_usage(self, usage: Usage) -> None:
        phase_id = self.before.phase.id
        self.status.usage[phase_id] = self.status.usage.get(phase_id, Usage()) + usage

    def _log(
        self,
        event: LogEvent,
        *,
        gate: str | None = None,
        digest: str | None = None,
        by: str | None = None,
        text: str | None = None,
    ) -> None:
        moment = Moment(
            at=self.at,
            event=event.value,
            phase=self.status.phase,
            plan_phase=self.status.current_plan_phase,
            gate=gate,
            digest=digest,
            by=by,
            text=text,
        )
        self.status.log.append(moment)


def _editable_copy(status: Status) -> Status:
    """Copy a record. Its many log entries and results never change, so they are shared."""
    rest = status.model_copy(update={"log": [], "checks": {}})
    copy = rest.model_copy(deep=True)
    copy.log = list(status.log)
    copy.checks = {phase_id: dict(results) for phase_id, results in status.checks.items()}
    return copy
