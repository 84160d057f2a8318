"""The record under concurrency, failure and bad input."""

import shutil

import pytest

from porch.cli.main import COMMANDS
from tests.support.bench import FIX, FLAG, PLAN, alive, until

HANG = 'sleep 600 & echo $! > "$here/pid.tmp"; mv "$here/pid.tmp" "$here/pid"; wait'


def state_of(bench):
    return (
        bench.git("for-each-ref"),
        bench.git("status", "--porcelain", "--ignored"),
        bench.git("worktree", "list"),
    )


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
    assert [it["state"] for it in bench.porch("list", "--json").json()] == ["waiting"]


def test_an_orphaned_agent_is_ended_before_another_starts(bench):
    bench.script("plan", HANG)
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.agent / "pid").exists)
    run.kill()
    run.wait()
    orphan = (bench.agent / "pid").read_text().strip()
    assert alive(orphan)

    bench.script("plan", f"grep -qs 'State:.[RS]' /proc/{orphan}/status || write plan.md")
    bench.porch("run", 1)

    assert (alive(orphan), bench.turns()) == (False, ["plan"])


def test_an_orphan_whose_environment_does_not_show_its_mark_is_ended_too(bench):
    hidden = 'exec env -i PATH=$PATH sh -c \'echo $$ > "$0"; sleep 600; :\' "$HOME/pid"'
    bench.checks(tests={"command": f'test -e "$HOME/pid" || {hidden}'})
    run = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    pid = until(lambda: (bench.home / "pid").exists() and (bench.home / "pid").read_text())
    until(lambda: any(it.stat().st_size for it in bench.root.glob(".git/porch/**/PORCH_TREE_*")))
    run.kill()
    run.wait()
    assert alive(pid)

    bench.porch("run", 1)

    assert not alive(pid)


def test_git_in_another_language_is_understood(bench):
    bench.add_remote()
    bench.env["LANGUAGE"] = "de"
    bench.start("air")
    bench.git("push", "-q", "origin", "--delete", "builder/air-1")

    assert "git fetch failed" not in bench.porch("run", 1).text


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

    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan"])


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


def test_a_lock_left_by_our_own_killed_git_is_cleared_and_anothers_is_not(bench):
    hook = bench.write(
        ".git/hooks/pre-commit",
        '#!/bin/sh\ntouch "$(git rev-parse --git-dir)/index.lock" $HOME/began\nsleep 600\n',
    )
    hook.chmod(0o755)
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.home / "began").exists)
    run.kill()
    run.wait()
    hook.unlink()

    bench.porch("run", 1)
    assert bench.turns() == ["plan"]

    lock = bench.write(".git/worktrees/pir-1/index.lock", "")
    assert "index.lock" in bench.approve(status=1).err
    lock.unlink()
    bench.approve()
    assert bench.subjects()[-1] == "chore(porch): 1 plan-approval gate-approved"


def test_a_failed_push_is_a_warning_and_is_made_up_later(bench):
    remote = bench.add_remote()
    bench.start()
    remote.rename(bench.top / "away")

    assert "is not pushed" in bench.approve().err
    (bench.top / "away").rename(remote)
    bench.porch("run", 1)

    assert bench.git("rev-parse", "builder/pir-1", cwd=remote) == bench.git(
        "rev-parse", "builder/pir-1"
    )
    assert bench.subjects().count("chore(porch): 1 plan-approval gate-approved") == 1


def test_planner_mode_on_the_base_commits_only_its_record_and_never_pushes(bench):
    remote = bench.add_remote()
    pushed = bench.git("rev-parse", "main", cwd=remote)
    bench.write("staged.txt", "mine")
    bench.git("add", "staged.txt")

    bench.porch("init", "pir", 1, "x")
    bench.write("codev/plans/1-x.md", PLAN)
    bench.porch("done", 1)
    bench.approve()

    assert bench.git("status", "--porcelain").splitlines() == ["A  staged.txt", "?? codev/plans/"]
    assert bench.git("rev-parse", "main", cwd=remote) == pushed


def test_a_stale_copy_in_another_worktree_is_ignored(bench):
    bench.start(id="1")
    bench.start(id="0", protocol="air")
    folder = bench.record_path("1").parent
    stale = bench.worktree("0") / "codev/projects" / folder.name
    shutil.copytree(folder, stale)
    before = (stale / "status.yaml").read_text()

    bench.porch("approve", 1, FLAG, cwd=bench.worktree("0"))

    assert [it["id"] for it in bench.porch("pending", "--json").json()] == ["0"]
    assert (stale / "status.yaml").read_text() == before
    (stale / "status.yaml").write_text("{{{")
    assert len(bench.porch("list", "--json").json()) == 2


def test_zero_padding_names_the_same_project_and_a_prefix_does_not(bench):
    for id in ("0012", "bugfix-12"):
        bench.porch("init", "air", id, "x")

    assert "already exists" in bench.porch("init", "pir", 12, "y").out
    assert bench.status("12")["id"] == "0012"
    bench.porch("status", "bugfix", status=1)
    bench.porch("init", "air", "bugfix", "x")
    assert [bench.status(id)["id"] for id in ("bugfix", "bugfix-12")] == ["bugfix", "bugfix-12"]


def test_help_and_unknown_flags_change_nothing(bench):
    bench.start()
    before = state_of(bench), bench.record()

    for command in (name for group in COMMANDS.values() for name in group):
        assert "Usage" in bench.porch(command, "--help").out
        bench.porch(command, 1, "--no-such-flag", status=2)

    assert (state_of(bench), bench.record()) == before
    assert "Usage" in bench.porch().out


def test_deleting_the_private_directory_loses_no_project(bench):
    bench.reach("dev-approval")

    shutil.rmtree(bench.root / ".git/porch")
    shutil.rmtree(bench.root / ".builders")
    bench.go_on(None)

    assert bench.turns() == ["plan", "implement", "review", "reviewer"]


def test_comments_unknown_keys_and_line_ends_in_the_record_survive(bench):
    bench.start()
    path = bench.record_path()
    text = "# Mine.\n" + path.read_text().replace(
        "iteration: 1\n", "iteration: 1  # why\nteam: {a: [1, 2]}\n"
    )
    path.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())

    bench.approve()

    after = path.read_bytes()
    assert after.startswith("\ufeff# Mine.\r\n".encode())
    assert b"iteration: 1  # why\r\nteam: {a: [1, 2]}\r\n" in after
    gone = [
        line.strip()
        for line in text.splitlines()
        if line not in after.decode("utf-8-sig").splitlines()
    ]
    assert [line.partition(":")[0] for line in gone] == ["updated_at", "step"]


BAD_FILES = [
    (".codev/config.json", '{\n  "porch": {,}\n}', "config.json:2:13: not valid JSON"),
    (".codev/config.json", "{\n<<<<<<< HEAD\n}", "config.json:2: a merge conflict marker"),
    (
        ".codev/config.json",
        '{"porch":\n {"agent":\n {"timout": 1}}}',
        ":3: porch.agent.timout: unknown key. Did you",
    ),
    (".codev/config.json", "[]", "expected keys and values"),
    (".codev/config.json", "{}".encode("utf-16"), "config.json:1: this is not UTF-8"),
    (".codev/config.local.json", '{"forge": {"provider": "gitlab"}}', "gitlab"),
    (
        ".codev/protocols/pir/protocol.yaml",
        "name: pir\nphases: [\n",
        "protocol.yaml:3:1: not valid YAML",
    ),
    ("af-config.json", "{}", "af-config.json"),
]


@pytest.mark.parametrize(("path", "text", "error"), BAD_FILES)
def test_a_bad_file_gets_one_error_with_its_place_and_changes_nothing(bench, path, text, error):
    bench.write(path, text)
    before = state_of(bench)

    assert error in bench.start(status=1).err

    assert state_of(bench) == before


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("phase: plan\n", "phase: plna\n", "status.yaml:4: protocol pir has no phase 'plna'"),
        ("phase: plan\n", "<<<<<<< HEAD\nphase: plan\n", "status.yaml:4: a merge conflict marker"),
        ("phase: plan\n", "phase: [plan\n", "status.yaml:5"),
        ("iteration: 1", "iteration: one", "iteration: Input should be a valid integer"),
        ("format: 1", "format: 2", "upgrade porch"),
    ],
)
def test_a_damaged_record_is_an_error_and_never_complete(bench, old, new, error):
    bench.start()
    path = bench.record_path()
    path.write_text(damaged := path.read_text().replace(old, new, 1))

    for command in (["status"], ["next"], ["done"], ["run"], ["approve", FLAG]):
        assert error in bench.porch(*command, 1, status=1).err

    assert path.read_text() == damaged


def test_bad_surroundings_get_one_error_and_change_nothing(bench):
    before = state_of(bench)
    empty = bench.top / "empty"
    empty.mkdir()

    assert "not in a git repository" in bench.porch("run", "Do it", cwd=empty, status=1).err
    bench.git("init", "-q", cwd=empty)
    assert "no commits yet" in bench.porch("run", "Do it", cwd=empty, status=1).err
    assert "user.name" in bench.porch("run", "Do it", env={"HOME": str(empty)}, status=1).err
    assert "Did you mean 'pir'?" in bench.start("pri", status=1).err
    assert "no project 'nope'" in bench.porch("run", "nope", status=1).err
    assert "--task" in bench.porch("run", 42, status=1).err
    assert "no harness named 'nope'" in bench.start("pir", 1, "--harness", "nope", status=1).err
    assert "no branch named 'nope'" in bench.start("pir", 1, "--base", "nope", status=1).err
    assert "empty" in bench.porch("run", 1, "--task", " ", status=1).err
    assert "cannot be a project id" in bench.porch("init", "pir", "../x", "y", status=1).err

    assert state_of(bench) == before


def test_a_branch_name_that_is_taken_is_an_error(bench):
    bench.git("branch", "builder/pir-1")
    before = state_of(bench)

    assert "is not project 1's" in bench.start(status=1).err
    assert state_of(bench) == before


def test_cleanup_refuses_unsaved_or_unmerged_work_and_abandoning_keeps_it(bench):
    bench.reach(None, "air")
    assert "not in main" in bench.porch("cleanup", 1, status=1).err
    bench.porch("merge", 1)
    bench.write("unsaved.txt", "mine", bench.worktree())
    assert "unsaved.txt" in bench.porch("cleanup", 1, status=1).err
    bench.commit(root=bench.worktree())
    bench.porch("cleanup", 1, status=1)

    bench.script("implement", "echo half > half.txt; echo '<signal>BLOCKED:stuck</signal>'")
    bench.start("air", "2", status=1)
    bench.porch("cleanup", 2, "--abandon")

    assert bench.git("show", "builder/air-2:half.txt") == "half"
    assert (bench.status("2")["state"], bench.status("2")["worktree"]) == ("abandoned", None)
    bench.porch("run", 2, status=1)


def test_a_local_merge_keeps_the_users_files_and_refuses_an_overlap(bench):
    bench.reach(None, "air")
    bench.write("answer.sh", "echo mine\n")
    bench.write("run-tests.sh", "# also mine\n")

    assert "answer.sh" in bench.porch("merge", 1, status=1).err
    assert (bench.root / "answer.sh").read_text() == "echo mine\n"
    bench.git("checkout", "answer.sh")
    bench.porch("merge", 1)

    assert bench.git("status", "--porcelain") == "M run-tests.sh"


def test_a_conflict_with_the_base_goes_to_the_builder_and_asks_again(bench):
    bench.reach(None, "air")
    bench.commit({"answer.sh": "echo 40\n"})
    bench.script("pr", "true", "true", f"grep -q '<<<<' answer.sh && {{ {FIX}; }}")

    assert "conflicts with main" in bench.porch("merge", 1, status=1).err
    bench.porch("run", 1)

    assert "conflict markers are left in answer.sh" in bench.prompt("pr", 3)
    assert bench.where() == ("pr", "waiting")
    bench.approve()
    bench.porch("merge", 1)
    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    bench.porch("audit", 1)
