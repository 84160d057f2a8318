"""How gates, reviews, blocks and mistakes read, and what is never printed."""

from tests.protocol.own import BRANCHING, write_protocol
from tests.support import points
from tests.support.bench import FIX, OBJECT


def test_show_gives_the_objections_their_answers_and_the_warnings(bench):
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted - The book explains it.'")
    bench.reach("pr", "air")

    shown = bench.porch("show", 1).out

    assert "script requested changes" in shown
    assert "F1 [blocking] answer.sh:1 The answer is not explained." in shown
    assert "the builder disagrees: The book explains it." in shown
    assert "== Risk: high ==\n! high: 1 blocking finding is open" in shown


def test_show_gives_what_has_changed_since_a_rejection(bench):
    bench.start_project()
    bench.reject("Mention the towel.")
    bench.run()

    shown = bench.porch("show", 1).out

    assert "-Turn 1.\n+Turn 2." in shown.partition("Changed since plan-approval was rejected")[2]
    assert "Look out" not in shown


def test_consult_lists_the_findings_and_says_that_they_are_advice(bench):
    bench.prepare(points.at_the_gate)
    bench.script("reviewer", OBJECT)

    said = bench.porch("consult", 1).out

    assert "F1 [blocking] (script) answer.sh:1" in said
    assert "advice only and is not recorded" in said


def test_a_run_that_is_offered_another_protocol_says_how_to_take_it(bench):
    bench.script("implement", "echo '<signal>TOO_COMPLEX:needs a design</signal>'")

    said = bench.start("air", status=1).err

    assert "needs a design" in said.partition("Project 1 is blocked")[2]
    assert "porch run 1 --protocol pir" in said
    assert "is waiting at plan-approval" in bench.porch("run", 1, "--protocol", "pir").out


def test_a_run_whose_rejection_was_ignored_says_how_to_be_asked_again(bench):
    bench.start_project()
    bench.script("plan", "true")
    bench.reject("Again.")

    assert "porch gate 1" in bench.porch("run", 1, status=1).err.partition("nothing changed")[2]


def test_a_warning_about_the_repository_goes_to_standard_error(bench):
    bench.prepare(points.planner_started)
    bench.checks(typo={"skip": True})

    assert "! porch.checks.typo is not a check" in bench.porch("check", 1).err


def test_protocol_check_gives_the_way_round_a_gate_and_exits_1_on_a_mistake(bench):
    write_protocol(bench, BRANCHING)
    proof = bench.porch("protocol", "check", "own").out
    assert "! design-approval can be avoided: triage (TRIVIAL) → build → verified" in proof
    assert "✓ final lies on every path" in proof

    write_protocol(
        bench, "phases: [{id: a, instructions: x, next: verified}, {id: b, prompt: b.md}]", b="x"
    )

    assert "no path leads to b" in bench.porch("protocol", "check", "own", status=1).err


def test_nothing_is_hidden_from_the_approver(bench):
    bench.script(
        "implement",
        f"{FIX}; printf 'rm x\\0' > run.sh; echo '# ad\u200bmin \u202e \U000e0041' >> answer.sh",
    )
    bench.reach("dev-approval")

    shown = bench.porch("show", 1).out

    assert "# ad⟦U+200B⟧min ⟦U+202E⟧ ⟦U+E0041⟧" in shown
    assert "their content is not shown: run.sh" in shown


def test_next_reports_an_error_as_json(bench):
    answer = bench.porch("next", 9, status=1).json()

    assert (answer["status"], answer["phase"], answer["iteration"]) == ("error", "unknown", 0)


def test_a_key_in_a_command_is_not_printed(bench):
    bench.checks(tests={"command": "API_TOKEN=abcd1234efgh sh run-tests.sh"})
    ran = bench.porch("doctor", env={"PORCH_ARCHITECT_CMD": "wrapper --api-key wxyz5678abcd"})
    assert "run-tests.sh" in ran.out
    assert "wrapper" in ran.out
    assert "abcd" not in ran.text
