"""What the record and the content show together: which checks, reviews and approvals hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from porch.config.model import PolicyRule
from porch.engine import approvals, policy, risk
from porch.engine.approvals import Flaw
from porch.engine.content import Content
from porch.engine.position import DueCheck, Position, review_gate_name
from porch.protocol.model import Phase
from porch.status.log import LogEvent
from porch.status.model import Level, Result
from porch.status.proofs import Proofs
from porch.status.reviews import Round

__all__ = ["Content", "DueCheck", "Position", "Situation", "StaleEvidence"]

# A person may edit the record by hand, and the machine takes it at its word. So the flaws that
# show only such an edit are left to the audit.
_REASONS = {
    Flaw.NOT_APPROVED: "{gate} was never approved",
    Flaw.UNSIGNED: "the approval of {gate} has no valid signature",
    Flaw.CONTENT_CHANGED: "the content changed after {gate} was approved",
}
_UNSIGNED_REVIEW = "the review of {phase} has no valid signature"


class StaleEvidence(NamedTuple):
    """A phase whose approval or review does not hold for the present content, and why."""

    phase: Phase
    reason: str


@dataclass(frozen=True)
class Situation(Position):
    """Where a project stands, and whether its evidence is about the files as they are now."""

    content: Content

    def judged_digest(self, phase: Phase | None = None) -> str:
        """Return the digest of what a phase's gate and review judge. The default is this phase."""
        if phase is None:
            phase = self.phase
        if self.protocol.judges_document(phase):
            return self.content.documents[phase.id]
        if phase.after_merge:
            return self._merged_digest(phase)
        return self.content.change

    def result(self, due: DueCheck) -> Result | None:
        """Return a check's recorded result, if it is for this content and this rule."""
        result = self.recorded_result(due)
        if result is None:
            return None
        if result.rule != due.check.rule:
            return None
        if result.digest != due.digest(self.content):
            return None
        if self._has_unsigned_result(due):
            return None
        return result

    @property
    def proofs(self) -> Proofs | None:
        """The record's proofs, unless they lack a signature that they need."""
        proofs = self.status.proofs
        if proofs and self.content.signs_evidence and not self.content.are_proofs_signed(proofs):
            return None
        return proofs

    @property
    def due_checks(self) -> list[DueCheck]:
        """The position's checks, and those of passed phases that must run again to be signed."""
        checks = super().due_checks
        keys = {due.key for due in checks}
        for phase in self.passed_phases:
            for name, check in phase.checks.items():
                due = DueCheck(phase, name, check)
                if due.key not in keys and self._has_unsigned_result(due):
                    checks.append(due)
        return checks

    def last_round_of(self, phase: Phase) -> Round | None:
        """Return a phase's latest review, even if it is void."""
        for review_round in reversed(self.status.reviews):
            if review_round.phase == phase.id:
                return review_round
        return None

    def needs_signed_review(self, phase: Phase) -> bool:
        """Whether a phase is complete only with a review that an evidence key has signed."""
        if not phase.review or not self.content.signs_evidence:
            return False
        if self.last_round_of(phase) or self.protocol.delivers(phase):
            return True
        # Codev keeps no rounds, and a pre-approved phase has none.
        return self.status.has_full_log and phase.id not in self.content.preapproved

    @property
    def unproven_checks(self) -> list[DueCheck]:
        """The due checks that have not passed on this content."""
        if self.past_merge:
            return []
        unproven = []
        for due in self.due_checks:
            result = self.result(due)
            if result is None or not due.accepts(result):
                unproven.append(due)
        return unproven

    @property
    def checks_pass(self) -> bool:
        """Whether every due check has passed, apart from those that wait for the pull request."""
        return all(due.kind.needs_pull_request for due in self.unproven_checks)

    @property
    def review_holds(self) -> bool:
        """Whether this content has had the review that the phase asks for, if it asks for one."""
        if not self.phase.review:
            return True
        if self._lacks_signed_review(self.phase):
            return False
        review_round = self.review_round
        if review_round is None:
            # Codev keeps no rounds, and asks a gate only after its own review.
            return not self.status.has_full_log and self.step in ("gate", "approved")
        if review_round.objections:
            return review_round.answered == self.judged_digest()
        return review_round.digest == self.judged_digest()

    @property
    def stale_evidence(self) -> StaleEvidence | None:
        """The earliest phase whose approval or review does not hold for this content."""
        for phase in self.passed_phases:
            reason = self._why_passed_phase_is_stale(phase)
            if reason:
                return StaleEvidence(phase, reason)
        reason = self._why_this_phase_is_stale()
        if reason:
            return StaleEvidence(self.phase, reason)
        return None

    @property
    def needs_new_review(self) -> bool:
        """Whether reviewers must see this content before a gate can be asked about it."""
        stale = self.stale_evidence
        return stale is not None and stale.phase.review is not None

    @property
    def evidence_holds(self) -> bool:
        """Whether every check, review and approval so far holds for this content."""
        return not self.unproven_checks and self.stale_evidence is None

    @property
    def unchanged(self) -> bool:
        """Whether the content is still what a person rejected, or what a plan phase began with."""
        must_change = self.status.must_change
        return must_change is not None and must_change == self.content.tree

    @property
    def is_preapproved(self) -> bool:
        """Whether the base branch approves this phase's document, for the task as it now is."""
        if self.status.latest(LogEvent.TASK_CHANGED):
            return False
        return self.phase.id in self.content.preapproved

    @property
    def can_amend(self) -> bool:
        """Whether a person may take up a document that was edited while its gate was waiting."""
        if not self.at_gate:
            return False
        if not self.protocol.judges_document(self.phase):
            return False
        stale = self.stale_evidence
        return stale is not None and stale.phase.id == self.phase.id

    def why_rule_does_not_approve(
        self, versions: Sequence[PolicyRule], graded: Level | None
    ) -> str | None:
        """Return the condition that keeps a rule from approving the waiting gate, if one does."""
        if self.status.blocked:
            return "the project is blocked"
        if any(item.kind == "message" for item in self.status.feedback):
            return "the builder has not yet heard a person's message"
        facts = policy.Facts(
            self, self.phase, self.gate_name, graded, self.review_round, self.content.footprint
        )
        return policy.why_not(versions, facts)

    def _merged_digest(self, phase: Phase) -> str:
        """The files move on after a merge, so a later phase judges the change that was merged."""
        for moment in reversed(self.status.log):
            if moment.event == LogEvent.BUILT and moment.phase != phase.id:
                return moment.digest or "merged"
        return "merged"

    def _has_unsigned_result(self, due: DueCheck) -> bool:
        result = self.recorded_result(due)
        if result is None or not self.content.signs_evidence:
            return False
        return not self.content.is_result_signed(due.phase.id, due.name, result)

    def _lacks_signed_review(self, phase: Phase) -> bool:
        if not self.needs_signed_review(phase):
            return False
        reviews = self.status.reviews
        for index, review_round in reversed(list(enumerate(reviews))):
            if review_round.phase == phase.id:
                is_signed = self.content.is_review_signed(review_round, reviews[:index])
                return review_round.void or not is_signed
        return True

    def _why_passed_phase_is_stale(self, phase: Phase) -> str | None:
        if not self.past_merge and self._lacks_signed_review(phase):
            return _UNSIGNED_REVIEW.format(phase=phase.id)
        gate_name = phase.gate or review_gate_name(phase.id)
        # Most reviews need no person. And Codev may have come this way before the phase had a gate.
        is_required = phase.gate is not None and self.status.has_full_log
        if not is_required and not self.status.gate(gate_name).approved:
            return None
        is_lasting = approvals.is_lasting(self.protocol, phase, gate_name)
        must_match = is_lasting and not self.past_merge
        return self._why_approval_fails(phase, gate_name, must_match=must_match)

    def _why_this_phase_is_stale(self) -> str | None:
        step = self.step
        is_past_review = self.status.finished or step in ("ready", "gate", "approved")
        if is_past_review and self._lacks_signed_review(self.phase):
            return _UNSIGNED_REVIEW.format(phase=self.phase.id)
        finished_at_gate = self.status.finished and self.needs_gate
        if step == "approved" or finished_at_gate:
            return self._why_approval_fails(self.phase, self.gate_name, must_match=True)
        if self.status.finished:
            return None

        if step == "gate" and self.gate.digest not in (None, self.judged_digest()):
            return f"the content changed while {self.gate_name} was waiting"
        if step in ("review", "ready") and self._changed_since_handed_in():
            return "the content changed after it was handed in"
        if step == "ready" and not self.review_holds:
            return "this content has not been reviewed"
        return None

    def _why_approval_fails(self, phase: Phase, gate_name: str, *, must_match: bool) -> str | None:
        looked_for = set(_REASONS)
        if not must_match:
            looked_for.remove(Flaw.CONTENT_CHANGED)
        found = approvals.flaws(self, phase, gate_name, among=looked_for)
        if found:
            return _REASONS[found[0]].format(gate=gate_name)
        return self._why_rule_no_longer_approves(phase, gate_name)

    def _why_rule_no_longer_approves(self, phase: Phase, gate_name: str) -> str | None:
        """Until the merge, a rule's approval lasts only while the base's rule would give it."""
        gate = self.status.gate(gate_name)
        name = policy.rule_name(gate.channel)
        if name is None or self.past_merge:
            return None
        facts = policy.Facts(self, phase, gate_name, gate.risk)
        if self.protocol.delivers(phase):
            graded = policy.highest(gate.risk, self._risk_of_recorded_checks())
            facts = facts._replace(risk=graded, footprint=self.content.footprint)
        elif not self.protocol.judges_document(phase):
            facts = facts._replace(footprint=self.content.footprint_of(gate.digest or ""))
        failure = policy.why_not(self.content.policy_rules.get(name, []), facts)
        if failure is None:
            return None
        return f"{gate.channel} no longer approves {gate_name}: {failure}"

    def _risk_of_recorded_checks(self) -> Level:
        """The checks run again for a merge. Until they have, their last results stand."""
        outcomes = []
        for due in self.due_checks:
            result = self.recorded_result(due)
            if result and due.accepts(result):
                outcomes.append(risk.CheckOutcome(due.name, result, due.kind.only_new))
        return risk.grade(risk.Evidence(checks=outcomes, needs_review=False)).level

    def _changed_since_handed_in(self) -> bool:
        built = self.status.latest(LogEvent.BUILT)
        if built is None or built.phase != self.phase.id:
            return False
        return built.digest != self.judged_digest()
