"""What each event writes in the record."""

import pytest

from porch.engine import events, machine
from porch.engine.steps import Need
from porch.status.model import Feedback, Gate, PlanPhase, PullRecord
from porch.status.reviews import Opinion
from porch.status.usage import Usage
from tests.engine.fakes import CI_FAILED, SIGNATURE, Project, at, objected_to
from tests.engine.protocols import AIR, BRANCHING, PIR, SPIR, STAGED, STEPWISE, UNGATED, own

PARKED = events.Blocked("a usage limit", until="noon", offer="pir")
MESSAGE = events.Sent("Mind the cache.", "Ada")


def block_of(project):
    return project.status.blocked, project.status.parked_until, project.status.offer


def plan_of(project):
    return {item.id: item.status for item in project.status.plan_phases}


def approved_gates(project):
    return [name for name, gate in project.status.gates.items() if gate.approved]


# Every move


def test_a_move_leaves_the_record_that_it_was_given_alone():
    project = objected_to(STEPWISE, "build")
    project.apply(events.PullOpened(PullRecord(pr_number=3)), events.RefreshAsked("enter:build"))
    given = project.status
    before = given.model_dump()

    for event in (
        events.HandedIn({"F1": ("fixed", "Done.")}),
        events.RolledBack("plan", "Ada"),
        events.PullMerged(3),
        events.RefreshAcknowledged(),
        events.Spent("one", Usage(usd=1)),
        project.checks(failing=["tests"]),
        MESSAGE,
    ):
        machine.apply(STEPWISE, given, event, project.files, "later")

    assert given.model_dump() == before


def test_a_move_is_stamped_with_its_time():
    status = Project(PIR).apply(MESSAGE).status

    assert (status.started_at, status.updated_at) == ("time 0", "time 1")
    assert status.log[-1].at == "time 1"


def test_a_record_of_codevs_is_adopted_once():
    project = Project(PIR)
    project.forget_porch()

    project.apply(MESSAGE, MESSAGE)

    assert [moment.event for moment in project.status.log] == ["adopted", "sent", "sent"]
    assert project.status.format == 1


def test_build_complete_is_true_from_a_review_onwards():
    steps = ["build", "check", "review", "ready", "gate", "approved"]
    reviewed = [at(SPIR, f"specify:{step}").status.build_complete for step in steps]

    assert reviewed == [False, False, True, True, True, True]
    assert not at(PIR, "plan:gate").status.build_complete


# Taking up a protocol


def test_a_new_project_enters_the_first_phase_with_every_gate_pending():
    project = Project(PIR)

    assert project.last_logged(2) == {"event": "started", "phase": "plan", "text": "pir"}
    assert project.last_logged() == {"event": "entered", "phase": "plan"}
    assert project.status.gates == dict.fromkeys(["plan-approval", "dev-approval", "pr"], Gate())
    assert (project.status.step, project.status.format) == ("build", 1)


def test_a_move_to_another_protocol_keeps_messages_and_no_evidence():
    project = Project(BRANCHING).apply(events.Signalled("TRIVIAL"))
    project.apply(project.checks(), MESSAGE, events.Failed("red"), PARKED)

    project.protocol = PIR
    project.status = machine.start(PIR, project.status, project.files, "later", by="Ada")

    status = project.status
    assert (status.protocol, project.state, status.started_at) == ("pir", "plan:build", "time 0")
    assert (status.checks, status.signals, list(status.gates)) == ({}, {}, PIR.gate_names)
    assert block_of(project) == (None, None, None)
    moved = {"event": "moved", "phase": "plan", "by": "Ada", "text": "from branching to pir"}
    assert project.last_logged(2) == moved
    message, handover = status.feedback
    assert (message.text, handover.kind) == ("Mind the cache.", "message")
    assert "began under branching, whose builder stopped with: a usage limit." in handover.text


def test_a_repin_adds_new_gates_and_drops_lost_ones_that_were_not_approved():
    project = at(PIR, "implement:build")
    changed = own({"id": "plan"}, {"id": "implement"}, {"id": "review", "gate": "ship"})

    project.status = machine.repin(changed, project.status, project.files, "later", "Ada")

    assert list(project.status.gates) == ["plan-approval", "ship"]
    assert project.last_logged() == {"event": "repinned", "phase": "implement", "by": "Ada"}


def test_a_repin_keeps_a_review_that_waits_for_a_person():
    project = objected_to(UNGATED, "spec").run_to("spec:gate")

    status = machine.repin(UNGATED, project.status, project.files, "later", "Ada")

    assert status.waiting_gate() == "spec-review"


# The work


def test_a_turn_is_counted_and_paid_for_and_drops_what_the_builder_heard():
    project = Project(PIR).apply(MESSAGE)
    told = project.status.feedback
    project.apply(events.Sent("And this.", "Ada"))

    project.apply(events.TurnEnded("claude", Usage(turns=1, usd=2), told))

    assert (project.status.turns, project.status.usage) == (1, {"plan": Usage(turns=1, usd=2)})
    assert project.feedback() == [("message", "And this.")]
    assert project.last_logged() == {"event": "turn", "phase": "plan", "by": "claude"}


def test_a_turn_that_never_began_is_not_logged():
    project = Project(PIR).apply(events.TurnEnded("claude", Usage()))

    assert project.last_logged()["event"] == "entered"


def test_feedback_that_was_told_without_its_topic_counts_as_heard():
    project = at(AIR, "pr:gate").apply(events.Reopened([CI_FAILED]))

    project.apply(
        events.TurnEnded("claude", Usage(), [Feedback(kind="forge", text=CI_FAILED.text)])
    )

    assert project.feedback() == []


def test_handing_in_records_the_answers_and_ends_a_block():
    project = objected_to(UNGATED, "spec").apply(MESSAGE, PARKED)

    project.apply(events.HandedIn({"F1": ("rebutted", "It is meant.")}, project.status.feedback))

    (objection,) = project.status.reviews[-1].objections
    assert (objection.disposition, objection.answer) == ("rebutted", "It is meant.")
    assert project.feedback() == []
    assert block_of(project) == (None, None, None)


def test_the_builder_hears_only_the_latest_failure():
    project = Project(PIR).apply(events.Failed("first"), MESSAGE, events.Failed("second"))

    assert project.feedback() == [("message", "Mind the cache."), ("failure", "second")]
    assert project.last_logged() == {"event": "failed", "phase": "plan", "text": "second"}


def test_the_third_failure_blocks():
    project = Project(PIR).apply(events.Failed("first"), events.Failed("second"))
    assert project.due is Need.WORK

    project.apply(events.Failed("third"))

    assert project.status.blocked == "3 attempts failed; the last: third"
    assert project.due is Need.HELP


def test_built_work_is_logged_and_settles_the_feedback_on_it():
    project = at(PIR, "plan:gate")
    project.apply(project.rejection(), MESSAGE).run_to("plan:ready")

    assert project.last_logged() == {"event": "built", "phase": "plan", "digest": "plan"}
    assert project.feedback() == [("message", "Mind the cache.")]
    assert project.status.must_change is None


def test_answers_are_bound_to_the_content_that_came_with_them():
    project = objected_to(UNGATED, "spec")
    project.edit_document("spec")

    project.run_to("spec:ready")

    (review_round,) = project.status.reviews
    assert (review_round.digest, review_round.answered) == ("spec", "spec+")


def test_a_review_is_logged_and_paid_for():
    project = at(UNGATED, "spec:review")

    project.apply(events.Spent("one", Usage(usd=1)))
    project.apply(project.review())

    logged = {"event": "reviewed", "phase": "spec", "digest": "spec", "text": "codex APPROVE"}
    assert project.last_logged() == logged
    assert project.status.usage == {"spec": Usage(usd=1)}


def test_the_log_names_each_reviewers_verdict():
    project = at(UNGATED, "spec:review")
    opinions = [Opinion(model="a", verdict="APPROVE"), Opinion(model="b", verdict="COMMENT")]

    project.apply(project.review(opinions=opinions))

    assert project.last_logged()["text"] == "a APPROVE, b COMMENT"


def test_a_review_without_reviewers_says_why():
    project = at(UNGATED, "spec:review")

    project.apply(project.review(mode="none", opinions=[]))

    assert project.last_logged()["text"] == "consultation is none"
    assert project.due == events.Advanced()


def test_a_signal_is_counted_and_its_reason_reaches_the_next_phase():
    project = at(BRANCHING, "fix:build").apply(events.Signalled("REDESIGN", "It cannot scale."))

    assert project.status.signals == {"fix.REDESIGN": 1}
    assert project.feedback() == [("message", "The fix phase sent REDESIGN: It cannot scale.")]
    logged = {"event": "signalled", "phase": "fix", "text": "REDESIGN It cannot scale."}
    assert project.last_logged(2) == logged


def test_a_signal_without_a_reason_leaves_no_message():
    project = Project(BRANCHING).apply(events.Signalled("TRIVIAL"))

    assert (project.feedback(), project.last_logged(2)["text"]) == ([], "TRIVIAL")


def test_a_new_phase_starts_afresh():
    project = at(AIR, "implement:ready").apply(PARKED)
    project.edit_record(attempts=2, iteration=3, history=["a review"], must_change="a tree")

    status = project.apply(events.Advanced()).status

    assert (status.attempts, status.iteration, status.history) == (0, 1, [])
    assert status.must_change is None
    assert block_of(project) == (None, None, None)
    assert project.last_logged() == {"event": "entered", "phase": "pr"}


def test_a_finished_record_has_no_step():
    project = at(STEPWISE, "verified")

    status = project.status
    assert (status.step, status.current_plan_phase, status.build_complete) == (None, None, False)
    assert plan_of(project) == {"one": "complete", "two": "complete"}
    assert project.last_logged() == {"event": "finished", "phase": "build", "plan_phase": "two"}


# Gates


def test_asking_binds_the_gate_to_what_it_judges():
    project = at(PIR, "plan:gate")

    assert project.status.gates["plan-approval"] == Gate(requested_at=project.time, digest="plan")
    logged = {"event": "asked", "phase": "plan", "gate": "plan-approval", "digest": "plan"}
    assert project.last_logged() == logged
    assert (project.status.step, project.status.pr_ready_for_human) == ("gate", None)


@pytest.mark.parametrize("answer", ["approve", "reject", "abandon"])
def test_the_pull_request_is_ready_for_a_person_only_while_its_gate_waits(answer):
    project = at(STAGED, "deliver:gate")
    assert project.status.pr_ready_for_human is True
    answers = {
        "approve": project.approval(),
        "reject": project.rejection(),
        "abandon": events.Abandoned("Ada"),
    }

    project.apply(answers[answer])

    assert project.status.pr_ready_for_human is False
    assert not project.status.gates["pr"].waiting


def test_an_approval_records_who_approved_what_and_how():
    project = at(PIR, "plan:gate")
    asked_at = project.time

    project.apply(PARKED, project.approval(comment="Read it twice."))

    assert project.status.gates["plan-approval"] == Gate(
        status="approved",
        requested_at=asked_at,
        approved_at=project.time,
        digest="plan",
        approved_by="Ada",
        channel="terminal",
        comment="Read it twice.",
        signature=SIGNATURE,
    )
    assert project.last_logged() == {
        "event": "approved",
        "phase": "plan",
        "gate": "plan-approval",
        "digest": "plan",
        "by": "Ada",
        "channel": "terminal",
        "text": "Read it twice.",
    }
    assert (project.status.step, project.status.blocked) == ("approved", None)


def test_a_preapproval_is_recorded_as_no_persons():
    project = Project(PIR, preapproved=("plan",)).apply(events.PreApproved())

    gate = Gate(status="approved", approved_at="time 1", digest="plan", channel="pre-approved")
    assert project.status.gates["plan-approval"] == gate
    logged = {"event": "pre-approved", "phase": "plan", "gate": "plan-approval", "digest": "plan"}
    assert project.last_logged(2) == logged


def test_a_preapproval_makes_no_gate_where_there_is_none():
    project = Project(UNGATED, preapproved=("spec",)).apply(events.PreApproved())

    assert (project.state, project.status.gates) == ("work:build", {})


def test_an_amendment_is_logged_with_the_new_digest():
    project = at(PIR, "plan:gate")
    project.edit_document("plan")

    project.apply(events.Amended())

    logged = {"event": "amended", "phase": "plan", "gate": "plan-approval", "digest": "plan+"}
    assert project.last_logged() == logged


def test_a_rejection_goes_to_the_builder_who_must_change_something():
    project = Project(PIR).apply(events.Failed("red")).run_to("plan:gate").apply(PARKED)

    project.apply(project.rejection())

    assert project.feedback() == [("rejection", "Not like that.")]
    assert project.last_logged() == {
        "event": "rejected",
        "phase": "plan",
        "gate": "plan-approval",
        "digest": "plan",
        "by": "Ada",
        "text": "Not like that.",
    }
    assert (project.state, project.due, project.status.attempts) == ("plan:build", Need.WORK, 0)
    assert project.now.unchanged
    project.edit_code()
    assert not project.now.unchanged


# Going back


def test_a_rollback_voids_the_evidence_from_its_phase_onwards():
    project = at(SPIR, "review:gate").apply(events.Failed("red"), MESSAGE)

    project.apply(events.RolledBack("plan", "Ada"))

    assert approved_gates(project) == ["spec-approval"]
    standing = [review.phase for review in project.status.reviews if not review.void]
    assert standing == ["specify"]
    assert project.status.plan_phases == []
    assert project.feedback() == [("message", "Mind the cache.")]
    logged = {"event": "rolled-back", "phase": "review", "by": "Ada", "text": "to plan"}
    assert project.last_logged(2) == logged


def test_a_rollback_withdraws_a_review_that_waits_for_a_person():
    project = at(UNGATED, "work:review")
    project.apply(project.review("DID_NOT_RUN"), events.Asked())

    project.apply(events.RolledBack("spec", "Ada"))

    assert project.status.waiting_gate() is None


def test_a_rollback_voids_a_settled_review_of_its_phase():
    project = objected_to(STEPWISE, "build").run_to("verified")
    assert approved_gates(project) == ["plan-approval", "ship", "one-review"]

    project.apply(events.RolledBack("build", "Ada"))

    assert approved_gates(project) == ["plan-approval"]
    assert plan_of(project) == {"one": "in_progress", "two": "pending"}


def test_a_settled_review_outlasts_its_phase():
    project = objected_to(UNGATED, "spec").run_to("verified")

    assert approved_gates(project) == ["spec-review"]


def test_a_change_within_a_phase_restarts_its_rounds_and_keeps_its_attempts():
    project = objected_to(UNGATED, "work").apply(events.Failed("red")).run_to("work:review")

    project.apply(events.Changed("work", "an edit"))

    assert (project.status.iteration, project.status.attempts) == (1, 1)
    assert project.last_logged() == {"event": "changed", "phase": "work", "text": "an edit"}


def test_the_forges_news_goes_to_the_builder_with_its_topics():
    project = at(AIR, "pr:build").apply(events.Failed("red")).run_to("pr:gate")
    comment = events.ForgeNews("comment-9", "comment", "Why?")

    status = project.apply(events.Reopened([CI_FAILED, comment])).status

    assert status.feedback == [
        Feedback(kind="forge", topic="ci", text="A job failed."),
        Feedback(kind="forge", topic="comment", text="Why?"),
    ]
    assert (status.handled, status.attempts, status.followups) == (["ci-1", "comment-9"], 0, 1)
    assert project.last_logged() == {"event": "reopened", "phase": "pr", "text": "ci-1, comment-9"}


def test_a_pull_request_that_keeps_coming_back_blocks():
    project = at(AIR, "pr:gate").apply(*[events.Reopened([CI_FAILED])] * 3)
    assert project.status.blocked is None

    project.apply(events.Reopened([CI_FAILED]))

    assert project.status.blocked == "the pull request has come back 4 times"


# The plan


def test_the_phases_of_the_plan_are_taken_in_order_and_each_must_change_something():
    project = at(SPIR, "implement:build", plan_ids=("one", "two", "three"))
    assert project.status.plan_phases[0] == PlanPhase(id="one", title="One", status="in_progress")
    assert not project.now.unchanged

    project.run_to("implement:ready").apply(events.Advanced())

    assert plan_of(project) == {"one": "complete", "two": "in_progress", "three": "pending"}
    assert project.now.unchanged
    assert project.last_logged() == {"event": "entered", "phase": "implement", "plan_phase": "two"}


def test_a_phase_of_the_plan_that_was_built_before_need_not_change():
    project = at(STEPWISE, "verified").apply(events.RolledBack("build", "Ada"))

    project.run_to("build:ready").apply(events.Advanced())

    assert project.status.current_plan_phase == "two"
    assert not project.now.unchanged


def test_a_phase_of_the_plan_that_was_only_entered_before_must_change():
    project = at(STEPWISE, "build:ready").apply(events.Advanced(), events.RolledBack("plan", "Ada"))

    project.run_to("build:ready").apply(events.Advanced())

    assert project.now.unchanged


def test_the_plan_is_not_read_again_between_its_phases():
    project = at(STEPWISE, "build:ready")
    project.change_files(plan_ids=("other",))

    project.apply(events.Advanced())

    assert plan_of(project) == {"one": "complete", "two": "in_progress"}


def test_an_edited_plan_keeps_the_phases_that_are_complete():
    project = at(STEPWISE, "build:ready").apply(events.Advanced())
    project.edit_document("plan")
    project.change_files(plan_ids=("one", "new", "two"))

    project.apply(project.due)
    assert project.status.current_plan_phase is None
    project.run_to("build:build")

    assert plan_of(project) == {"one": "complete", "new": "in_progress", "two": "pending"}


def test_a_preapproved_plan_keeps_the_phases_that_are_complete():
    project = at(SPIR, "implement:ready", preapproved=("plan",)).apply(events.Advanced())
    project.edit_document("specify")

    project.apply(project.due).run_to("plan:build").apply(events.PreApproved())

    assert plan_of(project) == {"one": "complete", "two": "in_progress"}


def test_with_the_whole_plan_complete_its_last_phase_is_done_again():
    project = at(STEPWISE, "verified", plan_ids=("one", "two", "three"))
    project.edit_document("plan")

    project.apply(project.due).run_to("build:build")

    assert plan_of(project) == {"one": "complete", "two": "complete", "three": "in_progress"}


def test_a_finished_project_is_reopened_in_the_last_phase_of_its_plan():
    project = at(STEPWISE, "verified").apply(events.Reopened([CI_FAILED]))

    assert plan_of(project) == {"one": "complete", "two": "in_progress"}
    assert project.status.current_plan_phase == "two"


def test_a_complete_plan_stays_in_the_record_after_its_phase():
    assert plan_of(at(SPIR, "review:build")) == {"one": "complete", "two": "complete"}


def test_a_second_phase_that_repeats_goes_through_the_whole_plan():
    protocol = own({"id": "test", "per_plan_phase": True}, {"id": "code", "per_plan_phase": True})

    assert plan_of(at(protocol, "code:build")) == {"one": "in_progress", "two": "pending"}


def test_the_forge_reopens_only_the_last_phase_of_the_plan():
    protocol = own(
        {"id": "build", "per_plan_phase": True, "gate": "pr"},
        {"id": "verify", "after_merge": True, "gate": "works"},
    )

    project = at(protocol, "verify:build").apply(events.Reopened([CI_FAILED]))

    assert plan_of(project) == {"one": "complete", "two": "in_progress"}


def test_a_signal_to_its_own_phase_starts_the_plan_again():
    signals = {"AGAIN": {"when": "it must", "to": "build"}}
    project = at(own({"id": "build", "per_plan_phase": True, "signals": signals}), "build:ready")

    project.apply(events.Advanced(), events.Signalled("AGAIN"))

    assert plan_of(project) == {"one": "in_progress", "two": "pending"}


# A person's other decisions, and facts


def test_a_block_says_why_and_until_when():
    project = Project(PIR).apply(PARKED)

    assert block_of(project) == ("a usage limit", "noon", "pir")
    assert project.last_logged() == {"event": "blocked", "phase": "plan", "text": "a usage limit"}


@pytest.mark.parametrize("event", [events.Resumed(), MESSAGE], ids=["resumed", "sent"])
def test_a_person_grants_a_blocked_project_all_its_limits_again(event):
    project = Project(BRANCHING).apply(events.Signalled("TRIVIAL"), events.Reopened([CI_FAILED]))
    project.apply(events.Failed("red"), PARKED)

    status = project.apply(event).status

    assert block_of(project) == (None, None, None)
    assert (status.attempts, status.followups, status.signals) == (0, 0, {"triage.TRIVIAL": 0})
    assert project.last_logged() == {"event": "resumed", "phase": "fix"}


def test_a_message_to_a_project_that_is_not_blocked_grants_nothing():
    project = Project(PIR).apply(events.Failed("red"), MESSAGE)

    assert project.status.attempts == 1
    logged = {"event": "sent", "phase": "plan", "by": "Ada", "text": "Mind the cache."}
    assert project.last_logged() == logged


def test_a_skipped_verification_keeps_its_reason():
    project = at(STAGED, "staging:build").apply(events.Skipped("No staging.", "Ada"))

    assert project.status.context == {"verify_skip_reason": "No staging."}
    logged = {"event": "skipped", "phase": "staging", "by": "Ada", "text": "No staging."}
    assert project.last_logged() == logged


def test_abandoning_is_logged():
    project = Project(PIR).apply(events.Abandoned("Ada"))

    assert project.last_logged() == {"event": "abandoned", "phase": "plan", "by": "Ada"}


def test_options_stay_until_others_are_given():
    project = Project(PIR).apply(events.Configured("codex", 5, True), events.Configured(None, None))
    status = project.status
    assert (status.harness, status.budget_usd, status.temporal) == ("codex", 5, True)

    status = project.apply(events.Configured("claude", 9, False)).status
    assert (status.harness, status.budget_usd, status.temporal) == ("claude", 9, False)


def test_a_new_base_is_logged_with_the_old_one():
    project = Project(PIR)
    project.edit_record(base="main")

    project.apply(events.Retargeted("release", "Ada"))

    assert project.status.base == "release"
    logged = {"event": "retargeted", "phase": "plan", "by": "Ada", "text": "from main to release"}
    assert project.last_logged() == logged


def test_usage_adds_up_by_phase():
    spent = events.Spent("one", Usage(usd=1.5))

    project = Project(AIR).apply(spent, spent).run_to("pr:build").apply(spent)

    assert project.status.usage == {"implement": Usage(usd=3), "pr": Usage(usd=1.5)}


def test_each_incident_is_logged():
    project = Project(PIR).apply(events.Noted(["first", "second"]))

    assert project.last_logged(2) == {"event": "incident", "phase": "plan", "text": "first"}
    assert project.last_logged() == {"event": "incident", "phase": "plan", "text": "second"}


def test_a_pull_request_is_recorded_once():
    opened = events.PullOpened(PullRecord(pr_number=3))

    project = Project(PIR).apply(opened, opened)

    assert project.status.pr_history == [PullRecord(pr_number=3)]
    assert project.last_logged() == {"event": "pull-request", "phase": "plan", "text": "#3"}
    assert project.last_logged(2)["event"] == "entered"


def test_a_merge_marks_only_its_own_pull_request():
    project = Project(PIR)
    for number in (3, 4):
        project.apply(events.PullOpened(PullRecord(pr_number=number)))

    project.apply(events.PullMerged(4))

    assert project.status.pr_history == [
        PullRecord(pr_number=3),
        PullRecord(pr_number=4, merged=True, merged_at="time 3"),
    ]
    assert project.last_logged() == {"event": "merged", "phase": "plan", "text": "#4"}
    assert project.apply(events.PullMerged(None)).last_logged() == {
        "event": "merged",
        "phase": "plan",
    }


def test_a_refresh_keeps_the_time_at_which_it_was_first_acknowledged():
    project = Project(PIR)
    for boundary in ("enter:plan", "enter:review"):
        project.apply(events.RefreshAsked(boundary), events.RefreshAcknowledged())

    refreshes = project.status.context_refreshes
    assert [(item.boundary, item.at, item.acknowledged_at) for item in refreshes] == [
        ("enter:plan", "time 1", "time 2"),
        ("enter:review", "time 3", "time 4"),
    ]
