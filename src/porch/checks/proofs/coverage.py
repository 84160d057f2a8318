"""Which of the changed lines no test ran."""

from collections.abc import Mapping

from porch.checks.proofs.sides import Sides
from porch.status.proofs import Coverage

MAX_FILES = 200


def lines_to_watch(sides: Sides) -> dict[str, set[int]]:
    lines = {}
    for path in sides.with_role("code", "doubtful"):
        if sides.edits[path].added:
            lines[path] = set(sides.edits[path].added)
    return lines


def of_change(sides: Sides, measured: Mapping[str, Mapping[int, bool]]) -> Coverage | None:
    """Return None if no changed file was measured."""
    changed = lines_to_watch(sides)
    if not changed.keys() & measured.keys():
        return None
    coverage = Coverage(unmeasured=len(changed.keys() - measured.keys()))
    for path in sorted(changed.keys() & measured.keys()):
        with_code = sorted(changed[path] & measured[path].keys())
        unrun = [line for line in with_code if not measured[path][line]]
        coverage.lines += len(with_code)
        coverage.missed += len(unrun)
        if unrun and len(coverage.unrun) < MAX_FILES:
            coverage.unrun[path] = _as_ranges(unrun)
    return coverage


def _as_ranges(lines: list[int]) -> str:
    ranges: list[list[int]] = []
    for line in lines:
        if ranges and ranges[-1][-1] == line - 1:
            ranges[-1][1:] = [line]
        else:
            ranges.append([line])
    return ", ".join("-".join(map(str, ends)) for ends in ranges)
