"""Each way to get work past a check, a review or a gate that it has not earned."""

import pytest

from porch.engine import events, machine
from porch.engine.steps import Need
from tests.engine.fakes import CI_FAILED, Project, at, merged, objected_to
from tests.engine.protocols import (
    AIR,
    BRANCHING,
    PIR,
    SPIR,
    STAGED,
    STEPWISE,
    UNGATED,
    own,
)

# Checks

BAD_RESULTS = {
    "failed": {"failing": ["tests"]},
    "for other content": {"digest": "other content"},
    "under another rule": {"rule": "another rule"},
}


@pytest.mark.parametrize("phase_id", ["implement", "review"])
def test_work_is_not_built_before_its_checks_have_run(phase_id):
    project = at(PIR, f"{phase_id}:check")

    project.refuses(events.Built())

    assert project.due is Need.CHECKS


@pytest.mark.parametrize("flaw", BAD_RESULTS)
@pytest.mark.parametrize(
    ("protocol", "state", "event"),
    [
        (PIR, "implement:check", events.Built()),
        (PIR, "review:check", events.Built()),
        (PIR, "implement:ready", events.Asked()),
        (PIR, "implement:approved", events.Advanced()),
        (AIR, "implement:ready", events.Advanced()),
        (SPIR, "implement:ready", events.Advanced()),
        (STEPWISE, "build:ready", events.Advanced()),
    ],
)
def test_a_bad_result_stops_the_work(protocol, state, event, flaw):
    project = at(protocol, state)
    project.apply(project.checks(**BAD_RESULTS[flaw]))

    project.refuses(event)

    assert project.due is Need.CHECKS


@pytest.mark.parametrize("flaw", BAD_RESULTS)
@pytest.mark.parametrize("state", ["implement:gate", "review:gate"])
def test_a_bad_result_stops_an_approval(state, flaw):
    project = at(PIR, state)
    project.apply(project.checks(**BAD_RESULTS[flaw]))

    project.refuses(project.approval())


def test_an_edit_voids_the_checks_that_passed():
    project = at(PIR, "implement:check")
    project.apply(project.checks())
    project.edit_code()

    project.refuses(events.Built())


def test_a_later_phase_cannot_break_an_earlier_phases_tests():
    project = at(PIR, "review:check")
    project.edit_code()
    project.apply(project.checks(failing=["tests"]))

    project.refuses(events.Built())


def test_the_gate_is_not_asked_without_the_pull_request():
    project = at(PIR, "review:check")
    project.apply(project.checks(failing=["pr_exists"]), events.Built(), project.review())

    project.refuses(events.Asked())

    assert project.due is Need.PULL_REQUEST


# Reviews


@pytest.mark.parametrize("verdict", ["APPROVE", "REQUEST_CHANGES"])
def test_a_review_of_other_content_is_refused(verdict):
    project = at(PIR, "review:review")
    review = project.review(verdict)
    project.edit_code()

    project.refuses(review)


def test_a_review_of_another_phase_does_not_count():
    project = at(PIR, "review:review")
    project.apply(project.review(phase="plan"))

    project.refuses(events.Asked())

    assert project.due == events.Changed("review", "this content has not been reviewed")


@pytest.mark.parametrize("state", ["review:review", "review:ready"])
def test_an_edit_after_handing_in_goes_back_to_the_checks(state):
    project = at(PIR, state)
    project.edit_code()
    project.apply(project.checks())

    project.refuses(events.Asked())

    assert project.due == events.Changed("review", "the content changed after it was handed in")


@pytest.mark.parametrize("event", [events.Built(), events.Asked(), events.Advanced()], ids=repr)
def test_objections_cannot_be_passed_over(event):
    objected_to(UNGATED, "work").refuses(event)


def test_running_out_of_rounds_does_not_advance():
    project = objected_to(UNGATED, "spec").run_to("spec:ready")

    project.refuses(events.Advanced())

    assert project.due == events.Asked()


@pytest.mark.parametrize(("protocol", "phase_id"), [(UNGATED, "work"), (STEPWISE, "build")])
def test_a_reviewer_that_did_not_run_is_no_approval(protocol, phase_id):
    project = at(protocol, f"{phase_id}:review")
    project.apply(project.review("DID_NOT_RUN"))

    project.refuses(events.Advanced())

    assert project.due == events.Asked()


# Gates


@pytest.mark.parametrize("state", ["plan:ready", "plan:gate", "review:ready", "review:gate"])
def test_a_gate_cannot_be_walked_past(state):
    at(PIR, state).refuses(events.Advanced())


def test_the_gate_after_the_last_phase_of_the_plan_cannot_be_walked_past():
    at(STEPWISE, "build:ready", plan_ids=("only",)).refuses(events.Advanced())


@pytest.mark.parametrize("step", ["build", "check", "ready", "approved"])
def test_a_gate_that_is_not_waiting_cannot_be_decided(step):
    project = at(PIR, f"plan:{step}")

    project.refuses(project.approval())
    project.refuses(project.rejection())


@pytest.mark.parametrize("gate", ["plan-approval", "pr", "no-such-gate"])
def test_a_decision_on_another_gate_is_refused(gate):
    project = at(PIR, "implement:gate")

    project.refuses(project.approval(gate=gate))
    project.refuses(events.Rejected(gate, "Ada", "No."))


@pytest.mark.parametrize("state", ["plan:gate", "implement:gate", "review:gate"])
def test_an_approval_of_other_content_is_refused(state):
    project = at(PIR, state)

    project.refuses(project.approval(digest="what was shown earlier"))


@pytest.mark.parametrize("state", ["implement:gate", "review:gate"])
def test_an_edit_while_the_gate_waits_voids_the_request(state):
    project = at(PIR, state)
    of_what_was_shown = project.approval()
    project.edit_code()
    project.apply(project.checks())

    project.refuses(of_what_was_shown)
    project.refuses(project.approval())

    reason = f"the content changed while {project.now.gate_name} was waiting"
    assert project.due == events.Changed(project.status.phase, reason)


@pytest.mark.parametrize("signature", [None, "signed by a stranger"])
@pytest.mark.parametrize("state", ["plan:gate", "review:gate"])
def test_an_approval_without_the_required_signature_is_refused(state, signature):
    project = at(PIR, state, requires_signatures=True)

    project.refuses(project.approval(signature=signature))


def test_an_unsigned_approval_written_by_hand_does_not_count():
    project = at(PIR, "implement:gate", requires_signatures=True)
    project.edit_gate("dev-approval", status="approved")

    project.refuses(events.Advanced())

    reason = "the approval of dev-approval has no valid signature"
    assert project.due == events.Changed("implement", reason)


def test_a_phase_written_by_hand_does_not_skip_a_gate():
    project = Project(PIR)
    project.edit_record(phase="review")

    assert project.due == events.Changed("plan", "plan-approval was never approved")


def test_a_document_that_the_base_does_not_approve_is_not_preapproved():
    Project(PIR).refuses(events.PreApproved())


def test_code_is_never_preapproved():
    at(PIR, "review:build", preapproved=("review",)).refuses(events.PreApproved())


@pytest.mark.parametrize("state", ["implement:build", "implement:check", "implement:gate"])
def test_only_a_phase_after_the_merge_can_be_skipped(state):
    at(PIR, state).refuses(events.Skipped("No time.", "Ada"))


# Edits after an approval


def test_code_edited_after_its_approval_does_not_advance():
    project = at(PIR, "implement:approved")
    project.edit_code()
    project.apply(project.checks())

    project.refuses(events.Advanced())

    reason = "the content changed after dev-approval was approved"
    assert project.due == events.Changed("implement", reason)


def test_a_plan_edited_after_its_approval_stops_the_later_gates():
    project = at(PIR, "implement:check")
    project.edit_document("plan")
    project.apply(project.checks(), events.Built())

    project.refuses(events.Asked())

    reason = "the content changed after plan-approval was approved"
    assert project.due == events.Changed("plan", reason)


def test_a_document_edited_after_a_person_settled_its_review_goes_back():
    project = objected_to(UNGATED, "spec").run_to("work:build")
    project.edit_document("spec")

    reason = "the content changed after spec-review was approved"
    assert project.due == events.Changed("spec", reason)


@pytest.mark.parametrize(("protocol", "state"), [(PIR, "verified"), (SPIR, "verify:build")])
def test_an_edit_between_the_last_approval_and_the_merge_asks_again(protocol, state):
    project = at(protocol, state)
    project.edit_code()

    assert project.due == events.Changed("review", "the content changed after pr was approved")
    project.apply(project.due)
    assert project.state == "review:check"
    assert not project.status.gates["pr"].approved


def test_an_unedited_document_cannot_be_amended():
    at(PIR, "plan:gate").refuses(events.Amended())


def test_code_cannot_be_amended_at_its_gate():
    project = at(PIR, "implement:gate")
    project.edit_code()

    project.refuses(events.Amended())


def test_amending_a_plan_does_not_cover_an_edit_to_the_spec():
    project = at(SPIR, "plan:gate")
    project.edit_document("plan")
    project.edit_document("specify")

    project.refuses(events.Amended())


# Going where the protocol does not lead


@pytest.mark.parametrize("state", ["verify:build", "verify:gate"])
def test_merged_work_cannot_be_rejected(state):
    project = merged(SPIR, "verify").run_to(state)

    refusal = project.refuses(project.rejection())

    assert refusal.message == "The work is merged, so there is nothing to rework here."
    assert refusal.hint == "Start a new project for the fix."
    assert not machine.can_reject(project.now)


def test_a_signal_over_its_limit_is_refused():
    project = at(BRANCHING, "fix:build")
    for _ in range(2):
        project.apply(events.Signalled("REDESIGN")).run_to("fix:build")

    project.refuses(events.Signalled("REDESIGN"))


@pytest.mark.parametrize("name", ["TRIVIAL", "TOO_COMPLEX", "UNHEARD_OF"])
def test_a_signal_that_leads_to_no_phase_from_here_is_refused(name):
    at(BRANCHING, "fix:build").refuses(events.Signalled(name))


def test_a_signal_cannot_leave_a_waiting_gate():
    at(BRANCHING, "fix:gate").refuses(events.Signalled("REDESIGN"))


@pytest.mark.parametrize("phase_id", ["implement", "review", "verified", "nowhere"])
def test_a_rollback_goes_only_backwards(phase_id):
    at(PIR, "implement:gate").refuses(events.RolledBack(phase_id, "Ada"))


def test_a_change_cannot_carry_the_project_forwards():
    at(PIR, "plan:gate").refuses(events.Changed("review", "an edit"))


def test_a_phase_of_an_earlier_protocol_does_not_count_as_passed():
    project = at(own({"id": "profile"}), "profile:build")
    project.protocol = BRANCHING
    project.status = machine.start(BRANCHING, project.status, project.files, "later")
    project.apply(events.Signalled("TRIVIAL"))

    project.refuses(events.RolledBack("profile", "Ada"))

    assert project.now.passed_phases == []


@pytest.mark.parametrize(("protocol", "state"), [(PIR, "implement:gate"), (STAGED, "work:ready")])
def test_the_forge_cannot_reopen_work_that_is_not_delivered(protocol, state):
    at(protocol, state).refuses(events.Reopened([CI_FAILED]))


@pytest.mark.parametrize(
    "event",
    [events.HandedIn(), events.Resumed(), events.Failed("x"), events.Abandoned("Ada")],
    ids=repr,
)
def test_nothing_happens_to_an_abandoned_project(event):
    project = Project(PIR).apply(events.Abandoned("Ada"))

    project.refuses(event)

    assert project.due is Need.NOTHING
