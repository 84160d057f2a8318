"""Each required check must have run as the base requires, and passed on the final content."""

from dataclasses import replace

import pytest

from porch.audit import checks
from porch.audit.report import AuditReport
from porch.protocol.model import Check, Phase
from tests.audit.projects import edited, finished_pir, gate, logged, reading, setting

TESTS = "the check tests of implement"
STALE = "ran on other content; `porch run 1` runs it again"


@pytest.fixture(scope="module")
def state(saved):
    with reading(saved.top(finished_pir)) as project:
        yield project.state()


def findings(state, *edits, completed=3, was_rewritten=False):
    """Return the gaps and the notes, once the first `completed` phases are over."""
    state = edited(state, *edits)
    report = AuditReport(state.status)
    checks.verify(state, state.protocol.phases[:completed], report, was_rewritten=was_rewritten)
    return report.gaps, report.notes


def result(phase, name, **fields):
    return lambda record: record["checks"][phase][name].update(fields)


def no_result(phase, name):
    return lambda record: record["checks"][phase].pop(name)


def with_tests(state, **settings):
    """Return the state as it is if the base has these settings for the check `tests`."""
    plan, implement, review = state.protocol.phases
    check = Check(command="sh run-tests.sh", **settings)
    implement = implement.model_copy(update={"checks": {**implement.checks, "tests": check}})
    return with_phases(state, plan, implement, review)


def with_phases(state, *phases):
    return replace(state, protocol=state.protocol.model_copy(update={"phases": list(phases)}))


def test_honest_results_pass(state):
    assert findings(state) == ([], [])


@pytest.mark.parametrize(
    ("forged", "fault"),
    [
        ({"outcome": "failed"}, "failed"),
        ({"outcome": "skipped"}, "was skipped, which .codev/config.json on main does not allow"),
        ({"outcome": "not applicable"}, "was not applicable, it says, but main requires it"),
        ({"command": "true"}, "ran `true`, and main requires `sh run-tests.sh`"),
        ({"digest": "other"}, STALE),
    ],
)
def test_a_result_that_is_not_what_the_base_asks_for_is_a_gap(state, forged, fault):
    assert findings(state, result("implement", "tests", **forged)) == ([f"{TESTS} {fault}"], [])


def test_a_check_of_any_completed_phase_that_never_ran_is_a_gap(state):
    gaps, _ = findings(state, no_result("plan", "plan_exists"), no_result("implement", "tests"))

    assert gaps == ["the check plan_exists of plan never ran", f"{TESTS} never ran"]


def test_pre_approval_excuses_a_phases_checks_unless_the_final_content_must_pass_them(state):
    gaps, _ = findings(
        state,
        logged("pre-approved", "plan"),
        logged("pre-approved", "implement"),
        no_result("plan", "plan_exists"),
        no_result("implement", "tests"),
    )

    assert gaps == [f"{TESTS} never ran"]


def test_a_project_that_codev_began_need_have_no_results(state):
    assert findings(state, setting(log=[], checks={})) == ([], [])


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [({"optional": True}, "failed"), ({"skip": True}, "skipped"), ({}, "not proven")],
)
def test_a_weak_result_that_the_base_allows_is_pointed_out(state, settings, outcome):
    weak = result("implement", "tests", outcome=outcome, detail="why")

    assert findings(with_tests(state, **settings), weak) == ([], [f"{TESTS}: {outcome} (why)"])


def test_a_check_need_not_apply_if_the_change_misses_its_paths(state):
    absent = result("implement", "tests", outcome="not applicable", command=None)

    assert findings(with_tests(state, paths=["web/**"]), absent) == ([], [])
    assert findings(with_tests(state, paths=["*.sh"]), absent)[0] != []


def test_the_final_content_does_not_say_whether_an_earlier_check_applied(state):
    assert findings(state, result("plan", "plan_exists", outcome="not applicable")) == ([], [])


def test_a_command_that_the_base_does_not_name_is_pointed_out_only_if_it_was_set_elsewhere(state):
    detected = result("implement", "build", outcome="passed", command="make")
    note = "the check build of implement ran `make`, by settings that are not on main"

    assert findings(state, detected) == ([], [])
    assert findings(state, detected, result("implement", "build", rule="local")) == ([], [note])


def test_a_result_from_before_a_squash_or_a_rebase_is_only_pointed_out(state):
    found = findings(state, result("implement", "tests", digest="other"), was_rewritten=True)

    assert found == ([], [f"{TESTS} ran before the work was put onto a newer main"])


@pytest.mark.parametrize(
    ("dev_approval", "gaps"),
    [
        ({"status": "pending"}, [f"{TESTS} {STALE}"]),
        ({"status": "approved"}, [f"{TESTS} {STALE}"]),
        ({"status": "pending", "requested_at": None}, []),
    ],
)
def test_results_must_be_current_at_a_gate_but_not_during_the_work(state, dev_approval, gaps):
    stale = result("implement", "tests", digest="other")
    place = setting(phase="implement"), gate("dev-approval", **dev_approval)

    assert findings(state, stale, *place, completed=1) == (gaps, [])


def test_after_the_merge_the_checks_of_the_delivering_phase_are_still_the_final_ones(state):
    state = with_phases(state, *state.protocol.phases, Phase(id="verify", after_merge=True))
    stale = result("review", "document_exists", digest="other")

    gaps, _ = findings(state, stale, setting(phase="verify"))

    assert gaps == [f"the check document_exists of review {STALE}"]


def in_a_batch(**changes):
    """The batch has the record's own results of implement, with these changed or, by None, gone."""

    def edit(record):
        results = {}
        for name, own in record["checks"]["implement"].items():
            if changes.get(name, {}) is not None:
                results[name] = own | changes.get(name, {})
        record["batch"] = {"base": "b", "members": [], "digest": "d", "checks": results}

    return edit


@pytest.mark.parametrize(
    ("changes", "gaps"),
    [
        ({"real_change": None, "build": None}, []),
        ({"tests": None}, [f"in its batch, {TESTS} never ran"]),
        ({"tests": {"outcome": "failed"}}, [f"in its batch, {TESTS} failed"]),
        (
            {"tests": {"command": "true"}},
            [f"in its batch, {TESTS} ran `true`, and main requires `sh run-tests.sh`"],
        ),
    ],
)
def test_a_command_that_ran_on_the_work_must_have_passed_on_its_batch(state, changes, gaps):
    assert findings(state, in_a_batch(**changes)) == (gaps, [])


def test_a_batch_stands_in_for_results_from_before_a_squash(state):
    edits = [result("implement", "tests", digest="other"), in_a_batch()]

    assert findings(state, *edits, was_rewritten=True) == ([], [])


@pytest.mark.parametrize(
    ("preapproved", "edit", "gaps"),
    [
        ({"plan"}, no_result("plan", "plan_exists"), []),
        (set(), no_result("plan", "plan_exists"), ["the check plan_exists of plan never ran"]),
        ({"implement"}, no_result("implement", "tests"), [f"{TESTS} never ran"]),
    ],
)
def test_where_results_are_signed_the_log_excuses_none(state, monkeypatch, preapproved, edit, gaps):
    monkeypatch.setattr(type(state.content), "signs_evidence", True)
    monkeypatch.setitem(vars(state.content), "preapproved", preapproved)

    assert findings(state, edit, logged("pre-approved", "plan"))[0] == gaps
    # To pass for one of Codev's, which has no results, excuses only the earlier phases.
    assert findings(state, edit, setting(log=[]))[0] == [gap for gap in gaps if TESTS in gap]
