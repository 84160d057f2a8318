"""After a person's own git commands, status, merge, cleanup and audit agree on what has landed."""

import re
import subprocess

import pytest

from porch.errors import Refused
from tests.support import points

BRANCH = "builder/air-1"
CODE = ("answer.sh", "tests")


def reverted(bench):
    bench.prepare(points.merged_by_porch)
    bench.git("revert", "--no-edit", "-m1", "HEAD")


def squash_reverted(bench):
    bench.prepare(points.squashed)
    bench.git("revert", "--no-edit", "HEAD")


def code_reverted(bench):
    bench.prepare(points.merged_by_porch)
    bench.git("restore", "--source=HEAD^", "--staged", "--worktree", *CODE)
    bench.commit()


def merged_as_ours(bench):
    bench.prepare(points.approved)
    bench.git("merge", "-s", "ours", "--no-edit", BRANCH)


def merged_as_ours_over_the_same_lines(bench):
    bench.prepare(points.approved)
    bench.commit({"answer.sh": "echo 40\n", "tests/test_answer.sh": "true\n"})
    bench.git("merge", "-X", "ours", "--no-edit", BRANCH)


def assert_not_landed(bench, why):
    assert why in bench.standing().reason
    assert bench.next_command() is None
    before = bench.git_state()
    for command in (bench.merge, bench.clean_up):
        with pytest.raises(Refused, match=f"has not landed: .*{why}"):
            command()
    assert bench.git_state() == before


def do_as_hinted(bench):
    command = re.search("`(git .*?)`", bench.porch("status", 1).out)[1]
    env = bench.env | {"GIT_EDITOR": "true"}
    subprocess.run(["sh", "-c", command], cwd=bench.root, env=env, check=True)
    bench.commit()


def assert_landed(bench):
    assert (bench.root / "answer.sh").read_text().startswith("echo 42")
    assert bench.standing().reason is None
    assert bench.merge().outcome == "already merged"
    assert bench.audit().gaps == []
    assert bench.clean_up().outcome == "branch deleted"


@pytest.mark.parametrize("point", [reverted, squash_reverted, code_reverted])
def test_reverted_work_has_not_landed_until_the_revert_is_reverted(bench, point):
    point(bench)
    why = f"reverted on main by {bench.git('rev-parse', 'HEAD')[:12]}"
    bench.commit({"later.txt": "x\n"})

    assert_not_landed(bench, why)
    report = bench.audit()
    assert (report.gaps, why in report.notes[-1]) == ([], True)

    do_as_hinted(bench)
    assert_landed(bench)


def test_a_revert_shows_after_cleanup_and_under_later_edits_of_the_same_lines(bench):
    bench.prepare(points.cleaned_up)
    bench.git("restore", "--source=HEAD^", "--staged", "--worktree", *CODE)
    bench.commit()
    bench.commit({"answer.sh": "echo 7\n"})

    assert "reverted on main" in bench.standing().reason
    with pytest.raises(Refused, match="reverted on main"):
        bench.merge()


def test_work_that_is_later_rewritten_or_renamed_has_still_landed(bench):
    bench.prepare(points.merged_by_porch)
    bench.git("mv", "tests/test_answer.sh", "tests/test_42.sh")
    bench.commit({"answer.sh": "echo 41\n"})
    assert bench.standing().reason is None

    bench.git("reset", "-q", "--hard", "HEAD^")
    bench.git("rm", "-q", "tests/test_answer.sh")
    bench.commit({"answer.sh": "echo 43\n"})
    assert bench.standing().reason is None


def test_work_whose_record_alone_was_deleted_has_still_landed(bench):
    bench.prepare(points.merged_by_porch)
    bench.git("rm", "-rq", "codev/projects")
    bench.commit()

    assert bench.merge().outcome == "already merged"


def test_a_merge_that_left_the_changes_out_has_not_landed_them(bench):
    merged_as_ours(bench)

    assert_not_landed(bench, "left their changes out")
    assert bench.audit().gaps == ["main has its commits, but the merge left their changes out"]

    do_as_hinted(bench)
    assert_landed(bench)


def test_conflicts_that_were_all_resolved_against_the_work_have_not_landed_it(bench):
    merged_as_ours_over_the_same_lines(bench)

    assert_not_landed(bench, "left their changes out")


def test_a_squash_that_left_a_file_out_keeps_the_branch(bench):
    bench.prepare(points.approved)
    bench.git("merge", "--squash", BRANCH)
    bench.git("rm", "-qf", "tests/test_answer.sh")
    bench.commit()

    assert_not_landed(bench, "without its changes to tests/test_answer.sh")
    assert bench.audit().gaps


def test_a_copy_of_the_record_alone_is_no_merge(bench):
    bench.prepare(points.approved)
    bench.git("checkout", BRANCH, "--", "codev/projects")
    bench.commit()

    assert bench.standing().reason == "main has its record, but not its work"
    assert bench.audit().gaps
    with pytest.raises(Refused, match="not its work"):
        bench.clean_up()

    assert bench.merge().outcome == "merged"
    assert_landed(bench)


def test_work_is_merged_again_after_a_reset_of_the_base(bench):
    bench.prepare(points.merged_by_porch)
    bench.git("reset", "-q", "--hard", "HEAD^")

    assert bench.standing().reason == "not merged yet"
    assert bench.merge().outcome == "merged"
    assert_landed(bench)


def test_work_that_only_the_remotes_base_has_is_said_to_be_there(bench):
    bench.prepare(points.merged_by_porch)
    bench.add_remote()
    bench.git("reset", "-q", "--hard", "HEAD^")

    assert "already merged into origin/main" in bench.porch("merge", 1).out


def test_a_revert_counts_before_it_is_pushed(bench):
    bench.prepare(points.merged_by_porch)
    bench.add_remote()
    bench.git("revert", "--no-edit", "-m1", "HEAD")

    assert "reverted on main" in bench.standing().reason


@pytest.mark.parametrize("point", [points.verifying, points.verified])
@pytest.mark.parametrize(
    ("command", "why"),
    [("reset --hard HEAD^", "no longer has its work"), ("revert --no-edit -m1 HEAD", "reverted")],
)
def test_a_verification_does_not_vouch_for_work_that_the_base_lost(bench, point, command, why):
    bench.prepare(point)
    bench.git(*command.split())
    before = bench.git_state()

    assert why in bench.standing().reason
    with pytest.raises(Refused, match=why):
        bench.merge()
    assert bench.git_state() == before
