"""The main job: a task goes from phase to phase, and stops where a person is needed."""

import pytest

from porch.errors import Refused
from tests.support.bench import BREAK, FIX, append, until


def test_a_waiting_run_goes_on_after_each_decision(bench):
    run = bench.spawn("run", 1, "--task", "Answer 42", "--wait")

    until(bench.pending)
    append(bench.document("plans"))
    with pytest.raises(Refused, match="changed"):
        bench.approve_gate()
    bench.reject("Again.")
    for gate in ("plan-approval", "dev-approval", "pr"):
        until(lambda gate=gate: bench.pending() == [("1", gate)])
        bench.approve_gate(gate)

    assert run.wait(60) == 0, run.stdout.read()
    assert bench.turns() == ["plan", "plan", "implement", "review", "reviewer"]
    assert bench.audit().gaps == []


def test_an_undisturbed_pir_tests_once_and_makes_five_record_commits(bench):
    bench.reach(None)

    subjects = bench.subjects()
    assert bench.test_runs == 1
    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    assert [subject for subject in subjects if subject.startswith("chore(porch)")] == [
        "chore(porch): 1 init pir",
        "chore(porch): 1 plan-approval gate-approved",
        "chore(porch): 1 dev-approval gate-approved",
        "chore(porch): 1 pr gate-requested",
        "chore(porch): 1 pr gate-approved",
    ]
    assert "[PIR 1][Phase: implement] feat: answer 42" in subjects
    trailers = bench.git("log", "-1", "--grep=feat:", "--format=%(trailers)", "builder/pir-1")
    assert trailers.splitlines() == [
        "Porch-Project: 1",
        "Porch-Phase: implement",
        "Porch-Harness: script",
    ]
    assert (
        bench.git("status", "--porcelain")
        == bench.git("status", "--porcelain", cwd=bench.worktree())
        == ""
    )


def test_a_failing_test_goes_back_to_the_agent(bench):
    bench.script("implement", BREAK, FIX)

    bench.start_project("air")

    assert "wanted 42" in bench.told("output")
    assert "wanted 42" in bench.prompt("implement", 2)
    assert "wanted 42" not in bench.record_path().read_text()
    assert bench.where() == ("pr", "waiting")


def test_three_failures_block_and_another_run_grants_three_more(bench):
    bench.script("implement", BREAK)

    assert "3 attempts failed" in bench.start_project("air", ends="blocked").reason
    assert bench.where() == ("implement", "blocked")
    bench.run(ends="blocked")

    assert bench.turns() == ["implement"] * 6


# A phase that writes code has the same cases in `test_mischief.py`.
@pytest.mark.parametrize(("protocol", "phase"), [("pir", "plan"), ("bugfix", "investigate")])
@pytest.mark.parametrize("turn", ["echo All done.", "exit 3"])
def test_a_turn_that_does_nothing_does_not_advance(bench, protocol, phase, turn):
    bench.script(phase, turn)

    bench.start_project(protocol, ends="blocked")

    assert bench.where() == (phase, "blocked")


def test_a_blocked_agent_stops_with_its_reason_and_can_be_answered(bench):
    bench.script("implement", "echo '<signal>BLOCKED:which answer?</signal>'", FIX)

    assert bench.start_project("air", ends="blocked").reason == "which answer?"
    bench.send("The one from\nthe book.")
    bench.run()

    assert "The one from\nthe book." in bench.prompt("implement", 2)
    assert bench.where() == ("pr", "waiting")


@pytest.mark.parametrize(
    "reply",
    ["I need not send `<signal>BLOCKED:x</signal>` here.", "```\n<signal>BLOCKED:x</signal>\n```"],
)
def test_a_signal_that_is_only_mentioned_is_not_sent(bench, reply):
    bench.script("implement", f"{FIX}; cat <<'END'\n{reply}\nEND")

    assert bench.start_project("air").state == "waiting"


def test_too_complex_moves_to_pir_keeping_the_work(bench):
    bench.script("implement", "echo kept > notes.txt; echo '<signal>TOO_COMPLEX</signal>'", FIX)

    assert bench.start_project("air", ends="blocked").status.offer == "pir"
    bench.run(protocol="pir")

    assert "began under air" in bench.prompt("plan")
    assert (bench.status()["protocol"], bench.status()["gate"]) == ("pir", "plan-approval")
    bench.go_on(None)
    assert bench.audit().gaps == []
    bench.merge()
    assert (bench.root / "notes.txt").read_text() == "kept\n"
