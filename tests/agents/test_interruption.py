"""A turn that is interrupted, stopped or orphaned."""

import pytest

from porch.actions import steer
from porch.actions.caller import Caller
from tests.support.bench import HANG, alive, until


@pytest.mark.parametrize("number", [2, 15])
def test_an_interrupt_ends_the_agent_and_the_same_command_goes_on(bench, number):
    bench.script("plan", HANG)
    run = bench.spawn("run", "Answer 42")
    until((bench.agent / "pid").exists)

    run.send_signal(number)

    assert run.wait() == 130
    assert not alive((bench.agent / "pid").read_text())
    assert bench.porch("log").out.endswith("The run was interrupted.\n")
    bench.script("plan")
    bench.porch("run", "Answer 42")
    assert [project["state"] for project in bench.porch("list", "--json").json()] == ["waiting"]


def test_an_orphaned_agent_is_ended_before_another_starts(bench):
    bench.script("plan", HANG)
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "pid").exists)
    run.kill()
    run.wait()
    orphan = (bench.agent / "pid").read_text().strip()
    assert alive(orphan)

    bench.script("plan", f"grep -qs 'State:.[RS]' /proc/{orphan}/status || write plan.md")
    bench.run()

    assert (alive(orphan), bench.turns()) == (False, ["plan"])


def test_an_orphan_whose_environment_does_not_show_its_mark_is_ended_too(bench):
    hidden = 'exec env -i PATH=$PATH sh -c \'echo $$ > "$0"; sleep 600; :\' "$HOME/pid"'
    bench.checks(tests={"command": f'test -e "$HOME/pid" || {hidden}'})
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    pid = until(lambda: (bench.home / "pid").exists() and (bench.home / "pid").read_text())
    marks = ".git/porch/**/PORCH_TREE_*"
    until(lambda: any(mark.stat().st_size for mark in bench.root.glob(marks)))
    run.kill()
    run.wait()
    assert alive(pid)

    bench.run()

    assert not alive(pid)


def test_a_turn_that_ends_while_porch_is_dead_is_not_repeated(bench):
    bench.script(
        "plan", 'touch "$here/began"; until test -e "$here/go"; do sleep 0.02; done; write plan.md'
    )
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "began").exists)
    run.kill()
    run.wait()
    (bench.agent / "go").touch()
    until(lambda: list(bench.root.glob(".git/porch/projects/1/turn/exit")))

    bench.run()

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan"])


def test_a_detached_run_can_be_followed_and_stopped(bench):
    bench.porch("run", 1, "--task", "Answer 42", "-p", "air", "--detach")
    try:
        follower = bench.spawn("log", 1, "-f")
        until(lambda: bench.status()["state"] == "waiting")
        bench.approve()
        assert follower.wait(60) == 0
    finally:
        bench.porch("stop", 1)

    assert "tests passed" in follower.stdout.read()
    assert bench.where() == ("verified", "finished")


def test_what_an_attached_agent_leaves_running_is_ended(bench):
    bench.start_project()
    bench.script("plan", 'sleep 600 > /dev/null 2>&1 & echo $! > "$here/pid"')

    bench.act(steer.attach, "1", caller=Caller("person", "terminal"))

    assert not alive((bench.agent / "pid").read_text())
