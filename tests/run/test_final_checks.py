"""A project ends only when its checks hold on the final content."""

from tests.support.bench import FIX


def test_real_change_must_hold_on_the_final_code(bench):
    bench.script(
        "pr", "write review.md; git checkout -q main -- answer.sh; git rm -qf tests/test_answer.sh"
    )
    bench.start("air", status=None)
    assert bench.where() == ("pr", "blocked")
    assert "real_change" in bench.prompt("pr", 2)


def test_an_empty_plan_phase_fails_after_an_early_rollback(bench):
    bench.script("implement", FIX, "echo Nothing to do.")
    bench.reach("plan-approval", "spir")
    bench.porch("rollback", 1, "specify")
    bench.go_on("plan-approval")
    bench.approve()
    bench.porch("run", 1, status=None)
    assert bench.where() == ("implement", "blocked")


def test_a_check_added_to_a_passed_phase_runs_before_the_end(bench):
    bench.reach("dev-approval")
    bench.checks(lint_plan={"command": "false", "phase": "plan"})
    assert "lint_plan failed" in bench.approve(status=1).out
