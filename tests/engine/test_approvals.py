"""What makes an approval valid."""

from dataclasses import replace

import pytest

from porch.engine.approvals import Flaw, flaws, is_lasting
from tests.engine.fakes import WatchedFiles, at
from tests.engine.protocols import PIR, SPIR, STEPWISE, UNGATED

PLAN = PIR.phase("plan")


def flaws_of_plan(project):
    return flaws(project.now, PLAN, "plan-approval")


def with_every_flaw():
    project = at(PIR, "implement:build")
    project.edit_gate("plan-approval", digest="another plan", channel="pre-approved")
    files = WatchedFiles(project.files)
    files.is_signed = lambda name, gate: False
    return replace(project.now, content=files)


@pytest.mark.parametrize("preapproved", [(), ("plan",)])
def test_an_honest_approval_has_no_flaw(preapproved):
    project = at(PIR, "verified", preapproved=preapproved, requires_signatures=True)

    assert flaws_of_plan(project) == []


def test_a_gate_that_is_not_approved_has_no_other_flaw():
    project = at(PIR, "plan:gate", requires_signatures=True)
    project.edit_document("plan")

    assert flaws_of_plan(project) == [Flaw.NOT_APPROVED]
    assert flaws(project.now, PLAN, "not-in-the-record") == [Flaw.NOT_APPROVED]


def test_an_approval_without_a_signature():
    project = at(PIR, "implement:build", requires_signatures=True)
    project.edit_gate("plan-approval", signature=None)

    assert flaws_of_plan(project) == [Flaw.UNSIGNED]


@pytest.mark.parametrize("digest", ["plan", None])
def test_an_approval_that_was_written_by_hand(digest):
    project = at(PIR, "plan:gate")
    project.edit_gate("plan-approval", status="approved", digest=digest)

    assert flaws_of_plan(project) == [Flaw.NOT_LOGGED]


def test_an_approval_that_was_moved_by_hand_to_an_edited_document():
    project = at(PIR, "implement:build")
    project.edit_document("plan")
    project.edit_gate("plan-approval", digest="plan+")

    assert flaws_of_plan(project) == [Flaw.NOT_LOGGED]


def test_codevs_approval_needs_no_log_unless_it_claims_a_digest():
    project = at(PIR, "implement:build")
    project.forget_porch()
    assert flaws_of_plan(project) == []

    project.edit_gate("plan-approval", digest="plan")
    assert flaws_of_plan(project) == [Flaw.NOT_LOGGED]


def test_a_preapproval_that_the_base_does_not_have():
    project = at(PIR, "implement:build", preapproved=("plan",))
    project.change_files(preapproved=())

    assert flaws_of_plan(project) == [Flaw.NOT_PREAPPROVED]


def test_changed_content_is_a_flaw_even_of_an_approval_that_need_not_last():
    project = at(PIR, "review:build")
    project.edit_code()

    assert flaws(project.now, PIR.phase("implement"), "dev-approval") == [Flaw.CONTENT_CHANGED]
    assert flaws_of_plan(project) == []


def test_flaws_come_in_a_fixed_order():
    assert flaws(with_every_flaw(), PLAN, "plan-approval") == [
        Flaw.UNSIGNED,
        Flaw.NOT_LOGGED,
        Flaw.NOT_PREAPPROVED,
        Flaw.CONTENT_CHANGED,
    ]


def test_flaws_that_are_not_asked_for_are_not_looked_for():
    situation = with_every_flaw()

    assert flaws(situation, PLAN, "plan-approval", among=[]) == []
    assert situation.content.asked == set()


@pytest.mark.parametrize(
    ("protocol", "phase_id", "gate_name", "lasts"),
    [
        (PIR, "plan", "plan-approval", True),
        (PIR, "implement", "dev-approval", False),
        (PIR, "review", "pr", True),
        (SPIR, "review", "pr", True),
        (SPIR, "verify", "verify-approval", False),
        (STEPWISE, "build", "one-review", False),
        (UNGATED, "spec", "spec-review", True),
    ],
)
def test_which_approvals_must_last(protocol, phase_id, gate_name, lasts):
    assert is_lasting(protocol, protocol.phase(phase_id), gate_name) == lasts
