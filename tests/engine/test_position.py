"""What the record alone shows."""

import pytest

from porch.engine import events, machine
from porch.engine.position import DueCheck
from porch.protocol.model import Check
from porch.status.model import Result
from tests.engine.fakes import CI_FAILED, Project, at, merged, objected_to
from tests.engine.protocols import AIR, BRANCHING, BUGFIX, PIR, SPIR, STAGED, STEPWISE, UNGATED, own


def passed(project):
    return [phase.id for phase in project.now.passed_phases]


def due_checks(project):
    return [f"{due.phase.id}.{due.name}" for due in project.now.due_checks]


def test_a_finished_project_is_in_the_phase_where_it_ended():
    signals = {"EASY": {"when": "it is", "to": "short"}}
    protocol = own({"id": "long", "signals": signals, "next": "verified"}, {"id": "short"})

    project = Project(protocol).apply(events.Signalled("EASY")).run_to("verified")

    assert project.now.phase.id == "short"


def test_a_project_that_codev_finished_is_in_the_last_phase():
    project = at(PIR, "verified")
    project.forget_porch()

    assert project.now.phase.id == "review"


@pytest.mark.parametrize(
    ("protocol", "recorded", "build_complete", "step"),
    [
        (UNGATED, None, False, "build"),
        (UNGATED, None, True, "review"),
        (UNGATED, "check", True, "review"),
        (UNGATED, "answer", True, "review"),
        (UNGATED, "gate", True, "review"),
        (UNGATED, "review", False, "build"),
        (UNGATED, "ready", False, "build"),
        (PIR, None, True, "build"),
        (PIR, "ready", False, "ready"),
        (PIR, "approved", False, "build"),
    ],
)
def test_codevs_keys_beat_the_recorded_step(protocol, recorded, build_complete, step):
    project = Project(protocol)
    project.edit_record(step=recorded, build_complete=build_complete)

    assert project.now.step == step


def test_codev_can_send_answered_work_back_to_review():
    project = objected_to(UNGATED, "spec")
    project.edit_record(step=None)

    assert project.now.step == "review"


def test_a_gate_is_waiting_only_in_a_project_that_goes_on():
    project = at(PIR, "plan:gate")
    assert project.now.at_gate

    project.edit_record(abandoned=True)
    assert not project.now.at_gate
    assert not at(PIR, "plan:approved").now.at_gate


def test_the_version_has_the_form_that_stored_turns_hold():
    assert at(PIR, "implement:gate").now.version == "implement:gate:1:4"


@pytest.mark.parametrize(
    "event",
    [
        events.Failed("red"),
        events.Reopened([CI_FAILED]),
        events.Abandoned("Ada"),
    ],
    ids=repr,
)
def test_the_version_changes_even_if_the_step_does_not(event):
    project = at(AIR, "pr:build")
    before = project.now.version

    assert project.apply(event).now.version != before


def test_the_version_changes_with_the_protocol():
    project = Project(AIR)
    before = project.now.version

    project.status = machine.repin(AIR, project.status, project.files, "later", "Ada")

    assert project.now.version != before


def test_each_phase_of_the_plan_has_its_own_review():
    project = at(STEPWISE, "build:ready")
    assert project.now.review_round.plan_phase == "one"

    assert project.apply(events.Advanced()).now.review_round is None


def test_a_plan_that_is_under_way_does_not_hold_up_another_phases_gate():
    project = at(STEPWISE, "build:build").apply(events.Changed("plan", "an edit"))

    assert project.now.gate_name == "plan-approval"


def test_the_passed_phases_follow_the_signals():
    project = Project(BRANCHING).apply(events.Signalled("TRIVIAL"))
    assert passed(project) == []

    project.apply(events.Signalled("REDESIGN")).run_to("fix:build")
    assert passed(project) == ["design"]

    project.apply(events.Signalled("MEASURE"))
    assert passed(project) == ["design"]

    project.run_to("fix:build")
    assert passed(project) == ["design", "profile"]

    project.apply(events.RolledBack("design", "Ada")).run_to("fix:build")
    assert passed(project) == ["design"]


def test_a_phase_off_the_main_path_has_passed_what_the_log_shows():
    project = at(BRANCHING, "design:build")
    project.edit_record(phase="profile")

    assert passed(project) == ["triage", "design"]


def test_a_phase_that_the_protocol_has_lost_is_not_passed():
    project = at(BRANCHING, "fix:build").apply(events.Signalled("MEASURE"))
    project.protocol = own({"id": "triage"}, {"id": "fix"}, {"id": "profile"})

    assert passed(project) == ["triage"]


def test_a_signal_can_be_the_first_that_porch_hears_of_a_project():
    project = Project(BRANCHING)
    project.forget_porch()

    assert passed(project.apply(events.Signalled("TRIVIAL"))) == []


@pytest.mark.parametrize(
    ("state", "targets"),
    [
        ("plan:gate", []),
        ("review:gate", ["plan", "implement"]),
        ("verified", ["plan", "implement", "review"]),
    ],
)
def test_the_targets_of_a_rollback(state, targets):
    assert at(PIR, state).now.rollback_targets == targets


# The merge


def test_a_project_is_past_the_merge_once_it_has_heard_of_it():
    project = at(STAGED, "staging:build")
    assert project.now.past_merge is False

    project.apply(events.PullMerged(None))
    assert project.now.past_merge
    assert project.run_to("verified").now.past_merge


def test_a_phase_before_the_merge_is_never_past_it():
    assert not at(STAGED, "deliver:gate").apply(events.PullMerged(None)).now.past_merge


def test_a_merge_of_earlier_work_does_not_count():
    project = Project(STAGED).apply(events.PullMerged(3)).run_to("staging:build")

    assert not project.now.past_merge


def test_a_merge_counts_if_it_is_heard_of_just_after_the_last_approval():
    project = at(STAGED, "deliver:approved").apply(events.PullMerged(3), events.Noted(["a note"]))

    assert project.apply(events.Advanced()).now.past_merge


def test_a_merge_does_not_count_once_the_evidence_has_changed():
    project = merged(STAGED, "staging").apply(events.Changed("staging", "an edit"))

    assert not project.now.past_merge


def test_a_project_that_starts_after_the_merge_still_waits_to_hear_of_it():
    assert not Project(own({"id": "verify", "after_merge": True, "gate": "works"})).now.past_merge


def test_codevs_verify_phase_is_past_the_merge():
    project = at(SPIR, "verify:build")
    project.forget_porch()

    assert project.now.past_merge


# Checks


def test_later_phases_keep_the_checks_of_code_passing():
    assert due_checks(at(BUGFIX, "pr:build")) == [
        "fix.real_change",
        "fix.lint",
        "fix.types",
        "fix.build",
        "fix.tests",
        "fix.regression_test",
        "pr.document_exists",
        "pr.pr_exists",
    ]


def test_a_check_that_is_not_kept_and_the_pull_request_stay_behind():
    assert due_checks(at(STAGED, "staging:build")) == ["work.tests", "work.lint"]


def test_a_documents_command_stays_behind():
    protocol = own({"id": "a", "document": "a.md", "checks": {"spell": "spell"}}, {"id": "b"})

    assert due_checks(at(protocol, "b:build")) == []


def test_the_latest_check_of_a_name_stands():
    protocol = own(
        {"id": "a", "checks": {"lint": "lint"}},
        {"id": "b", "checks": {"lint": "lint --strict"}},
        {"id": "c"},
    )

    assert due_checks(at(protocol, "b:build")) == ["b.lint"]
    assert due_checks(at(protocol, "c:build")) == ["b.lint"]


def test_a_check_that_is_added_to_a_passed_phase_is_owed_until_it_passes():
    project = at(own({"id": "a", "document": "a.md"}, {"id": "b"}), "b:build")
    project.protocol = own({"id": "a", "document": "a.md", "checks": {"spell": "s"}}, {"id": "b"})
    assert due_checks(project) == ["a.spell"]

    assert due_checks(project.apply(project.checks(failing=["spell"]))) == ["a.spell"]
    assert due_checks(project.apply(project.checks())) == []


def test_a_preapproved_phase_owes_no_checks():
    project = at(PIR, "implement:build", preapproved=("plan",))

    names = ["real_change", "lint", "types", "build", "tests"]
    assert due_checks(project) == [f"implement.{name}" for name in names]


@pytest.mark.parametrize("command", [None, "a command of its own"])
def test_what_a_check_binds_to(command):
    project = Project(PIR)

    def digest(name):
        return DueCheck(PIR.phases[0], name, Check(command=command)).digest(project.files)

    assert {digest("build"), digest("tests"), digest("regression_test")} == {project.files.code}
    assert digest("real_change") == project.files.tree
    assert digest("pr_exists") == "none"


@pytest.mark.parametrize("outcome", ["passed", "failed", "skipped", "not applicable", "not proven"])
def test_only_a_failure_of_a_required_check_is_not_accepted(outcome):
    result = Result(outcome=outcome, digest="", rule="", at="")
    required = DueCheck(PIR.phases[0], "tests", Check())
    optional = DueCheck(PIR.phases[0], "tests", Check(optional=True))

    assert required.accepts(result) == (outcome != "failed")
    assert optional.accepts(result)
