"""What one move of the machine writes in the record."""

from typing import Any

from porch.engine.conditions import Conditions
from porch.engine.situation import BUILT, Position, Situation
from porch.protocol.model import FINISHED, Phase
from porch.status.model import FORMAT, Feedback, Gate, Moment, Refresh, Status, Step, Usage

MAX_FOLLOWUPS = 3


class Move(Conditions):
    """The model that `transitions` drives. It sets `state`, then calls `on_TRIGGER`."""

    state: str

    def __init__(self, before: Situation, event: Any, at: str) -> None:
        super().__init__(before, event)
        self.at = at
        self.protocol = before.protocol
        self.status = before.status.model_copy(deep=True)
        self.now = Position(self.protocol, self.status)
        if self.status.format is None and self.status.started_at:
            self._log("adopted")

    def finish(self) -> Status:
        self.status.format, self.status.updated_at = FORMAT, self.at
        return self.status

    # The work

    def begin(self, previous_protocol: str, by: str | None) -> None:
        status = self.status
        if status.started_at:
            self._log("moved", by=by, text=f"from {previous_protocol} to {status.protocol}")
            text = (
                f"This project began under {previous_protocol}, whose builder stopped with: {status.blocked}. Its "
                "work and its documents are in the worktree. Read them first, and keep what they found."
            )
            status.feedback = [
                *(it for it in status.feedback if it.kind == "message"),
                Feedback(kind="message", text=text),
            ]
        else:
            self._log("started", text=status.protocol)
        status.started_at = status.started_at or self.at
        status.gates = {phase.gate: Gate() for phase in self.protocol.phases if phase.gate}
        status.checks, status.signals, status.offer = {}, {}, None
        self.state = f"{status.phase}:build"
        self._enter()

    def repin(self, by: str) -> None:
        for phase in self.protocol.phases:
            if phase.gate:
                self.status.gates.setdefault(phase.gate, Gate())
        own = {self.now.gate_name, *(phase.gate for phase in self.protocol.phases)}
        self.status.gates = {k: v for k, v in self.status.gates.items() if k in own or v.approved}
        self._log("repinned", by=by)

    def on_turn_ended(self) -> None:
        self.status.turns += 1
        self.status.feedback = [it for it in self.status.feedback if it not in self.event.told]
        self.on_spent()
        if self.event.usage.turns:
            self._log("turn", by=self.event.harness)

    def on_handed_in(self) -> None:
        for finding in self.now.round.objections if self.now.round else []:
            if finding.id in self.event.answers:
                finding.disposition, finding.answer = self.event.answers[finding.id]
        self.status.feedback = [it for it in self.status.feedback if it not in self.event.heard]
        self.status.blocked = self.status.parked_until = self.status.offer = None
        self._arrive()

    def on_checked(self) -> None:
        for (phase, name), result in self.event.results.items():
            self.status.checks.setdefault(phase, {})[name] = result

    def on_failed(self) -> None:
        status = self.status
        self._arrive()
        status.attempts += 1
        status.feedback = [it for it in status.feedback if it.kind != "failure"]
        status.feedback.append(Feedback(kind="failure", text=self.event.reason))
        self._log("failed", text=self.event.reason)
        if status.attempts >= self.now.phase.attempts:
            self._block(f"{status.attempts} attempts failed; the last: {self.event.reason}")

    def on_built(self) -> None:
        round = self.now.round
        if round and round.objections and not round.answered:
            round.answered = self.before.judged()
            self.status.iteration += self.needs_review()
        self.status.feedback = [it for it in self.status.feedback if it.kind == "message"]
        self.status.must_change = None
        self._arrive()
        self._log("built", digest=self.before.judged())

    def on_reviewed(self) -> None:
        round = self.event.round
        self.status.reviews.append(round)
        if self.event.usage:
            self.on_spent()
        self._arrive()
        verdicts = ", ".join(f"{opinion.model} {opinion.verdict}" for opinion in round.opinions)
        self._log("reviewed", digest=round.digest, text=verdicts or f"consultation is {round.mode}")

    def on_signalled(self) -> None:
        key = self.signal_key
        self.status.signals[key] = self.status.signals.get(key, 0) + 1
        self._log("signalled", text=f"{self.event.name} {self.event.reason}".strip())
        if self.event.reason:
            text = f"The {self.status.phase} phase sent {self.event.name}: {self.event.reason}"
            self.status.feedback.append(Feedback(kind="message", text=text))
        self._enter()

    def on_asked(self) -> None:
        self._arrive()
        self.status.gates[self.before.gate_name] = Gate(
            requested_at=self.at, digest=self.before.judged()
        )
        self.status.iteration = 1
        if self.before.gate_name == "pr":
            self.status.pr_ready_for_human = True
        self._log("asked", gate=self.before.gate_name, digest=self.before.judged())

    def on_advanced(self) -> None:
        status = self.status
        goes_on = not self.plan_is_done()
        for item in status.plan_phases:
            if item.id == status.current_plan_phase:
                item.status = "complete"
        self._enter(keep_plan=not self.before.phase.per_plan_phase, forget=not goes_on)
        # A phase of the plan that was built before a rollback may have nothing left to change.
        built = [it.plan_phase for it in status.log if it.event == "built"]
        if goes_on and status.current_plan_phase not in built:
            status.must_change = self.before.content.tree

    def on_pre_approved(self) -> None:
        digest, name = self.before.judged(), self.before.phase.gate
        if name:
            self.status.gates[name] = Gate(
                status="approved", approved_at=self.at, digest=digest, channel="pre-approved"
            )
        self._log("pre-approved", gate=name, digest=digest)
        self._enter(keep_plan=True)

    # Content that moves under the evidence

    def on_changed(self) -> None:
        self._log("changed", text=self.event.reason)
        if self.event.phase == self.before.phase.id:
            self.status.iteration = 1
            self._arrive()
        else:
            self._enter(keep_plan=True)

    def on_reopened(self) -> None:
        status = self.status
        self._log("reopened", text=", ".join(self.event.items))
        self._enter(keep_plan=True) if self.before.phase.after_merge else self._arrive()
        status.feedback += [Feedback(kind="forge", text=text) for text in self.event.items.values()]
        status.handled += self.event.items
        status.attempts, status.iteration = 0, 1
        status.followups += 1
        if status.followups > MAX_FOLLOWUPS:
            self._block(f"the pull request has come back {status.followups} times")

    # A person's decisions

    def on_approved(self) -> None:
        event = self.event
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
        self._log("approved", gate=event.gate, digest=event.digest, by=event.by)
        self.status.blocked = None
        self.on_advanced() if self.state == FINISHED else self._arrive()

    def on_amended(self) -> None:
        name, digest = self.before.gate_name, self.before.judged()
        self.status.gates[name].digest = digest
        self._log("amended", gate=name, digest=digest)

    def on_rejected(self) -> None:
        event, status = self.event, self.status
        self._log(
            "rejected",
            gate=event.gate,
            digest=self.before.gate.digest,
            by=event.by,
            text=event.comment,
        )
        self._arrive()
        status.feedback.append(Feedback(kind="rejection", text=event.comment))
        status.attempts, status.iteration, status.blocked = 0, 1, None
        status.must_change = None if self.before.phase.after_merge else self.before.content.tree

    def on_rolled_back(self) -> None:
        self._log("rolled-back", by=self.event.by, text=f"to {self.event.phase}")
        self.status.feedback = [it for it in self.status.feedback if it.kind == "message"]
        self._enter()

    def on_sent(self) -> None:
        self.status.feedback.append(Feedback(kind="message", text=self.event.text))
        self._log("sent", by=self.event.by, text=self.event.text)
        if self.status.blocked:
            self.on_resumed()

    def on_resumed(self) -> None:
        status = self.status
        status.blocked = status.parked_until = status.offer = None
        status.attempts = status.followups = 0
        status.signals = dict.fromkeys(status.signals, 0)
        self._log("resumed")

    def on_skipped(self) -> None:
        self.status.context["verify_skip_reason"] = self.event.reason
        self._log("skipped", by=self.event.by, text=self.event.reason)
        self._arrive()

    def on_abandoned(self) -> None:
        self._withdraw_request()
        self.status.abandoned = True
        self._log("abandoned", by=self.event.by)

    # Facts

    def on_blocked(self) -> None:
        self.status.parked_until, self.status.offer = self.event.until, self.event.offer
        self._block(self.event.reason)

    def on_configured(self) -> None:
        self.status.harness = self.event.harness or self.status.harness
        self.status.budget_usd = self.event.budget_usd or self.status.budget_usd
        if self.event.temporal is not None:
            self.status.temporal = self.event.temporal

    def on_retargeted(self) -> None:
        self._log(
            "retargeted", by=self.event.by, text=f"from {self.status.base} to {self.event.base}"
        )
        self.status.base = self.event.base

    def on_spent(self) -> None:
        phase = self.before.phase.id
        self.status.usage[phase] = self.status.usage.get(phase, Usage()) + self.event.usage

    def on_noted(self) -> None:
        for incident in self.event.incidents:
            self._log("incident", text=incident)

    def on_pull_opened(self) -> None:
        pull = self.event.pull
        if pull.pr_number not in [it.pr_number for it in self.status.pr_history]:
            self.status.pr_history.append(pull)
            self._log("pull-request", text=f"#{pull.pr_number}")

    def on_pull_merged(self) -> None:
        for pull in self.status.pr_history:
            if pull.pr_number == self.event.number:
                pull.merged, pull.merged_at = True, self.at
        self._log("merged", text=self.event.number and f"#{self.event.number}")

    def on_refresh_asked(self) -> None:
        self.status.context_refreshes.append(Refresh(boundary=self.event.boundary, at=self.at))

    def on_refresh_acknowledged(self) -> None:
        for refresh in self.status.context_refreshes:
            refresh.acknowledged_at = refresh.acknowledged_at or self.at

    # The two ways in which a position is written

    def _arrive(self) -> None:
        """Take a step within the phase."""
        status = self.status
        status.phase, _, step = self.state.partition(":")
        self._set_step(step)  # type: ignore[arg-type]
        if step not in ("gate", "approved"):
            self._withdraw_request()
            if self.now.gate.approved:
                status.gates[self.now.gate_name] = Gate()

    def _enter(self, *, keep_plan: bool = False, forget: bool = True) -> None:
        """Begin a phase, or the next phase of the plan. This is the only way in."""
        status = self.status
        self._withdraw_request()
        status.iteration, status.attempts, status.history = 1, 0, []
        status.blocked = status.parked_until = status.offer = status.must_change = None
        if self.state == FINISHED:
            self._log("finished")
            status.phase, status.current_plan_phase, status.step = FINISHED, None, None
            status.build_complete = False
            return
        status.phase, _, step = self.state.partition(":")
        phase = self.now.phase
        if forget:
            self._forget_from(phase, keep_plan)
        status.current_plan_phase = None
        if phase.per_plan_phase:
            self._take_up_plan()
        self._set_step(step)  # type: ignore[arg-type]
        self._log("entered")

    def _forget_from(self, phase: Phase, keep_plan: bool) -> None:
        """Whatever was settled in this phase or after it must be settled again."""
        status = self.status
        earlier = self.now.passed
        later = [it for it in self.protocol.phases if it not in earlier]
        gates = {it.gate for it in later}
        gates |= {
            f"{it.plan_phase or it.phase}-review" for it in status.reviews if it.phase == phase.id
        }
        for name in gates & status.gates.keys():
            status.gates[str(name)] = Gate()
        for round in status.reviews:
            round.void |= round.phase in [it.id for it in later]
        if not keep_plan and any(it.per_plan_phase for it in later):
            status.plan_phases = []

    def _take_up_plan(self) -> None:
        """Read the plan, keeping the phases that are complete and still in it."""
        status = self.status
        if (
            self.before.phase != self.now.phase
            or not status.plan_phases
            or self.before.status.finished
        ):
            done = {(it.id, it.title) for it in status.plan_phases if it.status == "complete"}
            status.plan_phases = [
                it.model_copy(
                    update={"status": "complete" if (it.id, it.title) in done else "pending"}
                )
                for it in self.before.content.plan
            ]
        current = next(
            (it for it in status.plan_phases if it.status != "complete"), status.plan_phases[-1]
        )
        current.status, status.current_plan_phase = "in_progress", current.id

    def _set_step(self, step: Step) -> None:
        self.status.step = step
        self.status.build_complete = bool(self.now.phase.review) and step in BUILT
        if self.status.pr_ready_for_human and step != "gate":
            self.status.pr_ready_for_human = False

    def _withdraw_request(self) -> None:
        for name, gate in self.status.gates.items():
            if gate.waiting:
                self.status.gates[name] = Gate()
        if self.status.pr_ready_for_human:
            self.status.pr_ready_for_human = False

    def _block(self, reason: str) -> None:
        self.status.blocked = reason
        self._log("blocked", text=reason)

    def _log(self, event: str, **details: Any) -> None:
        status = self.status
        status.log.append(
            Moment(
                at=self.at,
                event=event,
                phase=status.phase,
                plan_phase=status.current_plan_phase,
                **details,
            )
        )
