"""No builder is paid to write code for checks that cannot run."""

import sys

import pytest

from porch.checks import trial
from tests.support.bench import NO_PROOFS

PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"


@pytest.mark.parametrize(
    ("command", "files", "reason"),
    [
        ("no-such-tool --all", {}, "cannot start: no-such-tool is not installed"),
        ("sh check.sh", {"check.sh": "no-such-tool\n"}, "no-such-tool: not found"),
        ("sh check.sh", {}, "cannot start"),
        ("make test", {"Makefile": "test:\n\tno-such-tool\n"}, "no-such-tool: No such file"),
        (f"{sys.executable} -m no_such_runner", {}, "No module named no_such_runner"),
        (PYTEST, {}, "collects no tests"),
        (f"{PYTEST} -k none", {"test_a.py": "def test_a(): pass"}, "collects no tests"),
        (PYTEST, {"test_a.py": "import no_such_package\n"}, "No module named 'no_such_package'"),
        (f"{sys.executable} -m unittest", {}, "collects no tests: Ran 0 tests"),
    ],
)
def test_a_check_that_cannot_run_stops_the_project_before_a_turn(bench, command, files, reason):
    bench.commit(files)
    bench.checks(tests={"command": command})

    assert reason in bench.start_project("air", ends="blocked").reason
    assert bench.turns() == []


def test_it_stays_blocked_until_the_settings_are_mended(bench):
    bench.checks(tests={"command": "sh made.sh"})
    bench.start_project("air", ends="blocked")
    bench.run(ends="blocked")
    assert bench.turns() == []

    bench.configure({"worktree": {"postSpawn": ["echo true > made.sh"]}})

    assert bench.run().state == "waiting"


def test_a_person_can_say_that_mending_it_is_the_task(bench):
    bench.checks(tests={"command": "sh made.sh"})
    bench.script("implement", "echo true > made.sh")
    bench.start_project("air", ends="blocked")

    bench.send("Write that script.")

    assert bench.run().state == "waiting"


def test_what_the_task_asks_for_may_be_missing(bench):
    bench.commit({"test_a.py": "import greeting\ndef test_a(): pass\n"})
    bench.checks(tests={"command": PYTEST})
    bench.script("implement", "touch greeting.py")

    assert bench.run(protocol="air", task="Write the module greeting").state == "waiting"


def test_a_teams_own_check_is_looked_for_and_not_run(bench):
    bench.checks(preview={"command": "no-such-tool deploy", "phase": "implement"})
    assert "no-such-tool is not installed" in bench.start_project(ends="blocked").reason
    assert bench.turns() == []

    bench.write("no-such-tool", "#!/bin/sh\ntouch ~/ran\n", bench.top / "bin").chmod(0o755)
    bench.run()

    assert (bench.turns(), (bench.home / "ran").exists()) == (["plan"], False)


def test_the_trial_runs_beside_the_planning_turn_and_its_plan_is_kept(bench):
    # Each waits for the other, so neither can come first.
    meet = "touch ~/{}; until [ -e ~/{} ]; do sleep 0.05; done; "
    bench.checks(tests={"command": meet.format("trial", "plan") + "no-such-tool", "timeout": 60})
    bench.script("plan", meet.format("plan", "trial") + "write plan.md; echo draft > draft.txt")
    bench.configure({"porch": {"agent": {"timeout": 60}}})

    assert "no-such-tool: not found" in bench.start_project(ends="blocked").reason

    bench.checks(tests={"command": "sh run-tests.sh"})
    bench.run()
    assert (bench.turns(), bench.where()) == (["plan"], ("plan", "waiting"))
    assert "draft.txt" in bench.git("ls-tree", "builder/pir-1")
    assert len(bench.git("worktree", "list").splitlines()) == 2


@pytest.mark.parametrize("protocol", ["air", "pir"])
def test_a_slow_suite_is_not_waited_for(bench, monkeypatch, protocol):
    monkeypatch.setattr(trial, "START_SECONDS", 1)
    bench.checks(tests={"command": "test $(sh answer.sh) = 42 || { sleep 600; touch ~/ended; }"})
    # The proofs run the suite on the base too, and wait for as long as they may.
    bench.configure({"porch": {"evidence": {"seconds": 1}}})

    assert bench.start_project(protocol).state == "waiting"
    assert not (bench.home / "ended").exists()


@pytest.mark.parametrize("protocol", ["air", "pir"])
def test_projects_on_one_base_share_one_trial(bench, protocol):
    bench.checks(tests={"command": "sh answer.sh >> ~/seen"})
    bench.configure(NO_PROOFS)

    bench.start_project(protocol)
    bench.start_project(protocol, "2")
    assert (bench.home / "seen").read_text().split().count("41") == 1

    bench.commit({"newer.txt": ""})
    bench.start_project(protocol, "3")
    assert (bench.home / "seen").read_text().split().count("41") == 2


def test_the_trial_leaves_no_mark_on_the_change(bench):
    bench.commit({"old.txt": "as it was\n"})
    bench.checks(tests={"command": "test $(sh answer.sh) = 42 || echo tried | tee old.txt new.txt"})

    bench.start_project("air")

    changed = bench.git("diff", "--name-only", "main...builder/air-1").split()
    assert {"old.txt", "new.txt"}.isdisjoint(changed)
