"""A rejection sends the work back, and the gate is asked again."""

import pytest

from porch.actions.hand_in import ask_gate
from porch.errors import Refused
from tests.support.bench import BREAK, FIX, until


def test_a_rework_that_breaks_a_test_is_not_asked_about(bench):
    bench.script("implement", FIX, BREAK)
    bench.reach("dev-approval")

    bench.reject("Again.")
    bench.run(ends="blocked")

    assert bench.pending() == []
    [tests] = [check for check in bench.show().checks if check.name == "tests"]
    assert tests.result is None or tests.result.outcome == "failed"
    with pytest.raises(Refused, match="dev-approval"):
        bench.approve_gate("dev-approval")


def test_a_rejection_that_is_ignored_is_a_failure(bench):
    bench.script("plan", "write plan.md")
    bench.start_project()

    bench.reject("Again.")

    assert "nothing changed" in bench.run(ends="blocked").reason
    assert bench.act(ask_gate, "1").state == "waiting"
    bench.approve_gate()


def test_reject_rework_kill_and_run_again_still_waits(bench):
    bench.start_project()
    bench.reject("Again.")
    run = bench.spawn("run", 1, "--wait")
    until(lambda: bench.status()["state"] == "waiting")
    run.kill()
    run.wait()

    bench.run()

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan", "plan"])


def test_a_rejected_plan_is_reworked_and_the_difference_is_shown(bench):
    bench.start_project()

    bench.reject("Mention the towel.")
    bench.run()

    assert "Mention the towel." in bench.prompt("plan", 2)
    assert bench.where() == ("plan", "waiting")
    [difference] = bench.show().differences
    assert difference.since == "plan-approval was rejected"
    assert "-Turn 1.\n+Turn 2." in difference.diff
