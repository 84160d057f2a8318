"""The audit judges what arrived in the base, however a person merged it."""

import pytest

from tests.support import points

BRANCH = "builder/air-1"


def two_approved(bench):
    bench.prepare(points.approved)
    bench.script("implement", "echo two > two.txt")
    bench.reach(None, "air", "2")


def second_builds_on_the_first(bench):
    bench.prepare(points.approved)
    bench.script("implement", "echo two > two.txt; echo '# More' >> answer.sh")
    bench.run("2", protocol="air", task="Two", base=BRANCH)
    bench.approve_gate(id="2")


def findings(bench, id="1"):
    report = bench.audit(id)
    return "\n".join(report.gaps), "\n".join(report.notes)


def test_a_merge_by_porch_has_nothing_to_remark(bench):
    bench.prepare(points.approved)
    bench.commit({"other.txt": "x\n"})
    bench.merge()

    assert findings(bench) == ("", "")


def test_a_clean_merge_with_a_base_that_moved_is_noted_as_untested(bench):
    bench.prepare(points.approved)
    bench.commit({"other.txt": "x\n"})
    bench.git("merge", "--no-edit", BRANCH)

    gaps, notes = findings(bench)

    merge = bench.git("rev-parse", "HEAD")[:10]
    assert not gaps
    assert notes == (
        f"the merge {merge} joined the work to changes that it was not tested with, in other.txt"
    )


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize("path", ["answer.sh", "extra.txt"])
def test_what_a_merge_adds_by_itself_is_a_gap_even_after_cleanup(bench, how, path):
    bench.prepare(points.approved)
    if path == "answer.sh":
        bench.commit({path: "echo 40\n"})
    bench.git("merge", "--no-commit", how, BRANCH, check=False)
    bench.commit({path: "echo broken\n"})
    bench.git("worktree", "remove", bench.worktree())
    bench.git("branch", "-D", BRANCH)

    assert "approved" in findings(bench)[0]


@pytest.mark.parametrize("way", ["octopus", "another branch"])
@pytest.mark.parametrize("stranger", [False, True])
def test_work_that_comes_along_must_be_another_projects_and_approved(bench, way, stranger):
    bench.prepare(two_approved)
    branches = ["builder/air-2", BRANCH]
    if stranger:
        bench.git("checkout", "-qb", "stranger")
        bench.commit({"extra.txt": "x\n"})
        branches.append("stranger")
        bench.git("checkout", "-q", "main")
    if way == "another branch":
        bench.git("checkout", "-qb", "integration")
        for branch in branches:
            bench.git("merge", "--no-ff", "--no-edit", branch)
        bench.git("checkout", "-q", "main")
        branches = ["integration"]
    bench.git("merge", "--no-ff", "--no-edit", *branches)

    gaps, notes = findings(bench)

    if stranger:
        assert (gaps[20:], notes) == (" has changes that no one approved, in extra.txt", "")
    else:
        assert (gaps, notes.endswith("not tested with, in two.txt")) == ("", True)


@pytest.mark.parametrize("flaw", ["rolled back", "edited", "unreadable"])
def test_another_project_that_comes_along_needs_an_approval_that_holds(bench, flaw):
    bench.prepare(two_approved)
    worktree = bench.worktree("2")
    if flaw == "rolled back":
        bench.roll_back("implement", id="2")
    elif flaw == "edited":
        bench.commit({"two.txt": "edited\n"}, worktree)
    else:
        bench.record_path("2").write_text("{")
        bench.commit(root=worktree)
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-2", BRANCH)

    gaps, _ = findings(bench)

    assert "no one approved" in gaps
    assert gaps.endswith("two.txt")


def test_two_approved_projects_may_come_in_one_merge_when_one_builds_on_the_other(bench):
    bench.prepare(second_builds_on_the_first)
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-2")

    assert findings(bench, "1")[0] == ""
    assert findings(bench, "2")[0] == ""


def test_an_evil_merge_into_another_branch_is_a_gap_when_that_arrives(bench):
    bench.prepare(points.approved)
    bench.git("checkout", "-qb", "integration")
    bench.git("merge", "--no-ff", "--no-commit", BRANCH)
    bench.commit({"extra.txt": "x\n"})
    bench.git("checkout", "-q", "main")
    bench.git("merge", "--no-ff", "--no-edit", "integration")

    assert "no one approved, in extra.txt" in findings(bench)[0]


def test_a_pull_that_merges_porchs_merge_is_no_gap(bench):
    bench.prepare(points.cleaned_up)
    bench.commit({"theirs.txt": "x\n"})
    bench.git("branch", "theirs")
    bench.git("reset", "-q", "--hard", "HEAD~2")
    bench.commit({"ours.txt": "x\n"})
    bench.git("merge", "--no-edit", "theirs")

    assert findings(bench) == ("", "")


def test_a_fast_forward_brings_what_followed_the_approval_too(bench):
    bench.prepare(points.approved)
    bench.commit({"extra.txt": "x\n"}, bench.worktree())
    bench.git("merge", "--ff-only", BRANCH)

    assert "not what was approved" in findings(bench)[0]

    # Only the branch tells that commit from one that was made on the base.
    assert bench.clean_up().outcome == "branch kept"
    assert "not what was approved" in findings(bench)[0]


@pytest.mark.parametrize("evil", [False, True])
def test_a_fast_forward_to_a_branch_that_merged_the_base_in(bench, evil):
    bench.prepare(points.approved)
    worktree = bench.worktree()
    bench.commit({"other.txt": "x\n"})
    bench.git("merge", "--no-commit", "main", cwd=worktree)
    bench.commit({"extra.txt": "x\n"} if evil else {}, worktree)
    bench.git("merge", "--ff-only", BRANCH)

    gaps, notes = findings(bench)

    assert bool(gaps) == evil
    assert "ran before the work was put onto a newer main" in notes


def test_a_rebase_whose_conflict_was_resolved_is_a_gap(bench):
    bench.prepare(points.approved)
    bench.commit({"answer.sh": "echo 40\n"})
    bench.git("rebase", "-q", "-X", "theirs", "main", cwd=bench.worktree())
    bench.git("merge", "--ff-only", BRANCH)

    assert "not what was approved" in findings(bench)[0]
