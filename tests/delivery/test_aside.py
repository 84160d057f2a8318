"""With `porch.record: aside`, the pull request and the base get the change and nothing else."""

import pytest

from porch.errors import Refused
from tests.support import points
from tests.support.aside import (
    CHANGE,
    FOLDER,
    PULL,
    WORK,
    approved,
    at_the_gate,
    clone,
    colleague_pushes,
    merge_by,
    set_aside,
    squash_by_hand,
    touched,
    waiting_without_a_remote,
)
from tests.support.bench import FIX, FLAG, TASK


def test_the_pull_request_has_only_the_work_and_a_decision_does_not_move_it(bench):
    set_aside(bench)
    remote = bench.add_remote()
    bench.reach("pr", "air")
    head = bench.git("rev-parse", PULL, cwd=remote)

    bench.send("Noted.")
    bench.approve_gate()

    assert bench.git("rev-parse", PULL, cwd=remote) == head
    assert touched(bench, f"main..{PULL}", remote) == CHANGE
    assert bench.git("rev-list", "--count", f"main..{PULL}") == "1"
    assert "pr gate-approved" in bench.git("log", "-1", WORK, cwd=remote)
    assert (bench.status()["branch"], bench.status()["pull_branch"]) == (WORK, PULL)
    assert "- `codev/reviews" not in bench.pull_request().body


def test_rework_is_added_to_the_pull_request_and_knowledge_files_land(bench):
    at_the_gate(bench)
    head = bench.git("rev-parse", PULL)
    knowledge = "codev/resources/lessons-learned.md"
    spec = "codev/specs/7-the-teams-own.md"
    bench.script("pr", f"mkdir codev/resources codev/specs; echo New. | tee {knowledge} {spec}")
    bench.reject("Write down the lesson.")
    bench.run()
    bench.approve_gate()

    bench.merge()

    assert bench.git("rev-parse", f"{PULL}^") == head
    assert touched(bench, "before..main") == sorted([*CHANGE, knowledge, spec])


@pytest.mark.parametrize(("method", "commits"), [("merge", 3), ("squash", 1), ("rebase", 1)])
def test_only_the_change_lands_and_a_fresh_clone_has_the_record(bench, method, commits):
    approved(bench)
    bench.commit({"other.txt": "The base moves on.\n"})
    moved = bench.git("rev-parse", "main")

    merge_by(bench, method)
    assert bench.clean_up().saves == []
    bench.git("push", "-q", "origin", "main")

    assert touched(bench, f"{moved}..main") == CHANGE
    assert bench.git("rev-list", "--count", f"{moved}..main") == str(commits)
    assert "chore(porch)" not in bench.git("log", "main")
    assert "Porch-Project: 1" in bench.git("log", f"{moved}..main")
    assert bench.git("branch", "--format=%(refname:short)").split() == ["main", "porch/records"]
    fresh = clone(bench)
    assert WORK not in bench.git("branch", "-r", cwd=fresh)
    assert "42" in bench.git("show", "origin/porch/records:codev/reviews/1-answer-42.md", cwd=fresh)
    assert bench.porch("status", 1, "--json", cwd=fresh).json()["state"] == "finished"
    assert "+echo 42" in bench.porch("show", 1, cwd=fresh).out
    assert "finished" in bench.porch("list", cwd=fresh).out
    [report] = bench.porch("audit", 1, "--json", cwd=fresh).json()["projects"]
    assert (report["approvals"], report["notes"]) == ({"pr": "bound"}, [])
    assert "already merged" in bench.porch("merge", 1, cwd=fresh).out
    assert "is finished" in bench.porch("run", 1, cwd=fresh).out


@pytest.mark.parametrize("message", ["Squashed", "Squashed\n\n* x\n\n  Porch-Project: 1"])
def test_a_squash_by_hand_has_landed_with_or_without_the_trailer(bench, message):
    approved(bench)
    squash_by_hand(bench, message)
    bench.commit({"answer.sh": "echo 42 # rewritten later\n"})

    assert bench.next_command() == "cleanup"
    assert bench.clean_up().outcome == "branch deleted"
    assert bench.git("show", f"porch/records:{FOLDER}/task.md") == TASK
    assert bench.audit().gaps == []


def test_a_colleagues_commit_is_kept_and_must_be_approved(bench):
    approved(bench)
    theirs = colleague_pushes(bench, {"answer.sh": "echo 42\n# suggested\n"})

    with pytest.raises(Refused, match="content changed"):
        bench.merge()
    bench.run(ends="waiting")
    assert "# suggested" in bench.show().diff
    bench.approve_gate()
    merge_by(bench, "rebase")

    assert bench.git("rev-parse", "main") == theirs
    assert bench.audit().gaps == []


@pytest.mark.parametrize("update", [("merge", "--no-edit"), ("rebase",)])
def test_the_forges_update_of_the_branch_keeps_the_approval(bench, update):
    approved(bench)
    bench.commit({"other.txt": "The base moves on.\n"})
    bench.git("push", "-q", "origin", "main")
    other = clone(bench)
    bench.git("checkout", "-q", PULL, cwd=other)
    bench.git(*update, "origin/main", cwd=other)
    bench.git("push", "-qf", cwd=other)

    bench.merge()

    assert bench.git("rev-parse", "main^2") == bench.git("rev-parse", "HEAD", cwd=other)
    assert bench.audit().gaps == []


def test_another_clone_goes_on_with_the_same_pull_request(bench):
    at_the_gate(bench)
    head = bench.git("rev-parse", PULL)
    other = clone(bench)

    bench.porch("approve", 1, FLAG, cwd=other)
    bench.porch("merge", 1, cwd=other)

    assert bench.git("rev-parse", "main^2", cwd=other) == head


def test_after_a_rebase_of_the_work_so_is_the_pull_request(bench):
    approved(bench)
    bench.commit({"other.txt": "The base moves on.\n"})
    moved = bench.git("rev-parse", "main")
    bench.git("rebase", "-q", "main", cwd=bench.worktree())

    bench.merge()

    assert bench.git("rev-parse", f"origin/{PULL}^") == moved
    assert touched(bench, "before..main") == sorted([*CHANGE, "other.txt"])
    assert "chore(porch)" not in bench.git("log", "main")


def test_two_clones_that_each_begin_the_records_end_with_both(bench):
    approved(bench)
    remote = bench.top / "remote.git"
    other = clone(bench)
    bench.script("implement", "echo more > more.txt")
    bench.porch("run", 2, "-p", "air", "--task", "More", cwd=other)
    bench.porch("approve", 2, FLAG, cwd=other)
    remote.rename(bench.top / "away")
    bench.merge()
    assert "porch/records is not pushed" in bench.status()["failed_pushes"][-1]
    (bench.top / "away").rename(remote)
    bench.porch("merge", 2, cwd=other)

    bench.clean_up()

    folders = bench.git("ls-tree", "--name-only", "porch/records:codev/projects", cwd=remote)
    assert folders.split() == ["1-answer-42", "2-more"]


def test_work_after_the_landing_is_neither_archived_nor_cleaned_up(bench):
    approved(bench)
    bench.merge()
    records = bench.git("rev-parse", "porch/records")
    bench.commit({"later.txt": "Later.\n"}, bench.worktree())

    assert bench.merge().outcome == "already merged"
    with pytest.raises(Refused, match="work that is not in main"):
        bench.clean_up()
    assert bench.git("rev-parse", "porch/records") == records


def test_a_verification_ends_on_the_records_branch(bench):
    bench.commit({".codev/protocols/own/protocol.yaml": points.WITH_VERIFICATION})
    set_aside(bench, "squash")
    bench.reach(None, "own")
    bench.merge()
    bench.approve_gate()
    assert bench.next_command() == "merge"

    assert bench.merge().outcome == "archived"

    assert bench.git("rev-list", "--count", "before..main") == "1"
    assert bench.clean_up().outcome == "branch deleted"
    assert bench.audit().gaps == []
    assert bench.audit().approvals == {"pr": "bound", "verify-approval": "bound"}


def test_planner_mode_delivers_another_branch_and_will_not_begin_on_the_base(bench):
    bench.commit({".codev/protocols/own/protocol.yaml": points.ONE_PHASE})
    set_aside(bench, "squash")
    with pytest.raises(Refused, match="would commit its record to main"):
        bench.init("own")
    bench.git("checkout", "-qb", "work")
    bench.init("own")
    bench.commit({"answer.sh": "echo 42\n"})
    bench.done()
    bench.approve_gate()
    bench.next()

    bench.merge()

    assert touched(bench, "before..main") == ["answer.sh"]
    bench.git("checkout", "-q", "main")
    assert bench.audit().gaps == []


def test_no_hook_judges_a_document_that_will_not_land(bench):
    set_aside(bench)
    text = "#!/bin/sh\n! git diff --cached --name-only | grep codev/\n"
    bench.write(".git/hooks/pre-commit", text).chmod(0o755)
    bench.script("implement", f"{FIX}; git add -A; git commit -qnm 'Own words'")

    bench.reach(None)

    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    message = bench.git("log", "--format=%B", "main..builder/pir-1")
    assert message == "Own words\n\nPorch-Project: 1"
    assert touched(bench, "main..builder/pir-1") == CHANGE


@pytest.mark.parametrize(("method", "commits"), [("squash", 1), ("rebase", 6)])
def test_the_local_forge_honours_the_method_with_the_record_in_the_base(bench, method, commits):
    bench.prepare(points.approved)
    bench.commit({"other.txt": "The base moves on.\n"})
    moved = bench.git("rev-parse", "main")

    merge_by(bench, method)

    assert bench.git("rev-list", "--count", f"{moved}..main") == str(commits)
    assert bench.git("rev-list", "--merges", "main") == ""
    assert bench.clean_up().outcome == "branch deleted"
    assert bench.audit().gaps == []


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_project_builds_on_anothers_pull_request_and_lands_after_it(bench, method):
    approved(bench)
    bench.script("implement", "echo more > more.txt")
    with pytest.raises(Refused, match=f"--base {PULL}"):
        bench.run("2", protocol="air", task="More", base=WORK)
    bench.run("2", protocol="air", task="More", base=PULL)
    bench.go_on(None, "2")
    with pytest.raises(Refused, match="builds on project 1"):
        bench.merge("2")

    merge_by(bench, "squash")
    bench.clean_up()
    merge_by(bench, method, "2")

    assert touched(bench, "before..main") == sorted([*CHANGE, "more.txt"])
    assert (bench.audit("1").gaps, bench.audit("2").gaps) == ([], [])


def test_work_that_pre_push_refuses_does_not_leave_with_the_records(bench):
    bench.prepare(waiting_without_a_remote)
    remote = bench.top / "remote.git"
    bench.git("init", "-q", "--bare", remote)
    bench.git("remote", "add", "origin", remote)
    bench.git("push", "-q", "origin", "main")
    bench.write(".git/hooks/pre-push", "#!/bin/sh\necho a key is in it; exit 1\n").chmod(0o755)
    bench.approve_gate()

    bench.merge()
    assert "a key is in it" in bench.status()["failed_pushes"][-1]
    bench.clean_up()
    bench.merge()

    assert bench.git("branch", "--format=%(refname:short)", cwd=remote) == "main"
    (bench.root / ".git/hooks/pre-push").unlink()
    bench.merge()
    assert bench.git("branch", "--list", "porch/records", cwd=remote)


def test_a_file_that_is_taken_out_of_the_history_leaves_the_pull_request(bench):
    set_aside(bench)
    remote = bench.add_remote()
    bench.script("implement", f"{FIX}; echo key > secret.txt")
    bench.reach("pr", "air")
    bench.script("pr", "git rm -q secret.txt; git reset -q --soft main; git commit -qm Clean")
    bench.reject("Take the secret out of the history.")

    bench.run(ends="waiting")

    assert touched(bench, f"main..{PULL}", remote) == CHANGE
    assert "secret.txt" not in bench.warnings()


def test_work_that_a_reset_takes_off_the_base_is_merged_again_from_the_records(bench):
    approved(bench)
    merge_by(bench, "squash")
    bench.clean_up()
    bench.git("reset", "-q", "--hard", "before")
    bench.commit({"other.txt": "The base goes another way.\n"})

    assert (bench.status()["reason"], bench.next_command()) == ("not merged yet", "merge")
    assert bench.merge().outcome == "merged"

    assert bench.status()["failed_pushes"] == []
    assert touched(bench, "before..main") == sorted([*CHANGE, "other.txt"])
    assert bench.clean_up().outcome == "branch deleted"
    assert (bench.audit().gaps, bench.audit().notes) == ([], [])


def test_a_clone_that_has_fallen_behind_leaves_the_finished_record_alone(bench):
    at_the_gate(bench)
    other = clone(bench)
    bench.porch("approve", 1, FLAG, cwd=other)
    for command in ("merge", "cleanup"):
        bench.porch(command, 1, cwd=other)
    bench.git("push", "-q", "origin", "main", cwd=other)
    bench.git("pull", "-q", "origin", "main")
    bench.git("fetch", "-q")

    assert bench.status()["reason"] == "approved and merged in another clone"
    bench.clean_up()

    records = bench.git("rev-parse", "porch/records", cwd=other)
    assert bench.git("rev-parse", "porch/records", cwd=bench.top / "remote.git") == records
    assert bench.audit().gaps == []


def test_a_merge_of_the_base_meets_a_short_limit_on_headers(bench):
    set_aside(bench)
    rule = "head -1 $1 | grep -Eq '^(feat|docs|chore): .{1,30}$'"
    bench.write(".git/hooks/commit-msg", f"#!/bin/sh\n{rule}\n").chmod(0o755)
    bench.run(protocol="air", task="Give the answer to the question of life and of everything")
    bench.approve_gate()
    bench.commit({"other.txt": "The base moves on.\n"})

    bench.merge()

    assert bench.git("log", "-1", "--format=%s", "main") == "feat: work on 1"


@pytest.mark.parametrize(("taken", "cause"), [("ABC-1", "ABC-1 exists"), ("porch", "no room")])
def test_a_name_that_is_taken_is_found_before_any_turn(bench, taken, cause):
    bench.configure({"porch": {"record": "aside", "conventions": {"branch": "ABC-{{id}}"}}})
    remote = bench.add_remote()
    bench.git("branch", taken, "main", cwd=remote if taken == "ABC-1" else None)

    with pytest.raises(Refused, match=cause):
        bench.start_project("air")
