"""A rejection sends the work back, and the gate is asked again."""

from tests.support.bench import BREAK, FIX, until


def test_a_rework_that_breaks_a_test_is_not_asked_about(bench):
    bench.script("implement", FIX, BREAK)
    bench.reach("dev-approval")

    bench.porch("reject", 1, "-m", "Again.")
    bench.porch("run", 1, status=1)

    assert bench.porch("pending", "--json").json() == []
    assert "tests: passed" not in bench.porch("show", 1).out
    bench.approve("dev-approval", status=1)


def test_a_rejection_that_is_ignored_is_a_failure(bench):
    bench.script("plan", "write plan.md")
    bench.start()

    bench.porch("reject", 1, "-m", "Again.")

    assert "porch gate 1" in bench.porch("run", 1, status=1).err.partition("nothing changed")[2]
    bench.porch("gate", 1)
    bench.approve()


def test_reject_rework_kill_and_run_again_still_waits(bench):
    bench.start()
    bench.porch("reject", 1, "-m", "Again.")
    run = bench.spawn("run", 1, "--wait")
    until(lambda: bench.status()["state"] == "waiting")
    run.kill()
    run.wait()

    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan", "plan"])


def test_a_rejected_plan_is_reworked_and_the_difference_is_shown(bench):
    bench.start()

    bench.porch("reject", 1, "-m", "Mention the towel.")
    bench.porch("run", 1)

    assert "Mention the towel." in bench.prompt("plan", 2)
    assert bench.where() == ("plan", "waiting")
    shown = bench.porch("show", 1).out
    assert "Changed since plan-approval was rejected" in shown
    assert "-Turn 1.\n+Turn 2." in shown
