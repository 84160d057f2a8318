"""What the machine's edges ask before they are taken."""

from dataclasses import dataclass
from typing import Any

from porch.engine.situation import Situation


@dataclass
class Conditions:
    before: Situation
    event: Any

    @property
    def signal_key(self) -> str:
        return f"{self.before.phase.id}.{self.event.name}"

    def checks_pass(self) -> bool:
        return self.before.checks_pass

    def complete(self) -> bool:
        return self.before.complete

    def needs_gate(self) -> bool:
        return self.before.needs_gate

    def needs_no_gate(self) -> bool:
        return not self.before.needs_gate

    def needs_review(self) -> bool:
        round, review = self.before.round, self.before.phase.review
        if round and review and round.objections and not round.answered:
            return round.iteration < review.rounds
        return not self.before.review_holds

    def review_is_current(self) -> bool:
        return bool(self.event.round.digest == self.before.judged())

    def has_objections(self) -> bool:
        return bool(self.event.round.objections)

    def names_this_gate(self) -> bool:
        return bool(self.event.gate == self.before.gate_name)

    def approval_is_current(self) -> bool:
        return self.names_this_gate() and self.event.digest == self.before.judged()

    def is_preapproved(self) -> bool:
        return self.before.phase.id in self.before.content.preapproved

    def plan_goes_on(self) -> bool:
        current = self.before.status.current_plan_phase
        return any(
            it.status != "complete" and it.id != current for it in self.before.status.plan_phases
        )

    def plan_is_done(self) -> bool:
        return not (self.before.phase.per_plan_phase and self.plan_goes_on())

    def within_limit(self) -> bool:
        signal = self.before.phase.signals[self.event.name]
        return self.before.status.signals.get(self.signal_key, 0) < signal.limit

    def goes_back(self) -> bool:
        earlier = [phase.id for phase in self.before.passed]
        return self.event.phase in earlier or (
            self.before.status.finished and self.goes_back_or_stays()
        )

    def goes_back_or_stays(self) -> bool:
        return self.event.phase in [phase.id for phase in (*self.before.passed, self.before.phase)]
