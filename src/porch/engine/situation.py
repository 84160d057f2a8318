"""What the record and the content, taken together, show. Every guard of the machine is asked here."""

import typing
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from porch.protocol.model import Check, Kind, Phase, Protocol
from porch.status.model import Gate, PlanPhase, Result, Round, Status, Step

BUILT: tuple[Step, ...] = ("review", "answer", "ready", "gate", "approved")


class Content(typing.Protocol):
    """A project's files at one moment, as digests."""

    @property
    def tree(self) -> str:
        """Everything but porch's records."""

    @property
    def code(self) -> str:
        """The tree, less phase documents and `codev/resources`."""

    @property
    def change(self) -> str:
        """The diff from the merge base."""

    @property
    def documents(self) -> Mapping[str, str]:
        """By phase; empty text for one that is not written."""

    @property
    def plan(self) -> Sequence[PlanPhase]: ...

    @property
    def preapproved(self) -> Collection[str]:
        """Phases whose document is on the base branch, marked as approved there."""

    def is_signed(self, name: str, gate: Gate) -> bool:
        """Whether the approval has the signature that this repository requires, if it requires one."""


@dataclass(frozen=True)
class DueCheck:
    """A check, with the phase that defines it."""

    phase: Phase
    name: str
    check: Check

    @property
    def kind(self) -> Kind:
        return self.check.kind(self.name)

    @property
    def key(self) -> tuple[str, str]:
        return self.phase.id, self.name

    def digest(self, content: Content) -> str:
        if self.name == "pr_exists":
            return "none"
        return content.code if self.name in ("build", "tests", "regression_test") else content.tree

    def accepts(self, result: Result) -> bool:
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
        last = self.status.latest("finished")
        return self.protocol.phase(last.phase) if last else self.protocol.main_path()[-1]

    @property
    def gate_name(self) -> str:
        """The phase's own gate; or the one at which a person settles a review, where there is none."""
        plan = self.status.plan_phases if self.phase.per_plan_phase else []
        more = any(
            it.status != "complete" and it.id != self.status.current_plan_phase for it in plan
        )
        return (
            self.phase.gate if self.phase.gate and not more else f"{self.status.step_name}-review"
        )

    @property
    def gate(self) -> Gate:
        return self.status.gates.get(self.gate_name) or Gate()

    @property
    def step(self) -> Step:
        """Codev's keys have the last word, since Codev or a person may have changed them."""
        step = self.status.step or "build"
        if self.gate.approved or self.gate.waiting:
            return "approved" if self.gate.approved else "gate"
        if self.phase.review and self.status.build_complete:
            known = step in ("review", "ready") or (step == "answer" and self.round)
            return step if known else "review"
        return step if step in ("check", "build" if self.phase.review else "ready") else "build"

    @property
    def mark(self) -> str:
        """Differs after any move."""
        moves = (
            "entered",
            "built",
            "failed",
            "rejected",
            "changed",
            "reopened",
            "abandoned",
            "repinned",
        )
        count = sum(moment.event in moves for moment in self.status.log)
        return f"{self.status.phase}:{self.step}:{self.status.iteration}:{count}"

    @property
    def round(self) -> Round | None:
        """The latest review of this phase, or of this phase of the plan."""
        here = (self.phase.id, self.status.current_plan_phase)
        rounds = (it for it in reversed(self.status.reviews) if (it.phase, it.plan_phase) == here)
        return next((it for it in rounds if not it.void), None)

    @property
    def merged(self) -> bool:
        """Whether the project has come past its merge, to a phase that follows it."""
        if not self.phase.after_merge:
            return False
        moves = ("merged", "reopened", "rolled-back", "changed", "built")
        last = [
            it.event
            for it in self.status.log
            if it.event in moves and (it.event, it.phase) != ("built", self.phase.id)
        ]
        return not self.status.native or last[-1:] == ["merged"]

    @property
    def needs_gate(self) -> bool:
        return self.gate_name == self.phase.gate or bool(self.round and self.round.needs_person)

    @property
    def passed(self) -> list[Phase]:
        """The phases that the project has come through, in order."""
        path = self.protocol.main_path()
        if self.status.signals or self.phase not in path:
            trail: list[str] = []
            for moment in self.status.log:
                if moment.event == "entered" and moment.phase in self.protocol.ids:
                    kept = trail[: trail.index(moment.phase)] if moment.phase in trail else trail
                    trail = [*kept, moment.phase]
                elif moment.event == "signalled" and trail:
                    trail.pop()  # A phase that is left by a signal was never completed.
            path = [self.protocol.phase(id) for id in trail]
        return path[: path.index(self.phase)] if self.phase in path else path

    @property
    def due(self) -> list[DueCheck]:
        """This phase's checks, after those of earlier phases that must keep passing."""
        kept: dict[str, DueCheck] = {}
        for phase in self.passed:
            for name, check in phase.checks.items():
                lasting = (
                    check.kind(name) in ("command", "regression", "change") and name != "pr_exists"
                )
                if (
                    lasting and check.keep and not self.protocol.judges_document(phase)
                ) or self._is_owed(phase, name):
                    kept[name] = DueCheck(phase, name, check)
        own = [DueCheck(self.phase, name, check) for name, check in self.phase.checks.items()]
        return [due for name, due in kept.items() if name not in self.phase.checks] + own

    def _is_owed(self, phase: Phase, name: str) -> bool:
        """Whether a check was added to a phase after the project had come through it."""
        results = self.status.checks.get(phase.id, {})
        return bool(results) and (
            name not in results
            or not DueCheck(phase, name, phase.checks[name]).accepts(results[name])
        )


@dataclass(frozen=True)
class Situation(Position):
    content: Content

    def judged(self, phase: Phase | None = None) -> str:
        """The digest of what a phase's gate and review judge."""
        phase = phase or self.phase
        if self.protocol.judges_document(phase):
            return self.content.documents[phase.id]
        if (
            phase.after_merge
        ):  # The files have moved on since; what is verified is the change that was merged.
            built = (
                it.digest
                for it in reversed(self.status.log)
                if it.event == "built" and it.phase != phase.id
            )
            return next(built, None) or "merged"
        return self.content.change

    def result(self, due: DueCheck) -> Result | None:
        """The check's result, if it is about this content."""
        result = self.status.checks.get(due.phase.id, {}).get(due.name)
        current = result and (result.digest, result.rule) == (
            due.digest(self.content),
            due.check.rule,
        )
        return result if current else None

    @property
    def unproven(self) -> list[DueCheck]:
        """The checks that stand between this content and the next step."""
        if self.merged:
            return []
        return [
            due for due in self.due if not ((result := self.result(due)) and due.accepts(result))
        ]

    @property
    def checks_pass(self) -> bool:
        """The pull request comes after the review, so it is not waited for here."""
        return all(due.name == "pr_exists" for due in self.unproven)

    @property
    def review_holds(self) -> bool:
        if not self.phase.review:
            return True
        round = self.round
        if round is None:
            return not self.status.native and self.step in ("gate", "approved")
        settled = round.answered if round.objections else round.digest
        return settled == self.judged()

    @property
    def doubt(self) -> tuple[Phase, str] | None:
        """The earliest phase whose approval or review does not hold for this content, and why."""
        for phase in self.passed:
            gate = self.status.gates.get(phase.gate or "") or Gate()
            if not phase.gate or not (gate.approved or self.status.native):
                continue
            lasting = self.protocol.judges_document(phase) or self.protocol.delivers(phase)
            if reason := self._flaw(
                phase.gate, gate, phase if lasting and not self.merged else None
            ):
                return phase, reason
        if self.step == "approved" or (self.status.finished and self.needs_gate):
            reason = self._flaw(self.gate_name, self.gate, self.phase)
            return (self.phase, reason) if reason else None
        if self.status.finished:
            return None
        if self.step == "gate" and self.gate.digest not in (None, self.judged()):
            return self.phase, f"the content changed while {self.gate_name} was waiting"
        if self.step in ("review", "ready"):
            built = self.status.latest("built")
            if built and built.phase == self.phase.id and built.digest != self.judged():
                return self.phase, "the content changed after it was handed in"
        if self.step == "ready" and not self.review_holds:
            return self.phase, "this content has not been reviewed"
        return None

    @property
    def complete(self) -> bool:
        return not self.unproven and not self.doubt

    @property
    def unchanged(self) -> bool:
        """Whether the content is still exactly what a person rejected, or what this cycle began with."""
        return self.status.must_change is not None and self.status.must_change == self.content.tree

    def _flaw(self, name: str, gate: Gate, bound_to: Phase | None) -> str | None:
        if not gate.approved:
            return f"{name} was never approved"
        if not self.content.is_signed(name, gate):
            return f"the approval of {name} has no valid signature"
        if bound_to and gate.digest not in (None, self.judged(bound_to)):
            return f"the content changed after {name} was approved"
        return None
