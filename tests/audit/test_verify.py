"""The whole audit of one project: what it says of the record's beginning, and of its end."""

import pytest

from porch.audit.verify import audit
from porch.errors import PorchError
from tests.audit.projects import (
    finished_on_the_base,
    finished_pir,
    gate,
    logged,
    rewrite,
    setting,
)

BEGUN_BY_CODEV = "begun without porch's log, so earlier phases and checks cannot be verified"


@pytest.fixture
def on_branch(bench, saved, open_project):
    saved.copy(finished_pir, bench)
    return open_project()


@pytest.fixture
def on_base(bench, saved, open_project):
    saved.copy(finished_on_the_base, bench)
    return open_project()


def unfinish(record):
    """Take the project back to just before it finished, with its last gate approved."""
    record["phase"] = record["log"].pop()["phase"]


def test_an_honest_project_has_no_gap_and_its_report_lists_every_gate(bench, on_branch):
    report = audit(on_branch).as_json()

    (note,) = report.pop("notes")
    assert note.endswith("; changed since: codev/reviews/1-answer-42.md")
    assert report == {
        "id": "1",
        "protocol": "pir",
        "phase": "verified",
        "approvals": {"plan-approval": "bound", "dev-approval": "bound", "pr": "bound"},
        "gaps": [],
        "evidence_signers": [],
        "reruns": [],
        "timeline": bench.record()["log"],
    }


def test_the_pin_the_log_the_gates_and_the_checks_are_all_verified(on_base):
    pin = on_base.location.root / on_base.location.directory / "protocol.yaml"
    pin.write_text(pin.read_text().replace("  gate:", "  checks: {lint: 'true'}\n  gate:"))
    rewrite(on_base, logged("reopened", "work"), gate("done", status="pending"))

    assert audit(on_base).gaps == [
        "the pinned protocol differs from tiny on main",
        "the record is at verified, but its log ends in work",
        "done was never approved",
        "the check lint of work never ran",
    ]


def test_incidents_are_pointed_out_and_are_no_gap(on_base):
    rewrite(on_base, logged("incident", "work", text="an edit was undone"))

    report = audit(on_base)

    assert (report.gaps, report.notes) == ([], ["incident in work: an edit was undone"])


def test_the_base_that_the_auditor_names_beats_the_records(bench, on_base):
    bench.git("branch", "release", on_base.record.status.start)
    rewrite(on_base, gate("done", channel="pre-approved"))

    assert audit(on_base, "release").gaps[0].endswith("is not approved on release")


# The beginning


def test_a_branch_that_is_its_own_base_is_a_gap(on_branch):
    rewrite(on_branch, setting(base="builder/pir-1"))

    assert audit(on_branch).gaps[0] == "the record names its own branch as its base"


@pytest.mark.parametrize(
    ("base", "gaps"),
    [(None, []), ("main", ["porch started this project, but its log has lost its beginning"])],
)
def test_only_codevs_records_may_have_no_log(on_base, base, gaps):
    rewrite(on_base, setting(log=[], base=base), gate("done", digest=None))

    report = audit(on_base)

    assert (report.gaps, report.notes[-1]) == (gaps, BEGUN_BY_CODEV)


# The end


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (gate("done", status="pending"), "done is not approved"),
        (gate("done", status="pending", requested_at=None), "it is in its work phase"),
        (setting(abandoned=True), "abandoned"),
    ],
)
def test_an_unfinished_project_is_a_gap_or_in_a_partial_audit_a_note(on_base, edit, reason):
    rewrite(on_base, unfinish, edit)

    whole, partial = audit(on_base), audit(on_base, partial=True)

    assert (whole.gaps, whole.notes) == ([f"not finished: {reason}"], [])
    assert (partial.gaps, partial.notes) == ([], [f"not finished: {reason}"])


def test_work_whose_last_gate_is_approved_counts_as_finished(on_base):
    rewrite(on_base, unfinish)

    report = audit(on_base, partial=True)

    assert (report.approvals, report.gaps, report.notes) == ({"done": "bound"}, [], [])


def test_approved_work_that_the_branch_lacks_is_a_gap(bench, on_branch):
    root = on_branch.location.root
    bench.git("rm", "--cached", "answer.sh", cwd=root)
    bench.git("commit", "-m", "Leave it out", cwd=root)

    assert audit(on_branch).gaps == ["the approved work is not all committed"]


def test_a_merged_branch_passes_until_it_grows(bench, on_branch):
    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    assert audit(on_branch).gaps == []

    bench.commit({"answer.sh": "echo 666\n"}, on_branch.location.root)

    gap = "this branch has changes that came after the project was merged"
    assert audit(on_branch).gaps == [gap]


def test_a_squashed_project_passes_on_a_base_that_moved_before_and_after(
    bench, on_branch, open_project
):
    bench.commit({"before.txt": "x\n"})
    bench.git("merge", "--squash", "builder/pir-1")
    bench.commit()
    bench.git("worktree", "remove", on_branch.location.root)
    bench.git("branch", "-D", "builder/pir-1")
    bench.write("answer.sh", "echo afterwards\n")

    report = audit(open_project())

    assert report.gaps == []
    assert "the check tests of implement ran before the work was put onto a newer main" in (
        report.notes
    )


def test_a_clone_that_lacks_the_projects_beginning_is_refused(bench, on_branch):
    clone = bench.top / "clone"
    bench.git("clone", "-q", "--depth=1", "--no-single-branch", bench.root.as_uri(), clone)
    bench.git("checkout", "-q", "builder/pir-1", cwd=clone)

    with pytest.raises(PorchError) as refusal:
        bench.audit(base="main", cwd=clone)

    assert refusal.value.message == "This clone is too shallow to show how project 1 began."


def test_a_merge_that_left_the_work_out_is_a_gap(bench, on_branch):
    bench.git("merge", "--no-ff", "--no-edit", "--strategy=ours", "builder/pir-1")

    assert "main has its commits, but the merge left their changes out" in audit(on_branch).gaps


def test_a_revert_is_only_noted(bench, on_branch):
    bench.git("merge", "--no-ff", "--no-edit", "builder/pir-1")
    bench.git("revert", "--no-edit", "--mainline=1", "HEAD")

    report = audit(on_branch)

    assert report.gaps == []
    assert any(note.startswith("it was merged, and then reverted on") for note in report.notes)
