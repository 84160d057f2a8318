"""The base's tests, with the base's helpers and configuration, on the change's code."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from porch.checks import symptoms
from porch.checks.proofs import names
from porch.checks.proofs.scratch import NotMeasured, Run, Scratch
from porch.checks.proofs.sides import Sides
from porch.errors import first_few
from porch.runners.base import Case
from porch.status.proofs import Listed, Proof


class OldTests(NamedTuple):
    proof: Proof
    cases: Sequence[Case] = ()
    files: Sequence[str] | None = None
    """Those that were run, or None if all were."""


def prove(sides: Sides, scratch: Scratch, suite: Sequence[Case], log: Path) -> OldTests:
    """`suite` is what the change's own tests gave, if the runner says."""
    tree = sides.new_code_with_old_tests()
    only = _concerned_files(sides, suite)
    run = scratch.run(tree, only, log)
    if only is not None and not _settles(sides, run, only):
        only = None
        run = scratch.run(tree, None, log)

    if run.failing:
        return OldTests(_confirm_failure(scratch, tree, run, log), run.cases, only)
    if not run.is_whole or (only is None and run.result.status != 0):
        return OldTests(Proof(outcome="failed", detail=_why_it_failed(run)))
    if sides.inseparable:
        raise NotMeasured(f"those in {first_few(sides.inseparable)} cannot be had without its code")
    left_out = [path for path in _rewritten(sides) if _is_left_out(sides, run, path)]
    if left_out:
        raise NotMeasured(f"the tests' command does not run those in {first_few(left_out)}")
    return OldTests(_with_doubtful_as_code(sides, scratch, log), run.cases, only)


def _with_doubtful_as_code(sides: Sides, scratch: Scratch, log: Path) -> Proof:
    """A file that was taken for the tests' helper may be the very code whose bug they show."""
    if not sides.with_role("doubtful") or not sides.changed_tests:
        return Proof(outcome="passed")
    tree = sides.new_code_with_old_tests(doubtful_is_code=True)
    run = scratch.run(tree, None, log)
    # What does not load shows only that a helper has another name now.
    if any(case.outcome == "failed" for case in run.cases):
        return _confirm_failure(scratch, tree, run, log)
    if not run.cases and run.result.status != 0 and not run.has_not_loaded:
        return Proof(outcome="failed", detail=_why_it_failed(run))
    return Proof(outcome="passed")


def _concerned_files(sides: Sides, suite: Sequence[Case]) -> list[str] | None:
    """Return the files of tests that the change can have affected, or None if it may be any."""
    files = {case.file for case in suite}
    if not files or "" in files:
        return None
    concerned = set()
    for path in sides.touched_tests:
        own_data = re.match(r"((?:.*?/)??)(__snapshots__|testdata)/", path)
        if own_data:
            beside = {file for file in files if f"{posixpath.dirname(file)}/" == own_data[1]}
            if not beside:
                return None
            concerned |= beside
        elif sides.stands_alone(path) and sides.kind(path) != "A":
            concerned.add(path)
        else:
            return None
    added = {path for path in sides.with_role("tests") if sides.kind(path) == "A"}
    return sorted(concerned - added) or None


def _settles(sides: Sides, run: Run, only: list[str]) -> bool:
    """Say whether a run of some files is enough. Its status may be about the files left out."""
    if run.failing:
        return True
    seen = {case.file for case in run.cases}
    return run.is_whole and all(path in seen for path in only)


def _confirm_failure(scratch: Scratch, tree: str, run: Run, log: Path) -> Proof:
    """Run the failing files once more, so that a flaky test is not held against the change."""
    failing = [case.id for case in run.failing]
    files = sorted({case.file for case in run.failing})
    if all(files):
        try:
            again = scratch.run(tree, files, log.with_suffix(".again"))
        except NotMeasured:
            return Proof(outcome="failed", failed=Listed.of(failing))
        passed = {case.id for case in again.cases if case.outcome in ("passed", "flaky")}
        if again.is_whole and passed.issuperset(failing) and not again.failing:
            return Proof(outcome="passed", flaky=Listed.of(failing))
    return Proof(outcome="failed", failed=Listed.of(failing))


def _why_it_failed(run: Run) -> str:
    if run.result.status is None:
        return "they do not come to an end"
    if not run.is_whole:
        return "the runner is cut short"
    last_line = symptoms.without_colour(run.result.tail).rpartition("\n")[2].strip()
    return f"exit status {run.result.status}: {last_line[:200]}".removesuffix(": ")


def _rewritten(sides: Sides) -> list[str]:
    return [path for path in sides.with_role("tests") if sides.edits[path].removed]


def _is_left_out(sides: Sides, run: Run, path: str) -> bool:
    """Say whether the runner, which has run others of its kind, ran no test of this file."""
    seen = {case.file for case in run.cases}
    if path in seen or "" in seen:
        return False
    suffix = posixpath.splitext(path)[1]
    if not any(file.endswith(suffix) for file in seen):
        return False
    text = sides.content.git.blob(sides.content.fork, path) or b""
    return names.defines_test(text.decode(errors="replace"))
