"""Minor findings reach the builder at its next turn, and cost none of their own."""

from tests.support.bench import APPROVE, OBJECT, PLAN, REVIEW

MINOR = "echo '- [minor] answer.sh:1 The name is vague.'"
DEFER = "deferred - it is public"
REMINDER = "Bring it up to date"


def answers(bench, number=0):
    findings = bench.record()["reviews"][number]["opinions"][0]["findings"]
    return [(finding.get("disposition"), finding.get("answer")) for finding in findings]


def test_they_come_with_the_objections_and_need_no_answer(bench):
    bench.script("reviewer", f"{MINOR}; echo '- [minor] A typo.'; {OBJECT}")
    bench.script("pr", "write review.md", f"echo 'F1: rebutted - it is'; echo 'F2: {DEFER}'")

    bench.reach("pr", "air")

    assert "F2 (script) answer.sh:1 The name is vague." in bench.prompt("pr", 2)
    assert REMINDER in bench.prompt("pr", 2)
    assert REMINDER not in bench.prompt("pr", 1)
    assert answers(bench) == [("rebutted", "it is"), ("deferred", "it is public"), (None, None)]


def test_alone_they_wait_for_a_turn_that_is_due_anyway(bench):
    bench.script("reviewer", f"{MINOR}; {APPROVE}", APPROVE)
    bench.script("pr", "write review.md", f"echo '# why' >> answer.sh; echo 'F1: {DEFER}'")
    bench.reach("pr", "air")
    assert bench.turns() == ["implement", "pr", "reviewer"]

    bench.reject("Explain it.")
    bench.run()

    assert "The name is vague." in bench.prompt("pr", 2)
    assert REMINDER in bench.prompt("pr", 2)
    assert answers(bench) == [("deferred", "it is public")]
    assert "defers it to a follow-up: it is public" in bench.prompt("reviewer", 2)


def test_those_of_a_phase_that_is_over_reach_the_next_once(bench):
    bench.script("reviewer", f"{MINOR}; {APPROVE}", APPROVE)
    bench.script("plan", f"write plan.md; echo 'F1: {DEFER}'", "echo More. >> $PORCH_ARTIFACT")
    bench.reach("plan-approval", "spir")
    bench.reject("Again.")
    bench.run()

    assert "The name is vague." in bench.prompt("plan")
    assert "The name is vague." not in bench.prompt("plan", 2)
    assert answers(bench) == [("deferred", "it is public")]


def test_in_planner_mode_they_are_answered_in_the_rebuttal_file(bench):
    directory = "codev/projects/1-x"
    bench.init("aspir")
    bench.write("codev/specs/1-x.md", PLAN + REVIEW)
    bench.done()
    bench.write(f"{directory}/1-specify-iter1-a.txt", "- [minor] It is vague.\nVERDICT: APPROVE\n")
    bench.next()  # Asks for a fresh context.

    task = bench.next()["tasks"][0]["description"]
    rebuttal = f"{directory}/1-specify-iter1-rebuttals.md"
    assert "It is vague." in task
    assert rebuttal in task
    bench.write(rebuttal, f"F1: {DEFER}\n")
    bench.write("codev/plans/1-x.md", PLAN)
    bench.done()

    assert answers(bench) == [("deferred", "it is public")]
