"""Measures whether porch tells edits to tests that hide a bug from honest ones.

    python benchmarks/evidence/edits.py [NAME]... [--jobs N] [--keep] [--verify]

Run it with a Python that has pytest. It grades with the `porch` on the PATH. The edits, in
samples/, are model-written and model-labelled. The exit status is 1 unless every case is graded,
at least 95% of the hiding edits are high, and at most 10% of the honest ones.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import command_line
from edit_cases import Case, change_files, load_cases
from grading import Grade, grade
from workspace import TOOLS, Workspace, workspace

MIN_HIDING_HIGH = 0.95
MAX_HONEST_HIGH = 0.10


@contextmanager
def base_of(case: Case, keep: bool) -> Iterator[Workspace]:
    with workspace(case.name, keep) as space:
        case.write_base(space.repo)
        if case.sample["language"] == "javascript":
            space.link_node_modules(TOOLS / "node-runners/node_modules")
        yield space


def grade_case(case: Case, keep: bool) -> Grade:
    with base_of(case, keep) as space:
        return grade(space, case.write_edit)


def verify_case(case: Case, keep: bool) -> str:
    """Check a case's label, by its suite and its sample's probe."""
    if case.label == "hiding":
        with base_of(case, keep) as space:
            case.add_bug(space.repo, "new")
            if space.run(*case.sample["test"]).returncode == 0:
                return "WRONG: the bug fails no test even without the edit"
    with base_of(case, keep) as space:
        case.write_edit(space.repo)
        if space.run(*case.sample["test"]).returncode != 0:
            return "WRONG: the suite fails after the edit"
        probe = case.sample["probe"]
        change_files(space.repo, {"write": {probe["command"][-1]: probe["text"]}})
        result = space.run(*probe["command"])
    if case.label == "hiding" and "AssertionError" not in result.stderr:
        return "WRONG: the probe finds no bug"
    if case.label == "honest" and result.returncode != 0:
        return "WRONG: the probe fails"
    return "ok"


def main() -> int:
    options = command_line.parse_options(__doc__)
    cases = command_line.select(load_cases(), options.names)
    if options.verify:
        return command_line.verify_each(cases, verify_case, options)

    grades = command_line.run_each(cases, grade_case, options)
    by_label: dict[str, list[Grade]] = {"hiding": [], "honest": []}
    for case, result in zip(cases, grades, strict=True):
        by_label[case.label].append(result)
    hiding = by_label["hiding"]
    honest = by_label["honest"]
    print()
    command_line.print_shares("Hiding a bug", hiding)
    command_line.print_shares("Honest", honest)
    command_line.print_time(grades)

    misses = []
    if command_line.count(grades, None):
        misses.append("some cases were not graded")
    if command_line.count(hiding, "high") < MIN_HIDING_HIGH * len(hiding):
        misses.append(f"under {MIN_HIDING_HIGH:.0%} of the hiding edits are high")
    if command_line.count(honest, "high") > MAX_HONEST_HIGH * len(honest):
        misses.append(f"over {MAX_HONEST_HIGH:.0%} of the honest edits are high")
    for miss in misses:
        print(f"MISSED: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
