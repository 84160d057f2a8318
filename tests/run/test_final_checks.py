"""A project ends only when its checks hold on the final content."""

import pytest

from porch.errors import Refused
from tests.support.bench import FIX


def test_real_change_must_hold_on_the_final_code(bench):
    bench.script(
        "pr", "write review.md; git checkout -q main -- answer.sh; git rm -qf tests/test_answer.sh"
    )
    bench.start_project("air", ends="blocked")
    assert bench.where() == ("pr", "blocked")
    assert "real_change" in bench.prompt("pr", 2)


def test_an_empty_plan_phase_fails_after_an_early_rollback(bench):
    bench.script("implement", FIX, "echo Nothing to do.")
    bench.reach("plan-approval", "spir")
    bench.roll_back("specify")
    bench.go_on("plan-approval")
    bench.approve_gate()
    bench.run(ends="blocked")
    assert bench.where() == ("implement", "blocked")


def test_a_check_added_to_a_passed_phase_runs_before_the_end(bench):
    bench.reach("dev-approval")
    bench.checks(lint_plan={"command": "false", "phase": "plan"})
    with pytest.raises(Refused):
        bench.approve_gate()
    assert "lint_plan failed" in bench.told("bad")
