"""Commands that run at the same time lose nothing."""

import pytest

from porch.actions import hand_in, steer
from porch.errors import Refused
from tests.support.bench import HANG, alive, until


@pytest.mark.slow
def test_twenty_commands_at_once_lose_no_update(bench):
    bench.init("air")

    children = [
        bench.spawn("done", 1, "--pr", number, "--branch", f"b{number}") for number in range(1, 21)
    ]

    assert [child.wait() for child in children] == [0] * 20
    numbers = [pull["pr_number"] for pull in bench.record()["pr_history"]]
    assert sorted(numbers) == list(range(1, 21))
    assert bench.git("status", "--porcelain") == ""


def test_commands_during_a_slow_check_neither_wait_nor_get_lost(bench):
    bench.checks(
        tests={"command": "touch $HOME/began; until test -e $HOME/go; do sleep 0.02; done"}
    )
    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    done = bench.spawn("done", 1)
    until((bench.home / "began").exists)

    assert bench.where() == ("implement", "ready")
    bench.act(hand_in.record_pull_request, "1", 7, "b")
    (bench.home / "go").touch()

    assert done.wait() == 0
    assert (bench.record()["phase"], bench.record()["pr_history"][0]["pr_number"]) == ("pr", 7)


def test_a_second_run_names_the_first_and_stop_ends_it(bench):
    bench.script("plan", HANG)
    first = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "pid").exists)

    with pytest.raises(Refused, match=f"process {first.pid}"):
        bench.run()
    assert bench.where() == ("plan", "running")
    with pytest.raises(Refused, match=f"process {first.pid}"):
        bench.clean_up(abandon=True)
    assert bench.act(steer.stop, "1").was_running

    assert first.wait() == 1
    assert not alive((bench.agent / "pid").read_text())
    assert bench.where() == ("plan", "ready")


def test_a_rollback_during_a_turn_is_not_lost(bench):
    bench.script("implement", HANG)
    bench.start_project()
    bench.approve_gate()
    run = bench.spawn("run", 1)
    until((bench.agent / "pid").exists)

    bench.roll_back("plan")

    assert run.wait(60) == 0
    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan", "plan"])


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_message_sent_during_a_turn_is_heard_before_the_gate(bench, interrupt):
    bench.script(
        "plan", 'touch "$here/began"; until test -e "$here/go"; do sleep 0.02; done; write plan.md'
    )
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "began").exists)
    bench.script("plan", "write plan.md")

    bench.send("Mind the gap.", interrupt=interrupt)
    if not interrupt:
        (bench.agent / "go").touch()

    assert run.wait(60) == 0
    assert "Mind the gap." in bench.prompt("plan", 1 if interrupt else 2)
    assert "undone" not in bench.warnings()
