"""Every message reaches the builder, even one that it has heard before."""

import json

from porch.agents import prompts
from porch.engine import events
from porch.status.model import Feedback
from porch.status.usage import Usage
from tests.engine.fakes import Project, at
from tests.engine.protocols import AIR, PIR

MESSAGE = events.Sent("Mind the cache.", "Ada")


def texts(project):
    return [item.text for item in project.status.feedback]


def end_turn(project, told):
    project.apply(events.TurnEnded("claude", Usage(), told))


def test_a_message_that_is_repeated_during_the_turn_stays_to_be_heard():
    project = Project(PIR).apply(MESSAGE)
    told = project.status.feedback

    end_turn(project.apply(MESSAGE), told)

    assert texts(project) == [MESSAGE.text]


def test_a_turn_that_is_taken_up_late_does_not_swallow_a_later_message():
    project = Project(PIR).apply(MESSAGE)
    told = project.status.feedback
    project.apply(events.HandedIn(heard=told), MESSAGE)

    end_turn(project, told)

    assert texts(project) == [MESSAGE.text]


def test_a_turn_that_was_stored_without_numbers_has_heard_each_message_once():
    project = Project(PIR).apply(MESSAGE, MESSAGE)

    end_turn(project, [Feedback(kind="message", text=MESSAGE.text)])

    assert texts(project) == [MESSAGE.text]


def test_two_comments_in_the_same_words_are_heard_one_by_one():
    comments = [events.ForgeNews(f"comment-{number}", "comment", "Why?") for number in (1, 2)]
    project = at(AIR, "pr:gate").apply(events.Reopened(comments))

    end_turn(project, project.status.feedback[:1])

    assert texts(project) == ["Why?"]


def test_a_message_that_was_heard_stays_in_the_context_while_its_repeat_waits():
    project = Project(PIR).apply(MESSAGE)
    end_turn(project, project.status.feedback)

    said = prompts._said_by_the_person(project.apply(MESSAGE).status)

    assert said == ["- At plan: Mind the cache."]


def test_a_repeat_that_is_sent_while_porch_is_dead_gets_a_turn_of_its_own(bench):
    bench.script("plan", "echo '<signal>BLOCKED:Which?</signal>'", "write plan.md")
    bench.start_project(ends="blocked")
    bench.send("Mind the cache.")
    standing = bench.standing()
    private = bench.root / ".git/porch/projects/1"
    bench.send("Mind the cache.")
    killed_turn = {
        "number": 2,
        "mark": standing.position.version,
        "visit": 1,
        "harness": "script",
        "told": [{"kind": "message", "text": "Mind the cache."}],
        "conversation": None,
    }
    (private / "turn.json").write_text(json.dumps(killed_turn))
    (private / "turn/stdout").write_text("Done.\n")

    bench.run()

    assert "## A message for you\n\nMind the cache." in bench.prompt("plan", 2)


def test_done_shows_a_message_that_next_never_did(bench):
    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    bench.send("Mind the cache.")

    bench.done()

    assert "Mind the cache." in bench.told("warning")
