"""What the machine's edges ask before they are taken."""

from typing import Any

from porch.engine import policy
from porch.engine.situation import Situation
from porch.status.model import Gate


class Conditions:
    """The questions about one event. An edge names the methods that must answer yes."""

    def __init__(self, before: Situation, event: Any) -> None:
        self.before = before
        self.event = event

    def checks_pass(self) -> bool:
        return self.before.checks_pass

    def evidence_holds(self) -> bool:
        return self.before.evidence_holds

    def can_amend(self) -> bool:
        return self.before.can_amend

    def needs_gate(self) -> bool:
        return self.before.needs_gate

    def needs_no_gate(self) -> bool:
        return not self.before.needs_gate

    def needs_review(self) -> bool:
        """Whether the work that is handed in goes to the reviewers."""
        review = self.before.phase.review
        review_round = self.before.review_round
        if review and review_round and review_round.awaits_answers:
            # After the last round, the answers go to a person instead.
            return review_round.iteration < review.rounds
        return not self.before.review_holds

    def review_is_current(self) -> bool:
        return bool(self.event.round.digest == self.before.judged_digest())

    def has_objections(self) -> bool:
        return bool(self.event.round.objections)

    def names_this_gate(self) -> bool:
        return bool(self.event.gate == self.before.gate_name)

    def approval_is_current(self) -> bool:
        """Whether it is for this gate and content and, if it is a rule's, the rule gives it."""
        if not self.names_this_gate() or self.event.digest != self.before.judged_digest():
            return False
        name = policy.rule_name(self.event.channel)
        if name is None:
            return True
        if self.event.by != self.event.channel:
            return False
        versions = self.before.content.policy_rules.get(name, [])
        return self.before.why_rule_does_not_approve(versions, self.before.gate.risk) is None

    def approval_is_signed(self) -> bool:
        event = self.event
        gate = Gate(status="approved", digest=event.digest, signature=event.signature)
        if policy.rule_name(event.channel) is not None:
            gate.channel = event.channel
        return self.before.content.is_signed(event.gate, gate)

    def is_preapproved(self) -> bool:
        return self.before.is_preapproved

    def is_unmerged(self) -> bool:
        return not self.before.past_merge

    def plan_goes_on(self) -> bool:
        return self.before.plan_goes_on

    def plan_is_done(self) -> bool:
        return not self.before.plan_goes_on

    def within_limit(self) -> bool:
        return self.before.signal_is_within_limit(self.event.name)

    def goes_back(self) -> bool:
        return self.event.phase in self.before.rollback_targets

    def goes_back_or_stays(self) -> bool:
        return self.goes_back() or self.event.phase == self.before.phase.id
