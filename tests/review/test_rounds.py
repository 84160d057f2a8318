"""Objections, answers and further rounds of review."""

import pytest

from porch.review.wording import disposition
from tests.support.bench import APPROVE, BREAK, FIX, OBJECT


def verdicts(bench):
    return [opinion.verdict for opinion in bench.show().round.opinions]


def answers(bench):
    """How the gate words the builder's answer to each blocking finding."""
    review = bench.show().round
    return [disposition(finding, review) for finding in review.objections]


def test_an_advisory_objection_is_answered_and_goes_to_the_person(bench):
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted - The book explains it.'")

    bench.reach("pr", "air")

    assert bench.turns() == ["implement", "pr", "reviewer", "pr"]
    assert "F1 (script) answer.sh:1 The answer is not explained." in bench.prompt("pr", 2)
    assert verdicts(bench) == ["REQUEST_CHANGES"]
    assert answers(bench) == ["the builder disagrees: The book explains it."]
    assert "1 blocking finding is open" in bench.warnings()
    body = bench.pull_request().body
    assert "requested changes" in body
    assert "builder disagrees: The book explains it." in body
    assert "1 blocking finding is open" in body
    assert bench.test_runs == 1


def test_a_fix_voids_the_checks_and_a_claimed_fix_with_no_change_is_called_that(bench):
    bench.script("reviewer", OBJECT)
    bench.script(
        "pr",
        "write review.md",
        f"{BREAK}; echo 'F1: fixed'",
        f"{FIX}; echo '# implement 1' >> answer.sh",
    )

    bench.reach("pr", "air")

    assert "wanted 42" in bench.prompt("pr", 3)
    assert answers(bench) == ["the builder says fixed, but changed nothing"]


def test_every_blocking_finding_must_be_answered(bench):
    bench.script("reviewer", f"echo '- [blocking] Another.'; {OBJECT}")
    bench.script(
        "pr",
        "write review.md",
        "echo 'F1: fixed'",
        "echo 'F1: fixed'; echo 'F2: deferred - Too large.'",
    )

    bench.reach("pr", "air")

    assert "does not answer F2" in bench.prompt("pr", 3)
    assert answers(bench)[1] == "the builder defers it to a follow-up: Too large."


def test_objections_in_every_round_end_with_a_person_even_where_there_is_no_gate(bench):
    bench.script("reviewer", OBJECT, OBJECT, OBJECT, APPROVE)
    bench.script("specify", "write plan.md", "echo 'F1: rebutted - It needs no explaining.'")

    bench.start_project("aspir")

    assert bench.turns() == ["specify", "reviewer"] * 3 + ["specify"]
    assert "The answer is not explained." in bench.prompt("reviewer", 2)
    assert "It needs no explaining." in bench.prompt("reviewer", 2)
    assert (bench.where(), bench.status()["gate"]) == (("specify", "waiting"), "specify-review")
    bench.go_on(None)
    report = bench.audit()
    assert (report.gaps, report.approvals["specify-review"]) == ([], "bound")


def test_approval_in_the_last_round_is_success(bench):
    bench.script("reviewer", OBJECT, OBJECT, APPROVE)

    bench.start_project("aspir")

    assert bench.status()["gate"] == "pr"


def test_old_reviews_are_not_reused_after_a_rollback(bench):
    bench.script("reviewer", APPROVE, OBJECT)
    bench.reach("pr", "air")

    bench.roll_back("implement")
    bench.run()

    assert verdicts(bench) == ["REQUEST_CHANGES"]


@pytest.mark.parametrize(
    ("mode", "gates"),
    [
        ("none", ["pr"]),
        ("parent", ["specify-review", "plan-review", "phase_1-review", "phase_2-review", "pr"]),
    ],
)
def test_consultation_none_and_parent_finish_with_two_plan_phases(bench, mode, gates):
    bench.configure({"porch": {"consultation": {"models": mode}}})

    bench.reach(None, "aspir")
    bench.merge()
    bench.approve_gate("verify-approval")

    record = bench.record()
    assert [entry["gate"] for entry in record["log"] if entry["event"] == "approved"] == [
        *gates,
        "verify-approval",
    ]
    assert [phase["status"] for phase in record["plan_phases"]] == ["complete", "complete"]
    assert (record["phase"], "reviewer" in bench.turns()) == ("verified", False)
    assert bench.audit().gaps == []
