"""Where each event leads, when the machine allows it."""

import pytest

from porch.engine import events, machine
from porch.engine.edges import STEPS
from porch.engine.steps import Need
from porch.status.usage import Usage
from tests.engine.fakes import CI_FAILED, Project, at, merged, objected_to
from tests.engine.protocols import AIR, BRANCHING, PIR, SPIR, STAGED, STEPWISE, UNGATED, own

REVIEW_STEPS = ["build", "check", "review", "ready", "gate", "approved"]


def states_of_honest_run(project):
    """Return the states that a project goes through, with the phase of the plan if it has one."""
    states = []
    for _ in range(100):
        state = project.state
        if project.status.current_plan_phase:
            state += f" {project.status.current_plan_phase}"
        if state not in states[-1:]:
            states.append(state)
        if project.due is Need.NOTHING:
            break
        project.apply(project.honest_event(project.due))
    return ", ".join(states)


@pytest.mark.parametrize(
    ("protocol", "states"),
    [
        (
            PIR,
            "plan:build, plan:check, plan:ready, plan:gate, plan:approved, "
            "implement:build, implement:check, implement:ready, implement:gate, "
            "implement:approved, "
            "review:build, review:check, review:review, review:ready, review:gate, verified",
        ),
        (
            STEPWISE,
            "plan:build, plan:check, plan:ready, plan:gate, plan:approved, "
            "build:build one, build:check one, build:review one, build:ready one, "
            "build:build two, build:check two, build:review two, build:ready two, "
            "build:gate two, verified",
        ),
        (
            STAGED,
            "work:build, work:check, work:ready, "
            "deliver:build, deliver:check, deliver:ready, deliver:gate, deliver:approved, "
            "staging:build, staging:check, staging:ready, staging:gate, staging:approved, "
            "live:build, live:check, live:ready, live:gate, verified",
        ),
        (
            UNGATED,
            "spec:build, spec:check, spec:review, spec:ready, "
            "work:build, work:check, work:review, work:ready, verified",
        ),
    ],
    ids=["pir", "stepwise", "staged", "ungated"],
)
def test_an_honest_run_goes_through_every_step(protocol, states):
    assert states_of_honest_run(Project(protocol)) == states


def test_a_refusal_says_where_the_project_is():
    refusal = at(PIR, "plan:gate").refuses(events.HandedIn())

    assert refusal.message == "Project 7 cannot be handed in now: it is at plan:gate."
    assert refusal.hint == "See `porch status 7`."


def test_only_a_rejection_after_the_merge_has_a_refusal_of_its_own():
    before_merge = Project(PIR)
    after_merge = merged(SPIR, "verify")

    assert "cannot be rejected now" in before_merge.refuses(before_merge.rejection()).message
    assert "cannot be asked now" in after_merge.refuses(events.Asked()).message


@pytest.mark.parametrize("step", REVIEW_STEPS)
@pytest.mark.parametrize(
    ("event", "state"),
    [
        (events.Failed("a check failed"), "plan:build"),
        (events.Changed("plan", "an edit"), "plan:check"),
        (events.Changed("specify", "an edit"), "specify:check"),
        (events.RolledBack("specify", "Ada"), "specify:build"),
        (events.Abandoned("Ada"), "abandoned"),
    ],
    ids=["failed", "changed", "changed earlier", "rolled back", "abandoned"],
)
def test_some_events_can_happen_at_any_step(step, event, state):
    assert at(SPIR, f"plan:{step}").apply(event).state == state


@pytest.mark.parametrize(
    ("event", "state"),
    [
        (events.Failed("a check failed"), "review:build"),
        (events.Changed("review", "an edit"), "review:check"),
        (events.Changed("plan", "an edit"), "plan:check"),
        (events.RolledBack("review", "Ada"), "review:build"),
        (events.RolledBack("plan", "Ada"), "plan:build"),
        (events.Reopened([CI_FAILED]), "review:build"),
        (events.Abandoned("Ada"), "abandoned"),
    ],
    ids=repr,
)
def test_a_finished_project_can_be_taken_up_again(event, state):
    project = at(PIR, "verified").apply(event)

    assert project.state == state
    assert project.status.gates["pr"].approved == (state == "abandoned")


@pytest.mark.parametrize("protocol", [PIR, SPIR, BRANCHING, STEPWISE], ids=lambda found: found.name)
def test_every_edge_joins_two_states_of_the_protocol(protocol):
    states = {"verified", "abandoned"}
    for phase_id in protocol.ids:
        states.update(f"{phase_id}:{step}" for step in STEPS)

    for phase in protocol.phases:
        for edge in machine.edges(protocol, phase):
            assert {edge.source, edge.dest} <= states


def test_a_phase_with_a_gate_advances_only_from_its_approval():
    ways_on = []
    for edge in machine.edges(PIR, PIR.phase("plan")):
        if edge.trigger == "advanced":
            ways_on.append((edge.source, edge.dest))

    assert ways_on == [("plan:approved", "implement:build")]


def test_only_the_last_phase_has_edges_from_the_end():
    with_such_edges = set()
    for phase in PIR.phases:
        for edge in machine.edges(PIR, phase):
            if edge.source == "verified":
                with_such_edges.add(phase.id)

    assert with_such_edges == {"review"}


def test_a_phase_with_no_gate_or_review_has_no_edges_for_them():
    triggers = {edge.trigger for edge in machine.edges(AIR, AIR.phase("implement"))}

    assert triggers == {
        "handed_in",
        "failed",
        "built",
        "advanced",
        "changed",
        "rolled_back",
        "task_changed",
        "abandoned",
    }


@pytest.mark.parametrize("state", ["plan:build", "plan:gate", "verified"])
@pytest.mark.parametrize(
    "event",
    [
        events.TurnEnded("claude", Usage(turns=1)),
        events.Checked({}),
        events.Blocked("why"),
        events.Resumed(),
        events.Sent("Hello.", "Ada"),
        events.Configured("codex", 5),
        events.Retargeted("release", "Ada"),
        events.Retitled("A new name", "Ada"),
        events.Spent("one", Usage(usd=1)),
        events.Noted(["an incident"]),
        events.PullMerged(3),
        events.RefreshAsked("enter:plan"),
        events.RefreshAcknowledged(),
    ],
    ids=lambda event: type(event).__name__,
)
def test_a_fact_leaves_the_position_alone(event, state):
    project = at(AIR if state == "verified" else PIR, state)
    version = project.now.version

    project.apply(event)

    assert (project.state, project.now.version) == (state, version)


# Reviews


def test_objections_are_answered_and_reviewed_again_while_rounds_remain():
    project = objected_to(UNGATED, "work")
    assert (project.state, project.due) == ("work:answer", Need.WORK)

    project.apply(events.HandedIn(), events.Built())
    assert (project.state, project.status.iteration) == ("work:review", 2)

    project.apply(project.review("REQUEST_CHANGES"), events.HandedIn(), events.Built())
    assert (project.state, project.status.iteration) == ("work:ready", 2)

    project.apply(events.Asked())
    assert (project.status.waiting_gate(), project.status.iteration) == ("work-review", 1)


def test_a_failure_to_answer_leaves_the_answers_owed():
    assert objected_to(UNGATED, "work").apply(events.Failed("no answer")).state == "work:answer"


def test_content_that_was_reviewed_is_not_reviewed_twice():
    project = at(UNGATED, "work:ready")

    project.apply(events.Failed("a flaky test"), events.HandedIn(), events.Built())

    assert project.state == "work:ready"


@pytest.mark.parametrize("verdict", ["APPROVE", "REQUEST_CHANGES"])
def test_content_that_changed_after_the_last_round_is_reviewed_again(verdict):
    project = at(PIR, "review:review")
    project.apply(project.review(verdict)).run_to("review:ready")
    project.edit_code()

    project.apply(project.due, project.checks(), events.Built())

    assert project.state == "review:review"


def test_a_review_that_needs_nobody_asks_nobody():
    at(UNGATED, "work:ready").refuses(events.Asked())


def test_a_person_settles_the_review_of_a_phase_of_the_plan():
    project = objected_to(STEPWISE, "build").run_to("build:gate")
    assert project.status.waiting_gate() == "one-review"

    project.apply(project.approval())
    assert project.state == "build:approved"

    project.apply(events.Advanced())
    assert (project.state, project.status.current_plan_phase) == ("build:build", "two")
    assert project.status.gates["one-review"].approved


def test_settling_the_last_phases_review_finishes_the_project_for_good():
    project = at(UNGATED, "work:review")
    project.apply(project.review("DID_NOT_RUN"), events.Asked())

    project.apply(project.approval())

    assert (project.state, project.due) == ("verified", Need.NOTHING)


# Gates


@pytest.mark.parametrize("step", REVIEW_STEPS)
def test_work_can_be_rejected_only_at_its_gate(step):
    assert machine.can_reject(at(SPIR, f"specify:{step}").now) == (step == "gate")


def test_an_edited_document_is_taken_up_and_checked_before_its_approval():
    project = at(PIR, "plan:gate")
    project.edit_document("plan")

    project.apply(events.Amended())
    assert (project.state, project.due) == ("plan:gate", Need.CHECKS)

    project.apply(project.checks(), project.approval())
    assert project.status.gates["plan-approval"].digest == "plan+"


def test_an_optional_check_that_fails_does_not_stop_the_work():
    project = at(STAGED, "work:check")

    project.apply(project.checks(failing=["lint"]), events.Built(), events.Advanced())

    assert project.state == "deliver:build"


def test_a_clean_rebase_reruns_the_checks_and_keeps_the_approvals():
    project = at(PIR, "verified")
    project.rebase()
    assert project.due is Need.CHECKS

    project.apply(project.checks())

    assert (project.state, project.due) == ("verified", Need.NOTHING)


def test_a_preapproved_document_needs_no_work_and_no_person():
    project = Project(PIR, preapproved=("plan",))

    assert project.apply(project.due).state == "implement:build"


def test_a_phase_without_a_review_asks_its_gate_after_the_last_phase_of_the_plan():
    protocol = own({"id": "build", "per_plan_phase": True, "gate": "ship"})

    assert at(protocol, "build:gate").status.current_plan_phase == "two"


# Signals, the forge and the merge


def test_a_signal_can_be_sent_in_place_of_answers():
    assert objected_to(BRANCHING, "fix").apply(events.Signalled("MEASURE")).state == "profile:build"


def test_a_signal_is_found_behind_one_that_offers_a_protocol():
    signals = {"BIG": {"when": "it is", "protocol": "pir"}, "SKIP": {"when": "it can", "to": "b"}}
    project = Project(own({"id": "a", "signals": signals}, {"id": "b"}))

    assert project.apply(events.Signalled("SKIP")).state == "b:build"


@pytest.mark.parametrize("phase_id", ["deliver", "staging"])
@pytest.mark.parametrize("step", ["build", "ready", "gate", "approved"])
def test_the_forge_reopens_the_phase_that_delivers(phase_id, step):
    project = at(STAGED, f"{phase_id}:{step}").apply(events.Reopened([CI_FAILED]))

    assert project.state == "deliver:build"
    assert not project.status.gates["pr"].approved
    assert not project.status.gates["staged"].approved


@pytest.mark.parametrize(
    ("step", "step_after"), [("build", "check"), ("check", "check"), ("gate", "gate")]
)
def test_skipping_a_verification_still_leads_to_its_gate(step, step_after):
    project = at(STAGED, f"staging:{step}").apply(events.Skipped("No staging.", "Ada"))

    assert project.state == f"staging:{step_after}"


def test_the_files_may_move_on_through_every_phase_after_the_merge():
    project = merged(STAGED, "staging")
    delivered = project.files.change
    project.edit_code()

    project.run_to("live:build")
    assert project.due is Need.WORK

    project.run_to_rest()
    assert project.status.gates["pr"].digest == delivered
    assert project.status.gates["released"].digest == delivered
