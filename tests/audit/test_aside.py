"""With the record kept aside, the audit ties what was delivered to the approved change."""

import re

import pytest

from tests.support.aside import (
    PULL,
    approved,
    at_the_gate,
    clone,
    colleague_pushes,
    merge_by,
    set_aside,
    squash_by_hand,
)
from tests.support.bench import FIX


def test_the_documented_job_audits_the_pull_request_from_a_detached_clone(bench):
    at_the_gate(bench)
    job = clone(bench)
    bench.git("checkout", "-q", "--detach", f"origin/{PULL}", cwd=job)
    assert "pr is not approved" in bench.porch("audit", "--base", "main", cwd=job, status=1).out

    bench.approve_gate()
    bench.git("fetch", "-q", cwd=job)
    bench.porch("audit", "--base", "main", cwd=job)

    bench.commit({"extra.sh": "echo unseen\n"}, job)
    said = bench.porch("audit", "--base", "main", cwd=job, status=1).out
    assert re.search(r"\Wthis checkout is not the change that was approved, in extra.sh", said)


@pytest.mark.parametrize("files", [{"extra.sh": "unseen\n"}, {"answer.sh": "echo 43\n"}])
def test_the_audit_finds_what_a_squash_added_or_changed(bench, files):
    approved(bench)
    squash_by_hand(bench, "Squashed\n\nPorch-Project: 1", files)
    bench.commit(message="Cover\n\nPorch-Project: 1")

    [path] = files
    [gap] = bench.audit().gaps
    assert re.fullmatch(rf"the commit \w{{10}} is not the change that was approved, in {path}", gap)


def test_work_that_was_merged_without_its_approval_fails_the_audit(bench):
    at_the_gate(bench)
    squash_by_hand(bench)

    assert "never approved" in bench.status()["reason"]
    assert bench.audit(partial=True).gaps == [
        "its work is in main, and its last gate is not approved"
    ]


def test_a_revert_is_seen_and_so_is_an_edit_of_the_records(bench):
    approved(bench)
    merge_by(bench, "squash")
    bench.git("revert", "--no-edit", "HEAD")
    assert "reverted" in bench.status()["reason"]
    assert bench.audit().gaps == []

    bench.git("worktree", "add", "-q", bench.top / "records", "porch/records")
    bench.commit({"codev/reviews/1-answer-42.md": "Better words.\n"}, bench.top / "records")

    assert bench.audit().gaps == ["porch/records has been edited, in codev/reviews/1-answer-42.md"]


def test_the_audit_holds_after_a_colleagues_pull_puts_the_squash_on_a_side_line(bench):
    approved(bench)
    other = clone(bench)
    merge_by(bench, "squash")
    bench.commit({"mine.txt": "Mine.\n"})
    bench.git("push", "-q", "origin", "main")
    bench.commit({"theirs.txt": "Theirs.\n"}, other)
    bench.git("pull", "-q", "--no-rebase", "--no-edit", cwd=other)

    bench.porch("audit", 1, cwd=other)


def test_the_audit_finds_a_commit_that_was_added_to_the_pull_request_and_merged(bench):
    approved(bench)
    theirs = colleague_pushes(bench, {"extra.sh": "unseen\n"})
    bench.git("fetch", "-q")
    assert f"{PULL} is not the change that was approved" in bench.audit().gaps[0]

    bench.git("merge", "--no-ff", "--no-edit", theirs)

    assert bench.audit().gaps[0].endswith("is not the change that was approved, in extra.sh")


def test_the_audit_holds_for_a_rebase_of_several_commits(bench):
    set_aside(bench)
    bench.script("implement", f"echo a > a.txt; git add a.txt; git commit -qm First; {FIX}")
    bench.reach(None, "air")

    merge_by(bench, "rebase")

    assert bench.git("rev-list", "--count", "before..main") == "2"
    assert (bench.audit().gaps, bench.audit().notes) == ([], [])


def test_a_squash_is_noted_if_the_code_moved_on_and_may_not_have_a_false_twin(bench):
    approved(bench)
    bench.commit({"other.sh": "echo meanwhile\n"}, message="Not it\n\nPorch-Project: 1")
    twin = bench.git("rev-parse", "HEAD")[:10]
    bench.commit({"codev/reviews/2-other.md": "No code.\n"})
    squash_by_hand(bench, "Squashed\n\nPorch-Project: 1")
    squash = bench.git("rev-parse", "HEAD")[:10]

    report = bench.audit()

    assert report.gaps == [f"the commit {twin} names the project, and is not its work"]
    assert report.notes == [
        f"the commit {squash} joined the work to changes that it was not tested with, in other.sh"
    ]


def test_work_that_a_reset_took_off_the_base_is_noted(bench):
    approved(bench)
    merge_by(bench, "squash")
    bench.git("reset", "-q", "--hard", "before")

    assert bench.audit().notes == ["it was merged, but main here does not have its work"]


def test_a_pull_request_is_not_judged_before_its_approval(bench):
    at_the_gate(bench)
    colleague_pushes(bench, {"extra.sh": "unseen\n"})
    bench.git("fetch", "-q")

    assert bench.audit(partial=True).gaps == []


def test_a_fault_that_the_local_base_and_the_remotes_share_is_given_once(bench):
    approved(bench)
    squash_by_hand(bench, "Squashed\n\nPorch-Project: 1", {"extra.sh": "unseen\n"})
    bench.git("push", "-q", "origin", "main")
    bench.commit({"later.txt": "Not pushed.\n"})

    assert len(bench.audit().gaps) == 1
