"""Flags, standard input and the environment reach the action that a command takes."""

from tests.support import points
from tests.support.bench import FLAG, append


def test_approve_takes_an_edit_and_a_comment_and_knows_an_architect(bench):
    bench.start_project()
    append(bench.document("plans"))
    architect = {"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "ui"}

    bench.porch("approve", 1, FLAG, status=1, env=architect)
    bench.porch("approve", 1, FLAG, "--as-edited", "-m", "Read it twice.", env=architect)

    gate = bench.record()["gates"]["plan-approval"]
    assert (gate["channel"], gate["comment"]) == ("relayed by architect ui", "Read it twice.")


def test_an_approval_by_flag_is_recorded_as_that(bench):
    bench.start_project()

    assert "To go on: porch run 1" in bench.approve().out

    assert bench.record()["gates"]["plan-approval"]["channel"] == "flag"


def test_a_message_and_a_rejection_can_come_from_standard_input(bench):
    bench.start_project()

    bench.porch("send", 1, "-", stdin="The one from\nthe book.")
    bench.porch("reject", 1, "-m", "-", stdin="Mind\nthe towel.")

    assert [(item.kind, item.text) for item in bench.standing().status.feedback] == [
        ("message", "The one from\nthe book."),
        ("rejection", "Mind\nthe towel."),
    ]


def test_check_gives_json_and_reuses_no_pass_when_fresh(bench):
    bench.prepare(points.at_the_gate)

    for flags, reused in (([], True), (["--fresh"], False)):
        answer = bench.porch("check", 1, "--json", *flags).json()
        [tests] = [check for check in answer["checks"] if check["name"] == "tests"]
        assert (answer["passed"], tests["outcome"], tests["reused"]) == (True, "passed", reused)


def test_done_records_a_pull_request_and_its_merge(bench):
    bench.prepare(points.planner_started)

    assert bench.porch("done", 1, "--pr", 5, "--branch", "b").out == "Recorded PR #5.\n"
    assert bench.porch("done", 1, "--merged", 5).out == "Recorded that PR #5 is merged.\n"

    [pull] = bench.standing().status.pr_history
    assert (pull.pr_number, pull.branch, pull.merged) == (5, "b", True)


def test_next_needs_no_id_in_a_worktree(bench):
    bench.start_project()

    assert bench.porch("next", cwd=bench.worktree()).json()["gate"] == "plan-approval"


def test_protocol_new_extends_another_and_list_says_whose_it_is(bench):
    assert (
        "porch protocol check own" in bench.porch("protocol", "new", "own", "--extends", "air").out
    )

    listed = bench.porch("protocol", "list").out

    assert "own         implement → pr [pr] (this repository's)" in listed


def test_doctor_gives_json_and_exits_1_on_an_error(bench):
    bench.checks(tests=None)

    report = bench.porch("doctor", "--json", status=1).json()

    errors = [finding["topic"] for finding in report["findings"] if finding["level"] == "error"]
    assert (report["ok"], errors) == (False, ["checks"])
