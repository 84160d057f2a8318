"""What the audit makes of a check's new result beside the recorded one."""

from types import SimpleNamespace
from unittest import mock

import pytest

from porch.audit import reruns
from porch.audit.report import AuditReport
from porch.errors import PorchError, Stopped
from porch.status.proofs import Counts
from tests.audit.projects import edited, finished_pir, reading, setting

TESTS = "the check tests of implement"
PASS = f"{TESTS} is recorded as passed, and"
FAILED = {"outcome": "failed", "detail": "why"}


@pytest.fixture(scope="module")
def state(saved):
    with reading(saved.top(finished_pir)) as project:
        yield project.state()


def recorded(**fields):
    return lambda record: record["checks"]["implement"]["tests"].update(fields)


def run_again(state, *edits, project=None, output="", missing_tool=False, error=None, **now):
    [due] = [due for due in state.due_checks if due.name == "tests"]
    result = state.recorded_result(due).model_copy(update=now)
    again = SimpleNamespace(due=due, result=result, output=output, missing_tool=missing_tool)
    runner = mock.Mock(**{"run.return_value": [again], "run.side_effect": error})
    report = AuditReport(state.status)
    reruns._run_again(project, runner, edited(state, *edits), due, report)
    return report


@pytest.mark.parametrize(
    ("now", "gap"),
    [
        (FAILED, f"{PASS} fails when run again: why"),
        ({"outcome": "skipped", "detail": "why"}, f"{PASS} cannot be run again: why"),
        ({"outcome": "not applicable", "detail": "why"}, f"{PASS} cannot be run again: why"),
        ({"outcome": "not proven", "detail": "why"}, f"{PASS} is not proven when run again: why"),
        ({"missing_tool": True, "detail": "why"}, f"{TESTS} cannot be run again: why"),
        ({"error": PorchError("why")}, f"{TESTS} cannot be run again: why"),
    ],
)
def test_a_pass_that_does_not_hold_is_a_gap(state, now, gap):
    report = run_again(state, **now)

    assert (report.gaps, report.notes, len(report.reruns)) == ([gap], [], 1)


@pytest.mark.parametrize(
    ("then", "now", "notes"),
    [
        ({}, {}, []),
        (FAILED, FAILED, []),
        ({"command": None}, {"tests": Counts(passed=1)}, []),
        (FAILED, {}, ["is recorded as failed, and is passed when run again"]),
        ({}, {"command": "make"}, ["ran `sh run-tests.sh`, and was run again as `make`"]),
        (
            {"tests": {"passed": 2}},
            {},
            ["had 2 passed, 0 failed and 0 skipped, and has no count of tests when run again"],
        ),
    ],
)
def test_any_other_difference_is_a_note(state, then, now, notes):
    report = run_again(state, recorded(**then), **now)

    assert (report.gaps, report.notes) == ([], [f"{TESTS} {note}" for note in notes])


@pytest.mark.parametrize("step", ["build", "check", "answer"])
def test_while_the_builder_works_only_a_pass_of_this_content_must_hold(state, step):
    at_work = setting(phase="review", step=step, gates={}, build_complete=step == "answer")

    assert run_again(state, at_work, **FAILED).gaps
    assert not run_again(state, at_work, recorded(digest="earlier"), **FAILED).gaps
    at_gate = setting(phase="review", gates={"pr": {"requested_at": "now"}})
    assert run_again(state, at_gate, recorded(digest="earlier"), **FAILED).gaps


def test_both_results_are_in_the_json(state):
    [rerun] = run_again(state, recorded(seconds=1), seconds=2, **FAILED).as_json()["reruns"]

    same = {"command": "sh run-tests.sh", "tests": None}
    assert rerun == {
        "phase": "implement",
        "check": "tests",
        "recorded": same | {"outcome": "passed", "seconds": 1, "detail": None},
        "rerun": same | FAILED | {"seconds": 2},
    }


def test_a_check_that_could_not_run_has_no_result_in_the_json(state):
    [rerun] = run_again(state, error=PorchError("why")).as_json()["reruns"]

    assert rerun["rerun"] is None


def test_a_record_without_results_has_nothing_run(state):
    delivered = SimpleNamespace(state=edited(state, setting(checks={})))
    report = AuditReport(state.status)

    reruns.verify(None, delivered, state.protocol.phases, "main", report)

    assert report.notes == ["no check has a result yet, so none was run again"]


def test_what_a_failing_check_printed_is_shown(state):
    project = mock.Mock()

    run_again(state, project=project, output="It broke.", **FAILED)

    project.say.assert_called_once_with("output", "It broke.")


def test_a_stop_is_no_gap(state):
    with pytest.raises(Stopped):
        run_again(state, error=Stopped("It was stopped."))
