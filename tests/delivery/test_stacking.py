"""A project that is based on another's branch follows that work to where it lands."""

import pytest

from porch.errors import Refused
from tests.support import points

PARENT = "builder/air-1"


def stacked(bench):
    """Project 1 waits at its last gate, and 2, which builds on it, is approved."""
    bench.prepare(points.at_the_gate)
    bench.script("implement", "echo two > two.txt")
    bench.run("2", protocol="air", task="Two", base=PARENT)
    bench.approve_gate(id="2")


def on_a_feature(bench):
    bench.git("checkout", "-qb", "feature")
    bench.commit({"other.txt": "x\n"})
    bench.reach("pr", "air")
    bench.git("checkout", "-q", "main")


def land_parent(bench, how):
    bench.approve_gate()
    if how == "porch":
        bench.merge()
    elif how == "squash":
        bench.git("merge", "--squash", PARENT)
        bench.commit()
    else:
        bench.commit({"other.txt": "x\n"})
        bench.git("rebase", "-q", "main", cwd=bench.worktree())
        bench.git("merge", "--ff-only", PARENT)


def assert_child_is_in_main(bench):
    assert (bench.root / "two.txt").exists()
    assert bench.audit("2").gaps == []
    assert bench.clean_up("2").outcome == "branch deleted"
    assert bench.standing("2").reason is None


@pytest.mark.parametrize("cleaned_up", [False, True])
@pytest.mark.parametrize("how", ["porch", "squash", "rebase"])
def test_it_lands_where_its_parent_did_with_the_approval_that_it_has(bench, how, cleaned_up):
    bench.prepare(stacked)
    land_parent(bench, how)
    if cleaned_up:
        bench.clean_up()

    assert bench.merge("2").pull.base == "main"

    assert bench.audit().gaps == []
    assert_child_is_in_main(bench)


def test_it_can_be_read_and_decided_before_it_has_followed(bench):
    bench.prepare(stacked)
    bench.roll_back("pr", "2")
    bench.run("2")
    land_parent(bench, "squash")
    bench.clean_up()

    shown = bench.porch("show", 2).out
    assert ("two.txt" in shown, "answer.sh" in shown) == (True, False)
    bench.approve_gate(id="2")
    bench.run("2", ends="finished")

    assert bench.record("2")["base"] == "main"


def test_it_is_not_merged_into_a_parent_that_is_approved(bench):
    bench.prepare(stacked)
    bench.approve_gate()
    before = bench.git_state()

    with pytest.raises(Refused, match="project 1, which is not merged yet"):
        bench.merge("2")

    assert bench.git_state() == before


def test_merged_into_a_parent_that_is_not_approved_it_is_judged_with_it(bench):
    bench.prepare(stacked)
    assert bench.merge("2").pull.base == PARENT

    with pytest.raises(Refused, match="content changed"):
        bench.approve_gate()
    bench.go_on(None)
    bench.merge()
    bench.clean_up()

    assert bench.merge("2").outcome == "already merged"
    assert_child_is_in_main(bench)


def test_merged_into_a_parent_that_had_landed_it_is_still_to_merge(bench):
    bench.prepare(stacked)
    land_parent(bench, "porch")
    bench.git("merge", "--no-edit", "--no-ff", "builder/air-2", cwd=bench.worktree())

    assert bench.standing("2").reason == "not merged yet"
    bench.merge("2")

    assert_child_is_in_main(bench)


def test_it_leaves_an_abandoned_parents_work_behind_once_it_is_told_to(bench):
    bench.prepare(stacked)
    bench.clean_up(abandon=True)
    with pytest.raises(Refused, match="project 1, which was abandoned"):
        bench.merge("2")

    bench.run("2", base="main")
    bench.merge("2")

    assert (bench.root / "answer.sh").read_text() == "echo 41\n"
    assert_child_is_in_main(bench)


def test_merged_by_hand_with_a_parent_that_no_one_approved_it_has_a_gap(bench):
    bench.prepare(stacked)
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-2")

    assert "no one approved, in answer.sh" in "".join(bench.audit("2").gaps)


@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_it_follows_any_branch_that_was_merged_and_deleted(bench, how):
    bench.prepare(on_a_feature)
    bench.git("merge", how, "feature")
    bench.commit()
    bench.git("branch", "-D", "feature")

    bench.approve_gate()

    assert bench.merge().pull.base == "main"
    assert bench.audit().gaps == []


def test_a_person_names_a_new_base_for_one_that_was_deleted_unmerged(bench):
    bench.prepare(on_a_feature)
    bench.approve_gate()
    bench.git("branch", "-D", "feature")
    with pytest.raises(Refused, match="--base"):
        bench.merge()

    bench.run(base="main")

    assert bench.merge().pull.base == "main"
    assert not (bench.root / "other.txt").exists()


@pytest.mark.parametrize("choice", ["main", "feature"])
def test_a_person_chooses_between_a_merged_branch_and_where_it_went(bench, choice):
    bench.prepare(on_a_feature)
    bench.approve_gate()
    bench.git("merge", "feature")
    with pytest.raises(Refused, match="has itself been merged into main"):
        bench.merge()

    bench.run(base=choice)

    assert bench.merge().pull.base == choice


def test_a_branch_that_was_only_cut_from_the_usual_base_is_a_base_like_any(bench):
    bench.git("branch", "release")
    bench.run(protocol="air", task="Answer", base="release")
    bench.approve_gate()
    bench.commit({"other.txt": "x\n"})

    assert bench.merge().pull.base == "release"


@pytest.mark.parametrize("damage", ["phase: pr\nphase: verified\n", ""])
def test_its_parent_is_known_although_its_own_copy_of_that_record_is_damaged(bench, damage):
    bench.prepare(stacked)
    bench.approve_gate()
    [record] = bench.worktree("2").glob("codev/projects/1-*/status.yaml")
    record.write_text(damage)
    bench.commit(root=bench.worktree("2"))
    before = bench.git("rev-parse", PARENT)

    with pytest.raises(Refused, match="builds on project 1, which is not merged yet"):
        bench.merge("2")

    assert bench.git("rev-parse", PARENT) == before
