"""What is due next, and what a signal leads to."""

import pytest

from porch.engine import events
from porch.engine.steps import Need, event_for_signal
from porch.status.usage import Usage
from tests.engine.fakes import Project, at
from tests.engine.protocols import AIR, BRANCHING, PIR, SPIR, STAGED


@pytest.mark.parametrize(
    ("protocol", "state", "due"),
    [
        (PIR, "plan:build", Need.WORK),
        (PIR, "plan:check", Need.CHECKS),
        (PIR, "plan:ready", events.Asked()),
        (PIR, "plan:gate", Need.DECISION),
        (PIR, "plan:approved", events.Advanced()),
        (PIR, "review:review", Need.REVIEW),
        (PIR, "verified", Need.NOTHING),
        (AIR, "implement:ready", events.Advanced()),
        (STAGED, "deliver:ready", Need.PULL_REQUEST),
        (STAGED, "staging:build", Need.MERGE),
    ],
)
def test_what_is_due(protocol, state, due):
    assert at(protocol, state).due == due


def test_work_is_checked_again_before_its_merge():
    project = at(STAGED, "staging:build")
    project.rebase()

    assert project.due is Need.CHECKS


def test_a_block_comes_before_stale_evidence():
    project = at(PIR, "implement:build").apply(events.Blocked("no login"))
    project.edit_document("plan")

    assert project.due is Need.HELP


def test_nothing_is_due_in_a_project_that_codev_finished():
    project = at(PIR, "verified")
    project.forget_porch()

    assert project.due is Need.NOTHING


def test_work_in_one_phase_leaves_the_next_ones_preapproval_standing():
    assert at(SPIR, "plan:build", preapproved=("plan",)).due == events.PreApproved()


@pytest.mark.parametrize(
    "event", [events.Failed("red"), events.TurnEnded("claude", Usage(turns=1))], ids=repr
)
def test_a_phase_in_which_work_has_begun_is_not_passed_over(event):
    assert Project(PIR, preapproved=("plan",)).apply(event).due is Need.WORK


def test_a_rollback_to_a_preapproved_phase_asks_for_work():
    project = at(PIR, "implement:build", preapproved=("plan",))

    assert project.apply(events.RolledBack("plan", "Ada")).due is Need.WORK


@pytest.mark.parametrize(
    ("name", "reason", "event"),
    [
        ("REDESIGN", "too slow", events.Signalled("REDESIGN", "too slow")),
        ("BLOCKED", "no key", events.Blocked("no key")),
        ("BLOCKED", "", events.Blocked("the builder gave no reason")),
        ("TOO_COMPLEX", "huge", events.Blocked("TOO_COMPLEX: huge", offer="pir")),
        ("TOO_COMPLEX", "", events.Blocked("TOO_COMPLEX", offer="pir")),
        ("ODD", "x", events.Blocked("the builder sent ODD, which this phase does not know: x")),
    ],
)
def test_what_a_signal_leads_to(name, reason, event):
    assert event_for_signal(at(BRANCHING, "fix:build").now, name, reason) == event


def test_a_signal_over_its_limit_stops_for_a_person():
    project = at(BRANCHING, "fix:build").apply(events.Signalled("MEASURE")).run_to("fix:build")

    event = event_for_signal(project.now, "MEASURE", "still slow")
    assert event == events.Blocked("the builder has sent MEASURE more than 1 times: still slow")

    project.apply(event, events.Resumed())
    assert event_for_signal(project.now, "MEASURE", "") == events.Signalled("MEASURE")
