"""Records that another version of porch stored."""

from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.text import parse_status, render_status

HEAD = {"id": "7", "protocol": "air", "phase": "pr"}


def topics(status):
    return [item.topic for item in status.feedback]


def test_forge_feedback_without_a_topic_takes_it_from_the_last_handled_ids():
    feedback = [
        {"kind": "forge", "text": "A maintainer commented."},
        {"kind": "message", "text": "Hello."},
        {"kind": "forge", "text": "The branch conflicts"},
    ]
    handled = ["comment-1", "conflict-abc-1", "ci-3f2a"]

    status = Status.model_validate({**HEAD, "feedback": feedback, "handled": handled})

    assert topics(status) == ["conflict", None, "ci"]


def test_a_stored_topic_stands_and_is_written_back():
    feedback = [{"kind": "forge", "text": "Why?", "topic": "comment"}]
    status = Status.model_validate({**HEAD, "feedback": feedback, "handled": ["ci-3f2a"]})

    assert topics(parse_status(render_status(status), "a record")) == ["comment"]


def test_a_log_with_an_unknown_event_opens():
    log = [{"at": "then", "event": event, "phase": "pr"} for event in ("started", "teleported")]

    status = Status.model_validate({**HEAD, "log": log})

    assert status.latest(*LogEvent).event == "started"
