"""What each command prints, and its exit status. What it does is tested through its action."""

import pytest

from tests.support import points
from tests.support.bench import FLAG

# The point that the project is at, the command, its exit status, and parts of what it prints.
TABLE = [
    (points.not_yet_run, "status 1", 0, ["AIR 1: Answer 42\nready\n", "porch run 1"]),
    (points.not_yet_run, "stop 1", 0, ["Project 1 is not running."]),
    (points.not_yet_run, "pending", 0, ["No gate is waiting."]),
    (points.not_yet_run, "check 1", 1, ["real_change failed"]),
    (points.not_yet_run, "done 1", 1, ["The check real_change failed"]),
    (points.not_yet_run, "attach 1", 1, ["needs a terminal", "porch send 1 TEXT"]),
    (points.not_yet_run, "dev 1", 1, ["There is no dev command.", "devCommand"]),
    (points.blocked, "status 1", 0, ["blocked: which answer?"]),
    (points.blocked, "send 1 Hello", 0, ["Kept for the builder. To go on: porch run 1"]),
    (points.at_the_gate, "run 1", 0, ["Project 1 is waiting at pr", "porch approve 1"]),
    (points.at_the_gate, "status 1", 0, ["waiting: pr waits", "cost unknown", "porch show 1"]),
    (points.at_the_gate, "list", 0, ["1   air       pr     waiting  Answer 42"]),
    (points.at_the_gate, "pending", 0, ["ID  RISK  GATE  WAITING", "\n1   low   pr "]),
    (points.at_the_gate, "show 1", 0, ["(pr is waiting)", "✓ tests: passed", "script approved"]),
    (points.at_the_gate, "log 1", 0, ["tests passed"]),
    (points.at_the_gate, "check 1", 0, ["tests passed"]),
    (points.at_the_gate, "audit 1", 1, ["GAP: ", "The record of 1 does not hold."]),
    (points.at_the_gate, "audit 1 --partial", 0, ["The record of 1 holds."]),
    (points.at_the_gate, "approve 1", 1, ["this is not a terminal", FLAG]),
    (points.at_the_gate, f"approve 1 {FLAG}", 0, ["Approved pr.", "To merge it: porch merge 1"]),
    (points.at_the_gate, "reject 1 -m No", 0, ["Rejected pr. To have it reworked: porch run 1"]),
    (points.at_the_gate, "rollback 1 implement", 0, ["is back in implement.", "porch run 1"]),
    (points.at_the_gate, "send 1 Hello", 0, ["next turn. pr still waits"]),
    (points.at_the_gate, "pr 1", 0, ["The pull request is the branch builder/air-1."]),
    (points.at_the_gate, "pr 1 --print", 0, ["[AIR 1] Answer 42\n\n", "## Test plan"]),
    (points.at_the_gate, "merge 1", 1, ["cannot be merged: pr is not approved."]),
    (points.at_the_gate, "cleanup 1", 1, ["not in main", "--abandon"]),
    (points.at_the_gate, "cleanup 1 --abandon", 0, ["The work is kept on builder/air-1."]),
    (points.at_the_gate, "protocol refresh 1", 0, ["Project 1 now follows the current air."]),
    (points.rejected, "gate 1", 0, ["pr is waiting for a person. Stop here."]),
    (points.abandoned, "run 1", 1, ["was abandoned. Its work is on builder/air-1."]),
    (points.approved, "run 1", 0, ["To merge it: porch merge 1"]),
    (points.approved, "list", 0, ["to merge"]),
    (points.approved, f"approve 1 {FLAG}", 0, ["pr is already approved."]),
    (points.approved, "merge 1", 0, ["Merged builder/air-1 into main.", "porch cleanup 1"]),
    (points.merged_by_porch, "merge 1", 0, ["Project 1 is already merged into main."]),
    (points.merged_by_porch, "audit 1", 0, ["pr: bound", "The record of 1 holds."]),
    (points.merged_by_porch, "cleanup 1", 0, ["builder/air-1 is merged and deleted."]),
    (points.cleaned_up, "run 1", 0, ["Project 1 is finished, and its work is in main."]),
    (points.cleaned_up, "cleanup 1", 0, ["Project 1 has no worktree."]),
    (points.approved_with_a_verification_ahead, "merge 1", 0, ["porch approve 1 verify-approval"]),
    (points.verifying, "verify 1 --skip No", 0, ["Verification is skipped. A person still"]),
    (points.planner_started, "init own 1 x", 0, ["Project 1 already exists, in its work phase"]),
    (points.planner_started, "init air 2 y", 0, ["Project 2 is created", "porch next 2"]),
    (points.planner_started, "next 1", 0, ['"status": "tasks"', '"phase": "work"']),
    (points.planner_started, "done 1", 0, ["pr is waiting for a person. Stop here."]),
    (points.planner_started, "done 1 --pr 5", 2, ["--pr goes with --branch"]),
    (points.planner_at_the_gate, "reject 1 -m No", 0, ["To have it reworked: porch next 1"]),
    (points.finished_in_place, "done 1", 0, ["Project 1 is finished."]),
]
# These need no project.
WITHOUT_PROJECT = [
    ("list", 0, ["There is no project here yet."]),
    ("doctor", 0, ["✓ identity", "Ready to run."]),
    ("adopt", 0, ["Installed "]),
    ("protocol list", 0, ["pir         plan [plan-approval] → implement [dev-approval]"]),
    ("protocol show air", 0, ["name: air"]),
    ("protocol check air", 0, ["There is no dead end.", "✓ pr lies on every path"]),
    ("protocol graph air", 0, ["phase0 --> phase1"]),
    ("protocol schema", 0, ['"phases"']),
]


def assert_prints(bench, command, status, parts):
    ran = bench.porch(*command.split(), status=status)

    for part in parts:
        assert part in ran.text
    if status == 0:
        assert all(part in ran.out for part in parts)


@pytest.mark.parametrize(
    ("point", "command", "status", "parts"),
    TABLE,
    ids=[f"{point.__name__}: {command}" for point, command, _, _ in TABLE],
)
def test_a_command_says_what_came_of_it(bench, point, command, status, parts):
    bench.prepare(point)

    assert_prints(bench, command, status, parts)


@pytest.mark.parametrize(("command", "status", "parts"), WITHOUT_PROJECT)
def test_a_command_that_needs_no_project_says_what_came_of_it(bench, command, status, parts):
    assert_prints(bench, command, status, parts)
