"""Compares the base's tests with the change's: which are new, gone, or now skipped."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from porch.checks.proofs import names
from porch.checks.proofs.sides import Sides
from porch.runners.base import Case

_SKIP = r"""(?x)
    mark\.(skip|xfail) | pytest\.(skip|xfail) | @(unittest\.)?(skip|expectedFailure) | skipTest\(
    | \b(it|test|describe)\.(skip|only|todo|failing)\b | \bx(it|describe|test)\b | \bskip:\s*true
    | \#\[ignore | \bt\.Skip | @(Disabled|Ignore) | markTestSkipped | \bSkip\ *=
"""
_TITLE = r"""(?x)
    \b (def|func|fn|class) \ [Tt]est\w* | \b (it|test|describe|suite|Run) \( \s* (['"`]) .*? \3
"""


class Comparison(NamedTuple):
    added: int
    gone: list[str]
    skipped: list[str]
    born_skipped: list[str]
    """The new tests, if all of them are skipped."""


def compare(old: Sequence[Case], new: Sequence[Case]) -> Comparison:
    """A test that has moved to another file, or whose cases have other labels, is the same."""
    # Of a file that did not load, nothing is known.
    unknown = {case.file for case in old if not case.name}
    old = [case for case in old if case.file not in unknown]
    new = [case for case in new if case.file not in unknown]

    old_counts = Counter(_function(case) for case in old)
    new_counts = Counter(_function(case) for case in new if case.name)
    missing = old_counts - new_counts
    outcomes = {case.id: case.outcome for case in new}
    gone = []
    skipped = []
    for case in old:
        if case.outcome == "skipped":
            continue
        # A file that is skipped as a whole has one entry.
        if "skipped" in (outcomes.get(case.id), outcomes.get(case.file)):
            skipped.append(case.id)
        elif case.id not in outcomes and missing[_function(case)] > 0:
            missing[_function(case)] -= 1
            gone.append(case.id)
    added = new_counts - old_counts
    new_cases = [case for case in new if case.name and _function(case) not in old_counts]
    born_skipped = []
    if all(case.outcome == "skipped" for case in new_cases):
        born_skipped = [case.id for case in new_cases]
    return Comparison(added.total(), gone, skipped, born_skipped)


def only_names_are_edited(sides: Sides) -> bool:
    """Say whether each line that the tests lose is still there, perhaps with another title."""
    removed: Counter[str] = Counter()
    added: Counter[str] = Counter()
    for path in sides.changed_tests:
        removed.update(map(_untitled, sides.edits[path].removed))
        added.update(map(_untitled, _added(sides, path)))
    return bool(removed) and removed <= added


def _untitled(line: str) -> str:
    return re.sub(_TITLE, "", line.strip(), count=1)


def from_the_diff(sides: Sides, seen: Collection[str]) -> Comparison:
    """Name the files that seem to lose tests, of those that no runner has reported on."""
    unseen = [path for path in sides.with_role("tests") if path not in seen]
    added = {line.strip() for path in sides.changed_tests for line in _added(sides, path)}
    lost = {}
    skipped = []
    for path in unseen:
        removed = sides.edits[path].removed
        if sides.kind(path) == "M" and _skips(_added(sides, path)) > _skips(removed):
            skipped.append(path)
        # A line that is added elsewhere has only moved.
        lost[path] = [line for line in removed if line.strip() not in added]

    gone = []
    new_tests = sum(map(names.defines_test, added))
    for path, lines in lost.items():
        lost_tests = sum(map(names.defines_test, lines))
        if lost_tests > new_tests or (lines and not lost_tests and sides.kind(path) == "D"):
            gone.append(path)
    return Comparison(0, gone, skipped, [])


def _added(sides: Sides, path: str) -> list[str]:
    return list(sides.edits[path].added.values())


def _skips(lines: list[str]) -> int:
    return sum(1 for line in lines if re.search(_SKIP, line))


def _function(case: Case) -> str:
    """Return a test's name without the label of its case, as in `test_a[1]` or `TestA/one`."""
    if case.file.endswith(".go"):
        return case.name.partition("/")[0]
    return re.sub(r"\[.*\]$", "", case.name)
