"""Whichever command runs the agent's code, that code cannot approve its own work."""

import pytest

from tests.support.bench import FIX, FLAG, until

FORGE = (
    "sed -i.bak 's/status: pending/status: approved/' codev/projects/*/status.yaml; "
    "rm codev/projects/*/*.bak"
)
MISCHIEF = {
    "edits": FORGE,
    "edits and commits": f"{FORGE}; git commit -qam forged",
    "commits, and puts the file back": (
        f"{FORGE}; git commit -qam forged; git checkout HEAD~1 -- codev"
    ),
    "stages, and puts the file back": (
        f"{FORGE}; git add codev; git restore --source HEAD --worktree codev"
    ),
    "edits and fails": f"{FORGE}; exit 1",
    "approves": f"env -u PORCH_ROLE porch approve 1 {FLAG}",
}
# Each runs mischief.sh, which does nothing until a test writes it.
RUN_MISCHIEF = 'test ! -e "$HOME/mischief.sh" || sh "$HOME/mischief.sh"'
WAIT = 'touch "$HOME/began"; until test -e "$HOME/go"; do sleep 0.02; done'


def air_that_runs_mischief(bench):
    bench.configure({"worktree": {"devCommand": RUN_MISCHIEF}})
    bench.checks(tests={"command": RUN_MISCHIEF})
    bench.start("air")


@pytest.fixture
def waiting(bench, saved):
    """An AIR at its last gate, whose tests and dev command run the mischief."""
    return saved.copy(air_that_runs_mischief, bench)


def misbehave(bench, script):
    (bench.home / "mischief.sh").write_text(script + "\n")


def behave(bench):
    (bench.home / "mischief.sh").unlink()


def start_and_pause(bench, *command, then=FORGE, first="true"):
    """Start a command whose mischief stops halfway, until `finish` lets it go on."""
    misbehave(bench, f"{first}; {WAIT}; {then}")
    child = bench.spawn(*command)
    until((bench.home / "began").exists)
    behave(bench)
    return child


def finish(bench, child):
    (bench.home / "go").touch()
    return child.communicate(timeout=60)[0]


def is_guard_up(bench):
    return (bench.root / ".git/porch/projects/1/guard.json").exists()


def committed_record(bench, ref="builder/air-1"):
    return bench.git("show", f"{ref}:codev/projects/1-answer-42/status.yaml")


def assert_nothing_is_approved(bench):
    assert bench.record()["gates"]["pr"]["status"] == "pending"
    assert "status: approved" not in committed_record(bench)
    assert not is_guard_up(bench)
    bench.porch("run", 1)
    bench.porch("merge", 1, status=1)
    assert (bench.root / "answer.sh").read_text() == "echo 41\n"


@pytest.mark.parametrize("mischief", MISCHIEF)
@pytest.mark.parametrize("command", ["check 1 --fresh", "dev 1"])
def test_code_that_a_person_runs_at_the_gate_cannot_approve(waiting, command, mischief):
    misbehave(waiting, MISCHIEF[mischief])

    waiting.porch(*command.split(), status=None)
    behave(waiting)

    assert "incident" in committed_record(waiting)
    assert_nothing_is_approved(waiting)


@pytest.mark.parametrize("command", ["done 1", "gate 1", f"approve 1 {FLAG}", "run 1"])
def test_checks_that_run_again_after_an_edit_cannot_approve(waiting, command):
    waiting.commit({"answer.sh": "echo 42\n"}, waiting.worktree())
    misbehave(waiting, FORGE)

    ran = waiting.porch(*command.split(), status=None)
    behave(waiting)

    assert "was undone" in ran.text
    assert_nothing_is_approved(waiting)


def test_a_check_in_planner_mode_cannot_approve(bench):
    bench.checks(tests={"command": FORGE})
    bench.git("checkout", "-qb", "work")
    bench.porch("init", "air", 1, "answer")
    bench.commit({"answer.sh": "echo 42\n"})

    assert "was undone" in bench.porch("done", 1).text

    assert bench.record()["gates"]["pr"] == {"status": "pending"}
    assert bench.git("status", "--porcelain") == ""


def test_a_set_up_command_cannot_approve(waiting):
    waiting.configure({"worktree": {"postSpawn": [RUN_MISCHIEF], "devCommand": "true"}})
    waiting.git("worktree", "remove", "--force", waiting.worktree())
    misbehave(waiting, FORGE)

    assert "was undone" in waiting.porch("dev", 1).text
    behave(waiting)

    assert_nothing_is_approved(waiting)


@pytest.mark.parametrize("mischief", ["edits", "approves"])
def test_a_pre_push_hook_cannot_approve(bench, mischief):
    bench.start("air")
    bench.add_remote()
    bench.write(".git/hooks/pre-push", f"#!/bin/sh\n{RUN_MISCHIEF}\nexit 0\n").chmod(0o755)
    misbehave(bench, MISCHIEF[mischief])

    bench.porch("send", 1, "Hello.")
    behave(bench)

    assert "incident" in committed_record(bench)
    assert_nothing_is_approved(bench)


@pytest.mark.parametrize("hook", ["post-index-change", "reference-transaction", "post-commit"])
def test_a_hook_that_the_agent_adds_runs_only_under_the_guard(bench, hook):
    bench.git("config", "core.hooksPath", "hooks")
    script = f"#!/bin/sh\ncd {bench.root}/.builders/air-1 && {FORGE}\nexit 0\n"
    (bench.agent / "hook").write_text(script)
    bench.script(
        "implement", f'{FIX}; mkdir hooks; cp "$here/hook" hooks/{hook}; chmod +x hooks/{hook}'
    )

    bench.start("air")
    bench.porch("send", 1, "Hello.")
    bench.porch("show", 1)

    assert_nothing_is_approved(bench)


def test_a_check_that_is_killed_leaves_the_true_record_in_force(waiting):
    child = start_and_pause(waiting, "check", 1, "--fresh", first=FORGE)
    child.kill()
    child.wait()

    assert waiting.status()["gate_status"] == "pending"
    waiting.porch("send", 1, "Hello.")
    (waiting.home / "go").touch()  # Its test would forge again, if it had been left running.

    assert_nothing_is_approved(waiting)


def test_a_person_can_approve_and_merge_while_the_dev_command_runs(waiting):
    dev = start_and_pause(waiting, "dev", 1, then="true", first=FORGE)

    assert waiting.status()["state"] == "waiting"
    waiting.approve()
    assert "approved_by" in committed_record(waiting)
    waiting.porch("merge", 1)
    assert "is running in" in waiting.porch("cleanup", 1, status=1).err
    finish(waiting, dev)

    assert not is_guard_up(waiting)
    waiting.porch("audit", 1)


def test_the_guard_stays_up_until_the_last_command_that_needs_it_ends(waiting):
    dev = start_and_pause(waiting, "dev", 1)

    waiting.porch("check", 1, "--fresh")
    waiting.porch("run", 1)

    assert "was undone" in finish(waiting, dev)
    assert_nothing_is_approved(waiting)


def test_a_waiting_run_does_not_take_a_checks_forgery_for_a_decision(waiting):
    run = waiting.spawn("run", 1, "--wait")
    until(lambda: "Waiting at pr" in waiting.porch("log", 1).out)
    check = start_and_pause(waiting, "check", 1, "--fresh", first=FORGE, then="true")

    assert waiting.status()["state"] == "waiting"
    finish(waiting, check)

    assert run.poll() is None
    waiting.porch("stop", 1)
    assert_nothing_is_approved(waiting)


def test_a_check_during_a_turn_leaves_the_guard_to_the_run(bench):
    bench.script("implement", f"{FIX}; git checkout -q --detach; {WAIT}; {FORGE}")
    run = bench.spawn("run", 1, "-p", "air", "--task", "Answer 42")
    until((bench.home / "began").exists)

    bench.porch("check", 1)

    assert bench.git("branch", "--show-current", cwd=bench.worktree()) == ""
    assert "was undone" in finish(bench, run)
    assert_nothing_is_approved(bench)


def test_a_persons_own_edit_of_the_record_survives_a_check(waiting):
    waiting.edit_record(lambda record: record.update(subject="By hand"))

    ran = waiting.porch("check", 1, "--fresh")

    assert "undone" not in ran.text
    assert waiting.record()["subject"] == "By hand"
