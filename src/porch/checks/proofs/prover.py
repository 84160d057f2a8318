"""Runs the proofs for one state of a project's content, in the time that they are allowed."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.checks.baseline import Baseline
from porch.checks.commands import Script
from porch.checks.proofs import coverage, lists, new_tests, old_tests
from porch.checks.proofs.old_tests import OldTests
from porch.checks.proofs.scratch import NotMeasured, Scratch
from porch.checks.proofs.sides import Sides
from porch.engine.situation import Situation
from porch.evidence.digests import ContentDigests
from porch.repo import snapshot
from porch.runners.base import Case, Observation
from porch.status.proofs import Listed, Proof, Proofs
from porch.status.times import timestamp


def digest(situation: Situation, content: ContentDigests) -> str:
    """Return the digest of what the proofs depend on: the code before and after, and the rules."""
    facts = [content.code]
    for entry in content.entries:
        if content.is_code(entry.path):
            facts += [entry.path, entry.old_id]
    for due in situation.due_checks:
        if due.kind.method == "command" and not due.kind.only_new:
            facts.append(due.check.rule)
    if needs_fix(situation):
        facts.append("fix")
    return snapshot.digest(os.fsencode(fact) + b"\0" for fact in facts)


def needs_fix(situation: Situation) -> bool:
    """Say whether a check asks that the new tests fail without the change."""
    checks = situation.due_checks
    return any(due.kind.method == "regression" and not due.check.skip for due in checks)


def are_current(
    proofs: Proofs | None, situation: Situation, content: ContentDigests, seconds: float
) -> bool:
    """Say whether the proofs are about this content, and more time would add nothing to them."""
    if proofs is None or proofs.digest != digest(situation, content):
        return False
    outcomes = [proof.outcome for proof in (proofs.old_tests, proofs.new_tests) if proof]
    return "not measured" not in outcomes or seconds <= proofs.limit


def not_measured(sides: Sides, reason: str) -> Proofs:
    """Return what is known of a change with no test run at all."""
    unknown = Proof(outcome="not measured", detail=reason)
    proofs = Proofs(digest="", at="")
    if sides.touched_tests:
        proofs.old_tests = unknown
    if sides.changes_code:
        proofs.new_tests = new_tests.without_running(sides, None) or unknown
    return proofs


class Prover(NamedTuple):
    sides: Sides
    baseline: Baseline
    script: Script
    """Builds and tests a checkout."""
    junit: Sequence[str]
    suite: Observation | None
    """What the change's own tests gave, if the runner says."""
    base_cases: Sequence[Case] | None
    """What the base's gave on the base, if that happens to be known."""
    logs: Path
    seconds: float
    starting: Callable[[str], None]

    def prove(self, digest: str, *, fix_must_be_proven: bool) -> Proofs:
        """With `fix_must_be_proven` the new tests are tried for a check, however long it takes."""
        started = time.monotonic()
        proofs = Proofs(digest=digest, at=timestamp(), limit=self.seconds)
        has_time = process.countdown(self.seconds)
        is_limited = True

        def tick() -> None:
            if is_limited and not has_time():
                raise NotMeasured(f"porch.evidence.seconds is {self.seconds:g}")

        with closing(Scratch(self.baseline, self.script, self.junit, tick)) as scratch:
            # The old tests come first, so that nothing of the change's has run here yet.
            old = self._old_tests(scratch, tick)
            is_limited = not fix_must_be_proven
            if self.sides.changes_code or fix_must_be_proven:
                proofs.new_tests = self._new_tests(scratch, tick)
        if self.suite:
            proofs.coverage = coverage.of_change(self.sides, self.suite.lines)
        self._compare_lists(proofs, old)
        proofs.seconds = round(time.monotonic() - started, 1)
        return proofs

    @property
    def _cases(self) -> Sequence[Case]:
        if self.suite is None:
            return ()
        return self.suite.cases

    def _old_tests(self, scratch: Scratch, tick: Callable[[], None]) -> OldTests | None:
        if not self.sides.touched_tests:
            return None
        try:
            tick()
            self.starting("the old tests, on the new code")
            return old_tests.prove(self.sides, scratch, self._cases, self.logs / "old-tests.log")
        except NotMeasured as reason:
            return OldTests(Proof(outcome="not measured", detail=str(reason)))

    def _new_tests(self, scratch: Scratch, tick: Callable[[], None]) -> Proof:
        known = new_tests.without_running(self.sides, self._mended_cases())
        if known:
            return known
        try:
            tick()
            self.starting("the new tests, on the base code")
            return new_tests.prove(self.sides, scratch, self._cases, self.logs / "new-tests.log")
        except NotMeasured as reason:
            return Proof(outcome="not measured", detail=str(reason))

    def _mended_cases(self) -> list[Case]:
        """Return the base's results of the tests that pass now."""
        passing = {case.id for case in self._cases if case.outcome == "passed"}
        return [case for case in self.base_cases or () if case.id in passing]

    def _compare_lists(self, proofs: Proofs, old: OldTests | None) -> None:
        before, after = self._comparable_cases(old)
        comparison = lists.compare(before, after)
        is_known = self.base_cases is not None or old is None or bool(old.cases)
        if self._cases and is_known and all(case.file or before for case in self._cases):
            proofs.added = comparison.added
        seen = {case.file for case in before}
        guessed = lists.Comparison(0, [], [], [])
        if "" not in seen:
            guessed = lists.from_the_diff(self.sides, seen)
        gone = comparison.gone
        if len(gone) <= comparison.added and lists.only_names_are_edited(self.sides):
            proofs.added = proofs.added and proofs.added - len(gone)
            gone = []
        proofs.gone = Listed.of(gone + guessed.gone)
        proofs.skipped = Listed.of(comparison.skipped + comparison.born_skipped + guessed.skipped)
        proofs.old_tests = _unless_untried(old, comparison.gone + comparison.skipped)

    def _comparable_cases(self, old: OldTests | None) -> tuple[Sequence[Case], Sequence[Case]]:
        """Return the base's tests and the change's, of all files for which both are known."""
        if self.base_cases is not None:
            return self.base_cases, self._cases
        before = old.cases if old else ()
        if old and before and old.files is None:
            return before, self._cases
        files = {*self.sides.with_role("tests"), *(case.file for case in before)}
        return before, [case for case in self._cases if case.file in files]


def _unless_untried(old: OldTests | None, lost: Sequence[str]) -> Proof | None:
    """Return the old tests' proof. It is no pass unless it has run each test that is `lost`.

    So a way of dropping tests that porch does not know for one cannot hide a failure.
    """
    if old and old.proof.outcome != "passed":
        return old.proof
    tried = set()
    if old:
        tried = {case.id for case in old.cases if case.outcome != "skipped"}
    untried = Listed.of([test for test in lost if test not in tried])
    if untried.count:
        detail = f"these no longer run, even with the base's tests put back: {untried}"
        return Proof(outcome="not measured", detail=detail)
    return old.proof if old else None
