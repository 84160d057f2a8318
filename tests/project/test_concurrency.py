"""Commands that run at the same time lose nothing."""

import pytest

from tests.support.bench import HANG, alive, until


@pytest.mark.slow
def test_twenty_commands_at_once_lose_no_update(bench):
    bench.porch("init", "air", 1, "x")

    children = [
        bench.spawn("done", 1, "--pr", number, "--branch", f"b{number}") for number in range(1, 21)
    ]

    assert [child.wait() for child in children] == [0] * 20
    assert sorted(it["pr_number"] for it in bench.record()["pr_history"]) == list(range(1, 21))
    assert bench.git("status", "--porcelain") == ""


def test_commands_during_a_slow_check_neither_wait_nor_get_lost(bench):
    bench.checks(
        tests={"command": "touch $HOME/began; until test -e $HOME/go; do sleep 0.02; done"}
    )
    bench.porch("init", "air", 1, "x")
    bench.write("answer.sh", "echo 42\n")
    done = bench.spawn("done", 1)
    until((bench.home / "began").exists)

    assert bench.where() == ("implement", "ready")
    bench.porch("done", 1, "--pr", 7, "--branch", "b")
    (bench.home / "go").touch()

    assert done.wait() == 0
    assert (bench.record()["phase"], bench.record()["pr_history"][0]["pr_number"]) == ("pr", 7)


def test_a_second_run_names_the_first_and_stop_ends_it(bench):
    bench.script("plan", HANG)
    first = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "pid").exists)

    assert f"process {first.pid}" in bench.porch("run", 1, status=1).err
    assert bench.where() == ("plan", "running")
    bench.porch("cleanup", 1, "--abandon", status=1)
    bench.porch("stop", 1)

    assert first.wait() == 1
    assert not alive((bench.agent / "pid").read_text())
    assert bench.where() == ("plan", "ready")


def test_a_rollback_during_a_turn_is_not_lost(bench):
    bench.script("implement", HANG)
    bench.start()
    bench.approve()
    run = bench.spawn("run", 1)
    until((bench.agent / "pid").exists)

    bench.porch("rollback", 1, "plan")

    assert run.wait(60) == 0
    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan", "plan"])


@pytest.mark.parametrize("interrupt", [[], ["--interrupt"]])
def test_a_message_sent_during_a_turn_is_heard_before_the_gate(bench, interrupt):
    bench.script(
        "plan", 'touch "$here/began"; until test -e "$here/go"; do sleep 0.02; done; write plan.md'
    )
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "began").exists)
    bench.script("plan", "write plan.md")

    bench.porch("send", 1, "Mind the gap.", *interrupt)
    if not interrupt:
        (bench.agent / "go").touch()

    assert run.wait(60) == 0
    assert "Mind the gap." in bench.prompt("plan", 1 if interrupt else 2)
    assert "undone" not in bench.porch("show", 1).out
