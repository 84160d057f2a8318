"""The change's tests on the base's code. If they fail there, they notice the change."""

from collections.abc import Sequence
from pathlib import Path

from porch.checks.proofs import names
from porch.checks.proofs.scratch import NotMeasured, Run, Scratch
from porch.checks.proofs.sides import Sides
from porch.runners.base import Case
from porch.status.proofs import Listed, Proof

NO_TEST = "no test was added or changed"
FAILS_ANYWAY = "the tests already fail on the base, without the new ones"


def without_running(sides: Sides, base: Sequence[Case] | None) -> Proof | None:
    """Return the proof for a change that brings no test. `base` is what the base's tests gave."""
    if _written(sides):
        return None
    if any(names.defines_test(line) for line in _added_code(sides)):
        reason = "the new tests are inside source files, so they cannot run without the change"
        return Proof(outcome="not measured", detail=reason)
    mended = [case for case in base or () if case.outcome in ("failed", "not loaded")]
    if mended:
        return _noticed(mended)
    return Proof(outcome="passed", detail=NO_TEST)


def prove(sides: Sides, scratch: Scratch, suite: Sequence[Case], log: Path) -> Proof:
    """`suite` is what the same tests gave with the whole change, if the runner says."""
    proof = _try(sides.old_code_with_new_tests(), sides, scratch, suite, log)
    if proof.outcome == "passed" and sides.with_role("doubtful") and sides.with_role("code"):
        # A file that was taken for code may be what makes the new tests run.
        tree = sides.old_code_with_new_tests(doubtful_is_code=False)
        return _try(tree, sides, scratch, suite, log)
    return proof


def _try(tree: str, sides: Sides, scratch: Scratch, suite: Sequence[Case], log: Path) -> Proof:
    passing = {case.id for case in suite if case.outcome == "passed"}
    files = {case.file for case in suite}
    only = [path for path in sides.with_role("tests") if path in files]
    if only:
        run = scratch.run(tree, only, log)
        failing = _failing(run, passing)
        if failing:
            return _noticed(failing)
        others = [path for path in _written(sides) if path not in only]
        if run.cases and run.is_whole and not others:
            return Proof(outcome="passed")

    run = scratch.run(tree, None, log)
    failing = _failing(run, passing)
    if failing:
        return _noticed(failing)
    if run.result.status == 0:
        return Proof(outcome="passed")
    return _by_exit_status(scratch, run)


def _written(sides: Sides) -> list[str]:
    return [path for path in sides.changed_tests if sides.kind(path) != "D"]


def _added_code(sides: Sides) -> list[str]:
    lines: list[str] = []
    for path in sides.with_role("code"):
        lines += sides.edits[path].added.values()
    return lines


def _failing(run: Run, passing: set[str]) -> list[Case]:
    """Return the tests that fail here, and pass with the change."""
    return [case for case in run.failing if case.id in passing or not case.name]


def _noticed(failing: list[Case]) -> Proof:
    asserting = [case.id for case in failing if case.outcome == "failed"]
    if asserting:
        return Proof(outcome="failed", failed=Listed.of(asserting))
    return Proof(outcome="not loaded", failed=Listed.of([case.id for case in failing]))


def _by_exit_status(scratch: Scratch, run: Run) -> Proof:
    """With no word of single tests, a failure shows something only if the base alone passes."""
    baseline = scratch.baseline
    if not baseline.passes(scratch.script, lambda: scratch.shell_in(baseline.commit)):
        raise NotMeasured(FAILS_ANYWAY)
    if run.result.status is None:
        return Proof(outcome="failed", detail="they hang")
    if run.has_not_loaded:
        return Proof(outcome="not loaded")
    return Proof(outcome="failed")
