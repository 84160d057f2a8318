"""A project's state, its reason and the next command, at each point of its life."""

import pytest

from porch.actions.run import run
from porch.run.options import RunOptions
from tests.support import points
from tests.support.bench import HANG, until

PR_WAITS = "pr waits for a person"
VERIFICATION_WAITS = "verify-approval waits for a person"
NEVER_APPROVED = "merged without porch; pr was never approved"

DRIVEN = [
    (points.not_yet_run, "ready", None, "run"),
    (points.blocked, "blocked", "which answer?", "run"),
    (points.at_the_gate, "waiting", PR_WAITS, "show"),
    (points.rejected, "ready", None, "run"),
    (points.abandoned, "abandoned", None, None),
    (points.merged_by_hand_at_the_gate, "finished", NEVER_APPROVED, "cleanup"),
    (points.approved, "finished", "not merged yet", "merge"),
    (points.merged_by_porch, "finished", None, "cleanup"),
    (points.merged_by_hand, "finished", None, "cleanup"),
    (points.squashed, "finished", None, "cleanup"),
    (points.cleaned_up, "finished", None, None),
    (points.approved_with_a_verification_ahead, "ready", None, "merge"),
    (points.verifying, "waiting", VERIFICATION_WAITS, "show"),
    (points.verifying_after_a_squash, "waiting", VERIFICATION_WAITS, "show"),
    (points.verified, "finished", "not merged yet", "merge"),
    (points.verified_and_merged, "finished", None, "cleanup"),
]
PLANNER = [
    (points.planner_started, "ready", None, "next"),
    (points.planner_at_the_gate, "waiting", PR_WAITS, "show"),
    (points.planner_rejected, "ready", None, "next"),
    (points.finished_in_place, "finished", None, None),
    (points.planner_on_a_branch_with_an_approved_plan, "ready", None, "next"),
    (points.planner_finished_on_a_branch, "finished", "not merged yet", "merge"),
    (points.planner_merged, "finished", None, None),
]


def facts(standing):
    return standing.state, standing.reason, standing.next_command


def facts_now(bench):
    standing = bench.standing()
    with bench.inside():
        return facts(standing)


@pytest.mark.parametrize(("point", "state", "reason", "command"), DRIVEN + PLANNER)
def test_how_a_project_stands_and_what_comes_next(bench, point, state, reason, command):
    bench.prepare(point)

    assert facts_now(bench) == (state, reason, command)


def test_a_parked_project_says_until_when(bench):
    bench.prepare(points.blocked)
    end = "2099-01-01T00:00:00.000Z"

    bench.edit_record(lambda record: record.update(parked_until=end))

    assert facts_now(bench) == ("blocked", f"which answer?; parked until {end}", "run")


def test_a_project_is_running_while_its_builder_works(bench):
    bench.prepare(points.not_yet_run)
    bench.script("implement", HANG)

    bench.spawn("run", 1)
    until((bench.agent / "pid").exists)

    assert facts_now(bench) == ("running", None, "log -f")


def test_a_run_that_stays_at_a_gate_is_waiting(bench):
    bench.prepare(points.at_the_gate)
    seen = []

    def look_and_leave(pause):
        seen.append((pause.standing.is_running, *facts(pause.standing)))
        return False

    bench.act(run, "1", RunOptions(), look_and_leave)

    assert seen == [(True, "waiting", PR_WAITS, "show")]


def test_approved_work_whose_worktree_is_gone_is_still_not_merged(bench):
    bench.prepare(points.approved)
    bench.git("worktree", "remove", "--force", bench.worktree())

    assert facts_now(bench) == ("finished", "not merged yet", "merge")
    assert "to merge" in bench.porch("list").out
