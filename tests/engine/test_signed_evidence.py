"""Once the base lists an evidence key, only signed results, proofs and reviews count."""

import pytest

from porch.engine import events
from porch.status.proofs import Proofs
from tests.engine.fakes import SIGNATURE, Project, at, merged
from tests.engine.protocols import AIR, ASPIR, PIR, SPIR


def unsigned(phase_id):
    return f"the review of {phase_id} has no valid signature"


def reason(project):
    stale = project.now.stale_evidence
    return stale.reason if stale else None


def unproven(project):
    return [due.key for due in project.now.unproven_checks]


def test_a_project_that_is_signed_throughout_holds():
    project = Project(SPIR, signs_evidence=True).run_to("review:gate")

    assert project.now.evidence_holds
    assert not project.now.needs_new_review


def test_results_from_before_the_key_are_due_again_even_in_passed_phases():
    project = at(PIR, "implement:gate")
    before = [due.key for due in project.now.due_checks]
    assert unproven(project) == []

    project.change_files(signs_evidence=True)

    assert unproven(project) == [*before, ("plan", "plan_exists")]


def test_unsigned_proofs_are_dropped_with_the_next_checks():
    project = at(AIR, "implement:check")
    proofs = Proofs(digest="d", at="")
    project.apply(events.Checked({}, proofs), events.Checked({}))
    assert project.now.proofs == proofs

    project.change_files(signs_evidence=True)
    assert project.now.proofs is None
    assert project.apply(events.Checked({})).status.proofs is None

    signed = Proofs(digest="d", at="", signature=SIGNATURE)
    assert project.apply(events.Checked({}, signed)).now.proofs == signed


@pytest.mark.parametrize("step", ["ready", "gate", "finished"])
def test_an_unsigned_review_of_this_phase_does_not_hold(step):
    project = Project(AIR).run_to_rest() if step == "finished" else at(AIR, f"pr:{step}")

    project.change_files(signs_evidence=True)

    assert reason(project) == unsigned("pr")
    assert project.now.needs_new_review
    assert not project.now.review_holds


def test_nor_does_that_of_a_passed_phase_until_the_work_is_merged():
    before, after = at(ASPIR, "plan:build"), merged(ASPIR, "verify")

    for project in (before, after):
        project.change_files(signs_evidence=True)

    assert (reason(before), reason(after)) == (unsigned("specify"), None)


def test_a_signed_review_cannot_be_voided_or_taken_out():
    project = at(ASPIR, "implement:build", signs_evidence=True)
    of_spec, of_plan = project.status.reviews
    assert project.now.last_round_of(ASPIR.phases[0]) == of_spec

    project.edit_record(reviews=[of_spec, of_plan.model_copy(update={"void": True})])
    assert reason(project) == unsigned("plan")
    project.edit_record(reviews=[of_plan])
    assert reason(project) == unsigned("specify")


def test_no_review_is_asked_of_a_preapproved_phase_or_of_what_codev_passed():
    def needing(project):
        return [phase.id for phase in SPIR.phases if project.now.needs_signed_review(phase)]

    project = Project(SPIR, signs_evidence=True, preapproved=("specify",))
    assert needing(project) == ["plan", "implement", "review"]

    project.forget_porch()
    assert needing(project) == ["review"]
