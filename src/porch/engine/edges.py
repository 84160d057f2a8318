"""The edges of the machine that a protocol defines: every move that a project can make.

A state is `PHASE:STEP`, `verified` or `abandoned`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from porch.protocol.model import FINISHED, Phase, Protocol
from porch.status.model import Step

ABANDONED = "abandoned"
STEPS: tuple[Step, ...] = get_args(Step)


class Edge(NamedTuple):
    """A move from one state to another. Of a trigger's edges, the first that holds is taken."""

    trigger: str
    source: str
    dest: str
    when: tuple[str, ...] = ()
    """The methods of `Conditions` that must all answer yes."""
    label: str = ""
    """What the event must name to take this edge: a signal, or a phase to go back to."""


def edges(protocol: Protocol, phase: Phase) -> Iterator[Edge]:
    """Yield every way out of a phase's states."""
    ways = _Ways(protocol, phase)
    yield from ways.through_the_work()
    yield from ways.through_the_gate()
    yield from ways.past_the_work()
    yield from ways.back()
    yield from ways.to_the_start()
    yield from ways.to_abandon()


class _Ways:
    """The edges of one phase, in groups."""

    def __init__(self, protocol: Protocol, phase: Phase) -> None:
        self.protocol = protocol
        self.phase = phase
        following = protocol.successor(phase)
        self.is_last = following is None
        self.after_phase = FINISHED
        if following:
            self.after_phase = f"{following.id}:build"

    def through_the_work(self) -> Iterator[Edge]:
        yield self._step("handed_in", "build", "check")
        yield self._step("handed_in", "answer", "check")

        # A builder that fails to answer the reviewers still owes them the answers.
        yield self._step("failed", "answer", "answer")
        other_steps = [step for step in STEPS if step != "answer"]
        for source in self._states(other_steps):
            yield Edge("failed", source, self._state("build"))

        if self.phase.review:
            yield self._step("built", "check", "review", "checks_pass", "needs_review")
            yield self._step("reviewed", "review", "answer", "review_is_current", "has_objections")
            yield self._step("reviewed", "review", "ready", "review_is_current")
        yield self._step("built", "check", "ready", "checks_pass")

    def through_the_gate(self) -> Iterator[Edge]:
        phase = self.phase

        # A phase without a gate of its own still has one for a review that a person must settle.
        if phase.gate or phase.review:
            yield self._step("asked", "ready", "gate", "evidence_holds", "needs_gate")
            valid = ("evidence_holds", "approval_is_current", "approval_is_signed")
            if self.is_last:
                # The last approval finishes the record, so that it is merged with the work.
                yield Edge("approved", self._state("gate"), FINISHED, (*valid, "plan_is_done"))
            yield self._step("approved", "gate", "approved", *valid)
            yield self._step("amended", "gate", "gate", "can_amend")
            if not phase.after_merge:
                yield self._step("rejected", "gate", "build", "names_this_gate")
            yield from self._onward("advanced", "approved", "evidence_holds")

        unopposed = ("evidence_holds", "needs_no_gate")
        if not phase.gate:
            yield from self._onward("advanced", "ready", *unopposed)
        elif phase.per_plan_phase:
            # The gate is asked once, after the last phase of the plan.
            yield self._step("advanced", "ready", "build", "plan_goes_on", *unopposed)

    def past_the_work(self) -> Iterator[Edge]:
        if self.protocol.judges_document(self.phase):
            yield from self._onward("pre_approved", "build", "is_preapproved")

        if self.phase.after_merge:
            yield self._step("skipped", "build", "check")
            yield self._step("skipped", "check", "check")
            yield self._step("skipped", "gate", "gate")

        for name, signal in self.phase.signals.items():
            if not signal.to:
                continue
            for source in (self._state("build"), self._state("answer")):
                yield Edge("signalled", source, f"{signal.to}:build", ("within_limit",), name)

    def back(self) -> Iterator[Edge]:
        every_state = self._states(STEPS)
        for target in self.protocol.phases:
            to_checks = f"{target.id}:check"
            to_work = f"{target.id}:build"
            for source in every_state:
                yield Edge("changed", source, to_checks, ("goes_back_or_stays",), target.id)
                yield Edge("rolled_back", source, to_work, ("goes_back",), target.id)

            is_delivered = target.id == self.phase.id or self.phase.after_merge
            if is_delivered and self.protocol.delivers(target):
                for source in self._states(["ready", "gate", "approved", "build"]):
                    yield Edge("reopened", source, to_work)

    def to_the_start(self) -> Iterator[Edge]:
        start = f"{self.protocol.phases[0].id}:build"
        for source in self._states(STEPS):
            yield Edge("task_changed", source, start, ("is_unmerged",))

    def to_abandon(self) -> Iterator[Edge]:
        for source in self._states(STEPS):
            yield Edge("abandoned", source, ABANDONED)

    def _state(self, step: Step) -> str:
        return f"{self.phase.id}:{step}"

    def _states(self, steps: Sequence[Step]) -> list[str]:
        """Return the states of these steps. The last phase also has the finished state."""
        states = [self._state(step) for step in steps]
        if self.is_last:
            states.append(FINISHED)
        return states

    def _step(self, trigger: str, source: Step, dest: Step, *when: str) -> Edge:
        """Return an edge between two steps of the phase."""
        return Edge(trigger, self._state(source), self._state(dest), when)

    def _onward(self, trigger: str, source: Step, *when: str) -> Iterator[Edge]:
        """Yield the edges to the next phase of the plan, and else to what follows the phase."""
        if self.phase.per_plan_phase:
            yield self._step(trigger, source, "build", "plan_goes_on", *when)
        yield Edge(trigger, self._state(source), self.after_phase, when)
