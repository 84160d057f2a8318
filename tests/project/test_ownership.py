"""porch knows what is a project's from what it recorded, and never from a name."""

import shutil

import pytest

from porch.errors import Refused
from porch.evidence.documents import actual_path

CODEV = "id: '{}'\ntitle: {}\nprotocol: air\nphase: implement\ngates: {{}}\n"


def merge_and_clean_up(bench):
    bench.reach(None, "air")
    bench.merge()
    bench.clean_up()


def forget_marks(bench):
    for mark in bench.root.glob(".git/worktrees/*/porch-owner.json"):
        mark.unlink()


@pytest.mark.parametrize("other", ["1-followup", "air-1"])
def test_a_project_takes_nothing_of_one_with_a_like_id(bench, other):
    bench.prepare(merge_and_clean_up)
    thread = (bench.root / "codev/state/air-1_thread.md").read_text()
    bench.start_project("air", other)
    root = bench.worktree(other)

    assert (root / "codev/state/air-1_thread.md").read_text() == thread
    for _ in ("marked", "as the first release made it"):
        assert bench.clean_up(abandon=True).outcome == "no worktree"
        assert bench.worktree(other) == root
        forget_marks(bench)
    bench.git("worktree", "remove", root)
    assert bench.clean_up(abandon=True).outcome == "no worktree"
    assert bench.states() == {"1": "finished", other: "waiting"}


def test_projects_begun_in_place_share_no_folder_and_no_thread(bench):
    bench.init("air", "1-b", "c")
    bench.init("air", "1", "b-c")
    bench.init("air", "air-1")

    assert bench.standing("1").directory == "codev/projects/1-b-c-2"
    assert bench.standing("1-b").directory == "codev/projects/1-b-c"
    assert bench.record("air-1")["thread"] == "air-1-2"


def test_a_document_is_not_taken_from_a_project_with_a_longer_id():
    existing = ["codev/projects/1-b-title/status.yaml", "codev/plans/1-b.md"]

    def plan():
        return actual_path("codev/plans/1-a.md", "1", "codev/projects/1-a", existing)

    assert plan() == "codev/plans/1-a.md"
    existing.append("codev/plans/1-mine.md")
    assert plan() == "codev/plans/1-mine.md"


def test_codevs_worktree_is_that_of_the_record_with_the_best_claim(bench):
    bench.commit({"codev/projects/7-more/status.yaml": CODEV.format(7, "more")})
    for name in ("air-7-more-x", "air-7-unrelated"):
        bench.git("worktree", "add", "-q", "-b", f"builder/{name}", f".builders/{name}")
    root = bench.root / ".builders/air-7-more-x"
    bench.commit({"codev/projects/7-more-x/status.yaml": CODEV.format("7-more", "x")}, root)

    assert (bench.standing("7").worktree, bench.standing("7-more").worktree) == (None, root)
    assert bench.clean_up("7-more", abandon=True).outcome == "branch kept"


@pytest.mark.parametrize(("folder", "branch"), [("../mine", "x"), (".builders/y", "builder/pir-8")])
def test_cleanup_ends_a_project_in_a_persons_worktree_and_leaves_it(bench, folder, branch):
    bench.git("worktree", "add", "-q", "-b", branch, folder)
    root = (bench.root / folder).resolve()
    bench.porch("init", "pir", 8, "tidy", cwd=root)
    bench.write("notes.txt", "mine", root)

    with pytest.raises(Refused, match="not in main"):
        bench.clean_up("8")
    assert bench.clean_up("8", abandon=True).outcome == "abandoned in place"

    assert bench.standing("8").state == "abandoned"
    assert bench.clean_up("8").outcome == "worktree left"
    assert bench.git("status", "--porcelain", cwd=root) == "?? notes.txt"


def test_cleanup_keeps_a_branch_that_a_person_made(bench):
    bench.git("switch", "-qc", "builder/air-8")
    bench.init("air", "8")
    bench.git("switch", "-q", "main")
    bench.next("8")
    bench.git("merge", "-q", "builder/air-8")

    assert bench.clean_up("8").outcome == "branch kept"
    assert bench.git("branch", "--list", "builder/air-8")


def test_a_moved_worktree_goes_on_and_is_still_porchs(bench):
    bench.reach("pr", "air")
    forget_marks(bench)
    bench.run()
    bench.git("worktree", "move", bench.worktree(), bench.top / "moved")

    bench.go_on(None)
    assert (bench.root / ".builders/air-1").resolve() == bench.worktree() == bench.top / "moved"
    bench.merge()

    assert bench.clean_up().outcome == "branch deleted"
    assert list((bench.root / ".builders").iterdir()) == []


def test_a_locked_worktree_is_refused_before_anything_changes(bench):
    bench.reach("pr", "air")
    bench.git("worktree", "lock", bench.worktree())

    with pytest.raises(Refused, match="is locked"):
        bench.clean_up(abandon=True)

    assert bench.standing().state == "waiting"


@pytest.mark.parametrize("start", ["HEAD", "main"])
def test_a_worktree_that_is_on_other_work_is_neither_used_nor_removed(bench, start):
    bench.reach("pr", "air")
    root, turns = bench.worktree(), bench.turns()
    bench.git("switch", "-qc", "other", start, cwd=root)
    bench.write("notes.txt", "mine", root)

    with pytest.raises(Refused, match="is not on builder/air-1"):
        bench.run()
    bench.clean_up(abandon=True)

    assert (bench.turns(), bench.standing().state) == (turns, "abandoned")
    assert bench.git("status", "--short", "--branch", cwd=root) == "## other\n?? notes.txt"


def test_a_copy_of_the_repository_leaves_the_originals_worktree_alone(bench):
    bench.reach("pr", "air")
    copy = bench.top / "copy"
    shutil.copytree(bench.root, copy, symlinks=True)
    before = bench.git_state()

    refusal = bench.porch("cleanup", 1, "--abandon", cwd=copy, status=1)
    assert "belongs to another repository" in refusal.err
    shutil.move(copy / ".builders/air-1", bench.top / "away")
    bench.porch("cleanup", 1, "--abandon", cwd=copy)

    assert (bench.git_state(), bench.standing().state) == (before, "waiting")
