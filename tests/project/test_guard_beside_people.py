"""The guard of a person's own command does not take what people do meanwhile for tampering."""

import json

import pytest

from porch.views.salvage import list_saves
from tests.project.test_guard_commands import (
    FORGE,
    RUN_MISCHIEF,
    WAIT,
    assert_nothing_is_approved,
    finish,
    is_guard_up,
    misbehave,
    start_and_pause,
)
from tests.support.bench import FLAG, alive

RECORDS = "codev/projects/1-answer-42"


@pytest.fixture
def waiting(bench):
    """An AIR at its last gate, whose dev command runs the mischief."""
    bench.start("air")
    bench.write(".codev/config.local.json", json.dumps({"worktree": {"devCommand": RUN_MISCHIEF}}))
    return bench


def start_dev(bench):
    return start_and_pause(bench, "dev", 1, then="true")


def test_a_check_on_an_older_commit_leaves_the_approval_alone(waiting):
    waiting.approve()
    worktree = waiting.worktree()
    waiting.git("checkout", "-q", "--detach", "HEAD~1", cwd=worktree)

    waiting.porch("check", 1, "--fresh")
    waiting.git("checkout", "-q", "builder/air-1", cwd=worktree)

    assert not is_guard_up(waiting)
    waiting.porch("merge", 1)


def test_a_check_on_a_persons_own_branch_moves_no_branch(waiting):
    worktree = waiting.worktree()
    before = waiting.git("rev-parse", "builder/air-1")
    waiting.git("switch", "-qc", "try", cwd=worktree)
    waiting.commit({"try.txt": "An experiment.\n"}, worktree)

    waiting.porch("check", 1)

    assert waiting.git("rev-parse", "builder/air-1") == before
    assert waiting.git("branch", "--show-current", cwd=worktree) == "try"


def test_after_a_switch_of_branch_the_guard_waits_for_its_own(waiting):
    worktree = waiting.worktree()
    misbehave(waiting, f"git switch -qc other; {FORGE}")

    waiting.porch("dev", 1)

    assert waiting.git("branch", "--show-current", cwd=worktree) == "other"
    assert waiting.status()["gate_status"] == "pending"
    assert "is not on builder/air-1" in waiting.approve(status=1).err
    waiting.git("switch", "-q", "builder/air-1", cwd=worktree)
    assert "was undone" in waiting.porch("send", 1, "Hello.").text
    assert_nothing_is_approved(waiting)


def test_a_guard_from_an_older_commit_gives_way_to_the_projects_branch(waiting):
    waiting.approve()
    waiting.git("checkout", "-q", "--detach", "HEAD~1", cwd=waiting.worktree())
    misbehave(waiting, "git checkout -q builder/air-1")

    waiting.porch("dev", 1)

    assert waiting.status()["state"] == "finished"


@pytest.mark.parametrize("deleted", [False, True])
def test_the_record_is_never_carried_onto_another_branch(bench, deleted):
    bench.configure({"worktree": {"devCommand": RUN_MISCHIEF}})
    bench.git("switch", "-qc", "work")
    bench.porch("init", "air", 1, "answer")
    before = bench.git("rev-parse", "main")
    misbehave(bench, "git switch -q main" + "; git branch -qD work" * deleted)

    bench.porch("dev", 1)

    assert (bench.git("rev-parse", "main"), bench.git("status", "--porcelain")) == (before, "")
    assert is_guard_up(bench) is not deleted


def test_a_planner_may_write_its_notes_while_the_dev_command_runs(waiting):
    dev = start_dev(waiting)
    notes = waiting.write(f"{RECORDS}/1-pr-iter1-rebuttals.md", "F1: fixed\n", waiting.worktree())

    waiting.porch("check", 1)
    waiting.porch("send", 1, "Hello.")

    assert "undone" not in finish(waiting, dev)
    assert notes.read_text() == "F1: fixed\n"


def test_a_note_that_a_check_writes_is_undone_and_kept_aside(waiting):
    worktree = waiting.worktree()
    waiting.write("tests/test_zz.sh", f"echo APPROVE > {RECORDS}/1-pr-iter2-x.txt\n", worktree)

    assert "was undone" in waiting.porch("check", 1).out

    assert not (worktree / RECORDS / "1-pr-iter2-x.txt").exists()
    [kept] = waiting.view(list_saves, "1")
    assert waiting.git("show", f"{kept.save.ref}:{RECORDS}/1-pr-iter2-x.txt") == "APPROVE"


@pytest.mark.parametrize("pulled_by", ["git", "porch"])
def test_a_colleagues_approval_arrives_while_the_dev_command_runs(waiting, pulled_by):
    remote = waiting.add_remote()
    colleague = waiting.top / "colleague"
    waiting.git("clone", "-q", remote, colleague)
    dev = start_dev(waiting)
    waiting.porch("approve", 1, FLAG, cwd=colleague)

    if pulled_by == "git":
        waiting.git("pull", "-q", "origin", "builder/air-1", cwd=waiting.worktree())
    else:
        waiting.porch("run", 1)

    assert waiting.status()["state"] == "finished"
    assert "undone" not in finish(waiting, dev)
    assert waiting.status()["state"] == "finished"


def test_a_forgery_that_is_pushed_from_here_does_not_pass_for_a_colleagues(waiting):
    waiting.add_remote()
    entry = "  - {at: '2030-01-01T00:00:00.000Z', event: approved, phase: pr, gate: pr}"
    grow_log = f'sed -i.bak "/event: asked/a\\\\{entry}" {RECORDS}/status.yaml'
    publish = "git commit -qam forged; git push -q origin HEAD"
    misbehave(waiting, f"{grow_log}; {FORGE}; {publish}")

    assert "was undone" in waiting.porch("dev", 1).text

    assert "event: approved" in waiting.git("show", f"origin/builder/air-1:{RECORDS}/status.yaml")
    assert_nothing_is_approved(waiting)


def test_a_pre_push_hook_leaves_no_child_behind(waiting):
    waiting.add_remote()
    child = f'(echo $$ > "$HOME/pid"; {WAIT}; {FORGE}) >/dev/null 2>&1'
    waiting.write("../home/child.sh", child)
    hook = 'sh "$HOME/child.sh" >/dev/null 2>&1 &\nuntil test -e "$HOME/began"; do sleep 0.02; done'
    waiting.write(".git/hooks/pre-push", f"#!/bin/sh\n{hook}\n").chmod(0o755)

    waiting.porch("send", 1, "Hello.")

    assert not alive((waiting.home / "pid").read_text())


def test_the_guards_own_file_keeps_the_keys_that_the_first_release_reads(waiting):
    dev = start_dev(waiting)

    guard = json.loads((waiting.root / ".git/porch/projects/1/guard.json").read_text())
    finish(waiting, dev)

    assert list(guard) == ["root", "directory", "tree"]


def test_a_record_that_a_check_commits_for_another_project_is_not_merged(waiting):
    misbehave(waiting, f"cp -r {RECORDS} codev/projects/9-x; git add codev; git commit -qm copy")

    assert "9-x/status.yaml was undone" in waiting.porch("dev", 1).text
    waiting.approve()
    waiting.porch("merge", 1)

    assert not (waiting.root / "codev/projects/9-x").exists()


def test_a_check_cannot_approve_a_neighbour_whose_own_commands_still_count(bench):
    bench.configure({"worktree": {"devCommand": RUN_MISCHIEF}})
    for id in (1, 2, 3):
        bench.porch("init", "air", id, "answer")
    dev = start_and_pause(bench, "dev", 1, then=FORGE.replace("projects/*/s", "projects/2-*/s"))

    bench.porch("send", 3, "Hello.")

    assert "2-answer/status.yaml was undone" in finish(bench, dev)
    assert bench.record("2")["gates"]["pr"] == {"status": "pending"}
    assert bench.record("3")["log"][-1]["event"] == "sent"
    assert bench.git("status", "--porcelain") == ""


def test_a_switch_of_branch_during_a_review_commits_nothing_there(bench):
    bench.git("switch", "-qc", "work")
    bench.porch("init", "air", 1, "answer")
    before = bench.git("rev-parse", "main")
    bench.script("reviewer", "git switch -q main; echo 'VERDICT: APPROVE'")

    assert "has left work" in bench.porch("consult", 1, status=1).err

    assert (bench.git("rev-parse", "main"), bench.git("status", "--porcelain")) == (before, "")
    bench.git("switch", "-q", "work")
    bench.porch("next", 1)
    assert not is_guard_up(bench)


def test_no_decision_is_recorded_on_a_branch_that_is_not_the_projects(waiting):
    waiting.git("switch", "-qc", "try", cwd=waiting.worktree())

    assert "is not on builder/air-1" in waiting.approve(status=1).err
