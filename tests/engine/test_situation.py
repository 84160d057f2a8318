"""Which evidence holds for the files as they are."""

from dataclasses import replace

import pytest

from porch.engine import events
from porch.engine.steps import next_step
from tests.engine.fakes import Project, WatchedFiles, at, merged, objected_to
from tests.engine.protocols import AIR, PIR, SPIR, STAGED, UNGATED


def unproven(project):
    return [due.name for due in project.now.unproven_checks]


def test_a_document_gate_judges_its_document_and_a_code_gate_the_change():
    project = Project(PIR)

    assert project.now.judged_digest() == "plan"
    assert project.now.judged_digest(PIR.phase("implement")) == project.files.change
    assert project.now.judged_digest(PIR.phase("review")) == project.files.change


def test_a_phase_after_the_merge_judges_the_change_that_was_merged():
    project = merged(SPIR, "verify")
    delivered = project.files.change
    project.edit_code()

    assert project.now.judged_digest() == delivered
    assert project.now.evidence_holds


def test_the_merged_change_is_the_one_that_was_built_whatever_is_logged_after_it():
    project = at(STAGED, "deliver:approved").apply(events.Noted(["a note"]), events.Advanced())

    assert project.now.judged_digest() == project.files.change


def test_codevs_verify_phase_judges_that_there_was_a_merge():
    project = at(SPIR, "verify:build")
    project.forget_porch()

    assert project.now.judged_digest() == "merged"
    assert project.run_to_rest().status.gates["verify-approval"].digest == "merged"


def test_an_edit_to_a_document_leaves_the_build_and_the_tests_standing():
    project = at(AIR, "pr:ready")
    project.edit_document("pr")

    assert unproven(project) == ["real_change", "document_exists"]


def test_checks_pass_while_only_the_pull_request_is_missing():
    project = at(AIR, "pr:check")
    project.apply(project.checks(failing=["pr_exists"]))

    assert unproven(project) == ["pr_exists"]
    assert project.now.checks_pass
    assert not project.now.evidence_holds


def test_code_may_change_after_an_earlier_gate():
    project = at(PIR, "review:build")
    project.edit_code()

    assert project.now.stale_evidence is None


def test_a_document_that_no_person_approved_may_change():
    project = at(UNGATED, "work:build")
    project.edit_document("spec")

    assert project.now.stale_evidence is None


def test_the_earliest_stale_phase_is_named():
    project = at(SPIR, "review:gate")
    project.edit_document("plan")
    project.edit_document("specify")

    assert project.now.stale_evidence.phase.id == "specify"


def test_a_missing_signature_is_named_before_an_edit():
    project = at(PIR, "implement:build", requires_signatures=True)
    project.edit_gate("plan-approval", signature=None)
    project.edit_document("plan")

    reason = project.now.stale_evidence.reason
    assert reason == "the approval of plan-approval has no valid signature"


def test_an_approval_needs_its_signature_even_after_the_merge():
    project = merged(STAGED, "staging")
    project.change_files(requires_signatures=True)
    project.edit_gate("pr", signature=None)

    assert project.now.stale_evidence.phase.id == "deliver"


def test_a_finished_record_needs_its_last_approval():
    project = at(PIR, "verified")
    project.edit_gate("pr", status="pending", requested_at=None)

    assert project.due == events.Changed("review", "pr was never approved")


def test_the_machine_takes_a_hand_edit_at_its_word():
    project = at(PIR, "plan:gate")
    project.edit_gate("plan-approval", status="approved", channel="pre-approved")

    assert project.due == events.Advanced()


def test_codev_may_have_passed_a_phase_without_its_gate():
    project = Project(PIR)
    project.forget_porch()
    project.edit_record(phase="implement")

    assert project.now.stale_evidence is None


def test_an_approval_that_porch_adds_to_codevs_record_binds():
    project = Project(PIR)
    project.forget_porch()
    project.run_to("implement:build").edit_document("plan")

    assert project.now.stale_evidence.phase.id == "plan"


@pytest.mark.parametrize("step", ["review", "gate", "approved"])
def test_codevs_record_binds_to_no_content(step):
    project = at(SPIR, f"specify:{step}")
    project.forget_porch()
    project.edit_document("specify")

    assert project.now.stale_evidence is None
    assert project.now.review_holds == (step != "review")


def test_porchs_own_gate_does_not_stand_for_a_review():
    project = at(SPIR, "specify:gate")
    project.edit_record(reviews=[])

    assert not project.now.review_holds


def test_work_that_codev_hands_in_is_not_held_to_an_earlier_phases_digest():
    project = at(SPIR, "plan:build")
    project.edit_record(build_complete=True)

    assert (project.state, project.now.stale_evidence) == ("plan:review", None)


def test_a_review_with_objections_holds_once_they_are_answered():
    project = objected_to(UNGATED, "spec")
    assert not project.now.review_holds

    project.edit_document("spec")
    assert project.run_to("spec:ready").now.review_holds


@pytest.mark.parametrize("step", ["build", "ready", "gate", "approved"])
def test_an_edited_document_can_be_amended_only_while_its_gate_waits(step):
    project = at(PIR, f"plan:{step}")
    project.edit_document("plan")

    assert project.now.can_amend == (step == "gate")


@pytest.mark.parametrize(
    ("state", "asked"),
    [
        ("plan:build", {"preapproved"}),
        ("plan:check", set()),
        ("review:check", {"documents", "is_signed", "signs_evidence", "tree", "code"}),
    ],
)
def test_only_the_digests_that_matter_are_computed(state, asked):
    project = at(PIR, state)
    files = WatchedFiles(project.files)
    now = replace(project.now, content=files)

    next_step(now)

    assert not now.unchanged
    assert files.asked == asked
