"""What each event writes in the record."""

from porch.engine import events
from porch.engine.position import TASK_CHANGED_MESSAGE
from porch.engine.record_change import RecordChange
from porch.protocol.model import FINISHED
from porch.status.log import LogEvent
from porch.status.model import EDITION, PRE_APPROVED_CHANNEL, Feedback, Gate, Refresh

MAX_FOLLOWUPS = 3
_GRAVITY = {"found": 0, "dropped": 1, "pushed": 2, "allowed": 3}


class Move(RecordChange):
    """The model that `transitions` drives. It sets `state`, and then calls `on_TRIGGER`."""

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
        status.edition = EDITION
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
        self.status.edition = EDITION
        self._log(LogEvent.REPINNED, by=by)

    # The work

    def on_turn_ended(self, event: events.TurnEnded) -> None:
        self.status.turns += 1
        self._drop_feedback(event.told)
        self._add_usage(event.harness, event.usage)
        if event.usage.turns:
            self._log(LogEvent.TURN, by=event.harness, model=event.model)

    def on_handed_in(self, event: events.HandedIn) -> None:
        review_round = self.now.last_round
        if review_round:
            for finding in review_round.findings:
                if finding.id in event.answers:
                    finding.disposition, finding.answer = event.answers[finding.id]
        self._drop_feedback(event.heard)
        self._unblock()
        self._take_step()

    def on_checked(self, event: events.Checked) -> None:
        self.status.batch = None  # It was tested with other content, or under other rules.
        for (phase_id, name), result in event.results.items():
            self.status.checks.setdefault(phase_id, {})[name] = result
        if event.proofs:
            self.status.proofs = event.proofs
        if self.status.proofs == self.before.status.proofs:
            # Those that lack a signature count for nothing, and would stay as a gap in the audit.
            self.status.proofs = self.before.proofs

    def on_failed(self, event: events.Failed) -> None:
        status = self.status
        self._take_step()
        status.attempts += 1

        # The builder needs to hear only of the latest failure.
        status.feedback = [item for item in status.feedback if item.kind != "failure"]
        status.feedback.append(Feedback(kind="failure", text=event.reason))
        self._log(LogEvent.FAILED, text=event.reason)
        if status.attempts >= self.now.phase.attempts:
            self._block(f"{status.attempts} attempts failed; the last: {event.reason}", event.fault)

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
        self._take_step()

        verdicts = []
        for opinion in review_round.opinions:
            verdict = f"{opinion.model} {opinion.verdict}"
            if opinion.replaces:
                verdict += f" in place of {opinion.replaces}"
            verdicts.append(verdict)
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
            risk=self.before.gate.risk,
            concern=self.before.gate.concern,
        )
        # The gate's entry is reset if it is asked again, and the log keeps what was said.
        self._log(
            LogEvent.APPROVED,
            gate=event.gate,
            digest=event.digest,
            by=event.by,
            channel=event.channel,
            text=event.comment,
        )
        if event.source:
            self.status.handled.append(event.source)
        self._unblock()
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
        self._log(
            LogEvent.REJECTED,
            gate=event.gate,
            digest=shown,
            by=event.by,
            channel=event.channel,
            text=event.comment,
        )
        status.handled += event.sources
        self._take_step()
        self._reset_counts()
        self._pass_on("rejection", event.comment)
        self._unblock()
        status.must_change = self.before.content.tree

    def on_rolled_back(self, event: events.RolledBack) -> None:
        self._log(LogEvent.ROLLED_BACK, by=event.by, text=f"to {event.phase}")
        self._keep_only_messages()
        self._enter()

    def on_task_changed(self, event: events.TaskChanged) -> None:
        status = self.status
        self._log(LogEvent.TASK_CHANGED, digest=event.digest, by=event.by, text=event.subject)
        self._rename(event.subject)
        status.own_task = status.issue is not None and not event.from_issue
        self._keep_only_messages()
        self._pass_on("message", TASK_CHANGED_MESSAGE)
        status.gates = {name: Gate() for name in status.gates}
        status.signals = {}
        status.followups = 0
        self._enter()

    def on_retitled(self, event: events.Retitled) -> None:
        self._log(LogEvent.RETITLED, by=event.by, text=event.subject)
        self._rename(event.subject)

    def on_sent(self, event: events.Sent) -> None:
        self._log(LogEvent.SENT, by=event.by, text=event.text)
        self._pass_on("message", event.text)
        if self.status.blocked:
            self._resume()

    def on_resumed(self, event: events.Resumed) -> None:
        self._resume(event.reason)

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
        self._block(event.reason, event.fault)

    def on_queued(self, event: events.Queued) -> None:
        status = self.status
        status.queued = True
        status.after = list(event.after)
        status.blockers = list(event.blockers)
        ahead = ", ".join([*event.after, *event.blockers])
        self._log(LogEvent.QUEUED, text=f"behind {ahead}" if ahead else None)

    def on_dequeued(self, event: events.Dequeued) -> None:
        self.status.queued = False
        self._log(LogEvent.DEQUEUED)

    def on_fell_back(self, event: events.FellBack) -> None:
        self._log(LogEvent.FALLBACK, by=event.harness, text=event.reason)

    def on_fallback_ended(self, event: events.FallbackEnded) -> None:
        self._log(LogEvent.FALLBACK_ENDED, by=event.harness)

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
        self._add_usage(event.harness, event.usage)

    def on_graded(self, event: events.Graded) -> None:
        if self.before.at_gate:
            gate = self.status.gates[self.before.gate_name]
            gate.risk, gate.concern = event.level, event.concern

    def on_noted(self, event: events.Noted) -> None:
        for incident in event.incidents:
            self._log(LogEvent.INCIDENT, text=incident)

    def on_leaks_found(self, event: events.LeaksFound) -> None:
        entries = {entry.fingerprint: entry for entry in self.status.leaks}
        for entry in event.entries:
            known = entries.get(entry.fingerprint)
            # To find it again does not undo its having been committed or pushed.
            if known is None or _GRAVITY[entry.outcome] > _GRAVITY[known.outcome]:
                entries[entry.fingerprint] = entry
        self.status.leaks = list(entries.values())

    def on_leaks_allowed(self, event: events.LeaksAllowed) -> None:
        entries = {entry.fingerprint: entry for entry in self.status.leaks}
        for entry in {entry.fingerprint: entry for entry in event.entries}.values():
            allowed = entry.model_copy(update={"outcome": "allowed", "by": event.by})
            entries[entry.fingerprint] = allowed
            self._log(
                LogEvent.ALLOWED,
                digest=entry.fingerprint,
                by=event.by,
                channel=event.channel,
                text=entry.description,
            )
        self.status.leaks = list(entries.values())

    def on_pull_opened(self, event: events.PullOpened) -> None:
        known_numbers = [pull.pr_number for pull in self.status.pr_history]
        if event.pull.pr_number not in known_numbers:
            self.status.pr_history.append(event.pull)
            self._log(LogEvent.PULL_REQUEST, text=f"#{event.pull.pr_number}")

    def on_tested_together(self, event: events.TestedTogether) -> None:
        batch = event.batch
        self.status.batch = batch
        text = f"on {batch.base[:12]}"
        others = [id for id in batch.ids if id != self.status.id]
        if others:
            text += f", with {', '.join(others)}"
        if batch.flaky:
            text += "; flaky"
        self._log(LogEvent.TESTED_TOGETHER, digest=batch.digest, text=text)

    def on_left_batch(self, event: events.LeftBatch) -> None:
        self.status.batch = None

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
