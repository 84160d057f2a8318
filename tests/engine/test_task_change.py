"""A new task takes a project back to its start, and a new title takes it nowhere."""

import pytest

from porch.audit.replay import order_errors
from porch.engine import approvals, events
from porch.engine.steps import Need
from porch.status.usage import Usage
from tests.engine.fakes import Project, at, merged
from tests.engine.protocols import AIR, BRANCHING, PIR, SPIR, STAGED, STEPWISE, UNGATED

NEW_TASK = events.TaskChanged("Answer 43", "sha256:43", "Ada")


def approvals_logged(project):
    return [moment.gate for moment in project.status.log if moment.event == "approved"]


@pytest.mark.parametrize(
    "protocol", [PIR, AIR, SPIR, BRANCHING, STEPWISE, STAGED, UNGATED], ids=lambda one: one.name
)
def test_from_every_state_before_the_merge_all_is_asked_again(protocol):
    every_gate = approvals_logged(Project(protocol).run_to_rest())
    honest = Project(protocol)
    while not honest.now.past_merge:
        project = Project(protocol)
        project.status = honest.status
        asked_before = approvals_logged(project)

        project.apply(NEW_TASK)

        assert project.state == f"{protocol.phases[0].id}:build"
        assert project.status.subject == "Answer 43"
        assert not any(gate.approved or gate.waiting for gate in project.status.gates.values())
        assert all(review.void for review in project.status.reviews)
        assert approvals_logged(project.run_to_rest()) == asked_before + every_gate
        assert list(order_errors(protocol, project.status)) == []
        if honest.due is Need.NOTHING:
            break
        honest.apply(honest.honest_event(honest.due))


def test_merged_and_abandoned_work_keeps_its_task():
    abandoned = Project(PIR).apply(events.Abandoned("Ada"))

    for project in (merged(STAGED, "staging"), abandoned):
        assert "can no longer change" in project.refuses(NEW_TASK).message


def test_a_document_that_the_base_approved_for_the_old_task_is_asked_about():
    project = Project(SPIR, preapproved=("specify", "plan")).apply(NEW_TASK)

    project.run_to("plan:build")

    assert project.due is Need.WORK
    project.refuses(events.PreApproved())


def test_a_phase_that_a_signal_led_to_does_not_count_as_passed():
    project = Project(BRANCHING).apply(events.Signalled("TRIVIAL"), NEW_TASK)

    project.apply(events.Signalled("TRIVIAL"))

    assert project.state == "fix:build"
    assert project.now.passed_phases == []


def test_a_block_and_the_feedback_on_the_old_task_are_dropped():
    project = at(PIR, "implement:gate")
    project.apply(project.rejection(), events.Sent("Mind the cache.", "Ada"), events.Blocked("why"))

    project.apply(NEW_TASK)

    assert project.due is Need.WORK
    assert [kind for kind, _ in project.feedback()] == ["message", "message"]


def test_an_old_approval_that_is_put_back_by_hand_is_a_flaw():
    project = at(PIR, "plan:approved")
    old = project.status.gates["plan-approval"]

    project.apply(NEW_TASK).edit_gate("plan-approval", **old.model_dump())

    flaws = approvals.flaws(project.now, PIR.phase("plan"), "plan-approval")
    assert flaws == [approvals.Flaw.NOT_LOGGED]


def test_a_turn_that_was_cut_short_is_no_work_on_the_new_task():
    project = Project(PIR).apply(NEW_TASK, events.TurnEnded("claude", Usage(turns=1)))
    assert project.now.returns_for_new_task

    project.apply(events.TurnEnded("claude", Usage(turns=1), project.status.feedback))
    assert not project.now.returns_for_new_task


def test_a_title_voids_nothing():
    project = at(PIR, "verified")
    gates = project.status.gates

    project.apply(events.Retitled("A better name", "Ada"))

    assert (project.status.subject, project.status.gates) == ("A better name", gates)
    assert project.due is Need.NOTHING


def test_no_work_counts_for_a_new_task_until_some_is_handed_in():
    project = at(PIR, "implement:build")
    assert (project.now.has_work_for_its_task, project.now.returns_for_new_task) == (True, False)

    project.apply(NEW_TASK)
    assert (project.now.has_work_for_its_task, project.now.returns_for_new_task) == (False, True)

    project.apply(events.HandedIn(heard=project.status.feedback)).run_to("plan:gate")
    assert (project.now.has_work_for_its_task, project.now.returns_for_new_task) == (True, False)
    assert project.run_to("implement:build").now.returns_for_new_task


@pytest.mark.parametrize(
    ("issue", "from_issue", "is_own"), [(7, False, True), (7, True, False), (None, False, False)]
)
def test_a_task_that_parts_from_its_issue_is_marked(issue, from_issue, is_own):
    project = Project(PIR)
    project.edit_record(issue=issue, followups=2)

    project.apply(events.TaskChanged("Answer 43", "sha256:43", "Ada", from_issue))

    assert (project.status.own_task, project.status.followups) == (is_own, 0)
