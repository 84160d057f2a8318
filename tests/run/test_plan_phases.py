"""A plan's phases are built and reviewed one by one."""

import pytest

from porch.errors import Refused
from tests.support.bench import FIX, PLAN, REVIEW


def test_a_plan_phase_called_review_does_not_review_the_review_phase(bench):
    bench.reviewers("codex")
    bench.git("checkout", "-qb", "work")
    bench.init("aspir")

    def cycle(step, files):
        bench.commit(files)
        bench.done()
        if step:
            bench.write(f"codev/projects/1-x/1-{step}-iter1-codex.txt", "VERDICT: APPROVE\n")
        bench.next()
        return bench.next()

    cycle("specify", {"codev/specs/1-x.md": PLAN})
    cycle("plan", {"codev/plans/1-x.md": PLAN.replace("phase_2", "review")})
    cycle("phase_1", {"answer.sh": "echo 42\n"})
    assert cycle("plan-review", {"answer.sh": "echo 42 # two\n"})["phase"] == "review"
    assert (
        cycle(None, {"codev/reviews/1-x.md": REVIEW, "answer.sh": "echo 666\n"})["status"]
        == "tasks"
    )


def test_spir_builds_and_reviews_each_phase_of_the_plan(bench):
    phases = ", ".join(
        f'{{"id": "step-{number}", "title": "Step {number}"}}' for number in range(4)
    )
    plan = (
        f'```json\n{{"other": 1}}\n```\n```json\n{{"phases": [{phases}]}}\n```\n'
        "## Phase 3: Step 2\nThe third."
    )
    (bench.agent / "four.md").write_text(plan)
    bench.script("plan", "write four.md")

    bench.reach(None, "spir")

    assert bench.turns() == [
        "specify",
        "reviewer",
        "plan",
        "reviewer",
        *["implement", "reviewer"] * 4,
        "review",
        "reviewer",
    ]
    assert "step-2" in bench.prompt("implement", 3)
    bench.run()
    assert bench.next_command() == "merge"
    bench.merge()
    assert bench.where() == ("verify", "waiting")
    with pytest.raises(Refused, match="not in main"):
        bench.clean_up()
    bench.approve_gate(comment="Works in production.")
    bench.merge()
    bench.clean_up()
    assert bench.record()["phase"] == "verified"
    assert bench.audit().gaps == []


def test_a_phase_of_the_plan_that_changes_nothing_is_not_done(bench):
    bench.script("implement", FIX)

    bench.start_project("aspir", ends="blocked")

    assert [phase["status"] for phase in bench.record()["plan_phases"]] == [
        "complete",
        "in_progress",
    ]
