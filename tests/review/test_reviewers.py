"""What reviewers are given, and when their reviews count."""

import pytest

from porch.actions.consult import consult
from tests.support.bench import APPROVE, FIX, OBJECT


def verdicts(summary):
    return {opinion.model: opinion.verdict for opinion in summary.round.opinions}


def test_reviewers_run_at_once_and_see_the_task_the_plan_the_diff_and_the_checks(bench):
    bench.reviewers("one", "two")
    for me, other in (("one", "two"), ("two", "one")):
        bench.script(
            me, f"touch $HOME/{me}; until test -e $HOME/{other}; do sleep 0.02; done; {APPROVE}"
        )
    bench.configure({"porch": {"agent": {"timeout": 30}}})

    bench.reach("pr")

    prompt = bench.prompt("two")
    assert all(
        part in prompt
        for part in ("# Reviewer", "Answer 42", '"phase_1"', "+echo 42", "tests: passed")
    )
    assert "status.yaml" not in prompt
    assert prompt.count("The answer is now 42.") == 1
    assert list(verdicts(bench.show()).items()) == [("one", "APPROVE"), ("two", "APPROVE")]


def test_the_diff_holds_only_the_branchs_changes_when_the_base_has_moved_on(bench):
    bench.git("checkout", "-qb", "develop")
    bench.commit({"earlier.txt": "on develop\n"})
    bench.reach("dev-approval")
    bench.commit({"later.txt": "on develop\n"})

    bench.go_on("pr")

    assert "+echo 42" in bench.prompt("reviewer")
    assert "on develop" not in bench.prompt("reviewer")


def test_a_large_diff_is_handed_over_whole_as_a_file(bench):
    bench.script("implement", f"{FIX}; seq 40000 > big.txt")
    read = (
        "grep -cx +40000 $(sed -n 's/.*all of it from `\\([^`]*\\)`.*/\\1/p' "
        '"$calls/reviewer.1.prompt")'
    )
    bench.script("reviewer", f'echo "SUMMARY: saw $({read})"; {APPROVE}')

    bench.reach("pr", "air")

    [opinion] = bench.show().round.opinions
    assert (opinion.verdict, opinion.summary) == ("APPROVE", "saw 1")
    assert len(bench.prompt("reviewer")) < 20_000


@pytest.mark.parametrize(("quorum", "warned"), [(1, False), (2, True)])
def test_a_reviewer_that_crashes_did_not_run_and_the_quorum_decides(bench, quorum, warned):
    bench.reviewers("good", "crash", "limited", quorum=quorum)
    bench.script("crash", f"{APPROVE}; exit 1")
    bench.script("limited", "echo 'You have hit your rate limit.'")

    bench.reach("pr", "air")

    summary = bench.show()
    assert verdicts(summary) == {
        "good": "APPROVE",
        "crash": "DID_NOT_RUN",
        "limited": "DID_NOT_RUN",
    }
    assert ("no review quorum" in bench.warnings()) == warned


def test_consult_on_demand_is_advice_and_moves_nothing(bench):
    bench.script("reviewer", OBJECT)
    bench.reach("dev-approval")

    review, was_due = bench.act(consult, "1")

    [finding] = review.objections
    assert (finding.id, finding.file, finding.line) == ("F1", "answer.sh", 1)
    assert (review.opinions[0].model, review.has_quorum, was_due) == ("script", True, False)
    assert bench.where() == ("implement", "waiting")
    bench.approve_gate()
