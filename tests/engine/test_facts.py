"""What the events write that leave a project where it is: of leaks, batches and the queue."""

from porch.engine import events
from porch.status.model import Batch, BatchMember, LeakEntry
from porch.status.reviews import Opinion
from porch.status.usage import Usage
from tests.engine.fakes import Project, at
from tests.engine.protocols import AIR, PIR


def leak(fingerprint, outcome):
    return LeakEntry(
        kind="secret", path="a", fingerprint=fingerprint, description="a key", outcome=outcome
    )


def leaks(project):
    return {entry.fingerprint: entry.outcome for entry in project.status.leaks}


def batch(*ids, flaky=False):
    members = [BatchMember(id=id, digest="d") for id in ids]
    made = Batch(base="0123456789abcdef", members=members, digest="d", flaky=flaky)
    return events.TestedTogether(made)


def test_a_leak_keeps_the_gravest_that_has_happened_to_it():
    project = Project(PIR).apply(events.LeaksFound([leak("other", "found")]))
    outcomes = ["found", "dropped", "pushed", "allowed"]

    for place, outcome in enumerate(outcomes):
        project.apply(events.LeaksFound([leak("key", outcome)]))
        project.apply(events.LeaksFound([leak("key", lesser) for lesser in outcomes[:place]]))

        assert leaks(project) == {"other": "found", "key": outcome}


def test_to_allow_a_leak_is_logged_once_with_the_person():
    project = Project(PIR).apply(events.LeaksFound([leak("other", "found")]))

    project.apply(events.LeaksAllowed([leak("key", "found")] * 2, "Ada", "terminal"))

    assert leaks(project) == {"other": "found", "key": "allowed"}
    assert project.status.leaks[-1].by == "Ada"
    [moment] = [moment for moment in project.status.log if moment.event == "allowed"]
    assert (moment.digest, moment.by, moment.text) == ("key", "Ada", "a key")


def test_a_batch_is_logged_with_the_other_members():
    project = Project(AIR).run_to_rest()

    assert project.apply(batch("7")).last_logged()["text"] == "on 0123456789ab"
    project.apply(batch("5", "7", "9", flaky=True))
    assert project.last_logged()["text"] == "on 0123456789ab, with 5, 9; flaky"
    assert project.status.batch.ids == ["5", "7", "9"]


def test_a_batch_does_not_outlast_new_checks_or_new_work():
    for event in (events.LeftBatch(), events.Checked({}), events.RolledBack("implement", "Ada")):
        project = Project(AIR).run_to_rest()

        assert project.apply(batch("7"), event).status.batch is None


def test_the_queue_is_logged_with_what_is_ahead():
    project = Project(PIR).apply(events.Queued())
    assert project.last_logged() == {"event": "queued", "phase": "plan"}

    status = project.apply(events.Queued(after=["3"], blockers=["#4"])).status
    assert (status.queued, status.after, status.blockers) == (True, ["3"], ["#4"])
    assert project.last_logged()["text"] == "behind 3, #4"

    assert not project.apply(events.Dequeued()).status.queued
    assert project.last_logged()["event"] == "dequeued"


def test_the_log_names_who_stood_in_for_an_agent():
    project = at(AIR, "pr:review")
    standing_in = Opinion(model="codex", verdict="APPROVE", replaces="claude")

    project.apply(events.FellBack("codex", "a limit"), events.FallbackEnded("claude"))
    project.apply(project.review(opinions=[standing_in]))

    assert [project.last_logged(back)["by"] for back in (3, 2)] == ["codex", "claude"]
    assert project.last_logged()["text"] == "codex APPROVE in place of claude"


def test_a_decision_from_the_forge_is_marked_as_handled():
    project = at(PIR, "plan:gate")
    project.apply(events.Rejected("plan-approval", "Ada", "No.", sources=["review-1"]))
    project.edit_document("plan")
    project.run_to("plan:gate").apply(project.approval(source="review-2"))

    assert project.run_to_rest().status.handled == ["review-1", "review-2"]


def test_only_what_cost_something_is_listed_as_spent():
    project = Project(PIR).apply(events.Spent("one", Usage()), events.Spent("two", Usage(usd=1)))

    assert [spend.by for spend in project.status.spending] == ["two"]


def test_work_is_decided_once_its_gate_is_approved():
    project = at(PIR, "plan:gate")
    assert not project.now.is_decided

    assert project.apply(project.approval()).now.is_decided
    assert project.run_to_rest().now.is_decided
