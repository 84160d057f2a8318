"""Watching pull requests through the summary that a clone's processes share."""

import pytest

from porch.errors import PorchError
from porch.project import forge_watch
from porch.views.forge_news import pulls_with_news
from tests.support.bench import NO_PROOFS
from tests.support.watcher import poll

SELDOM = {"PORCH_FORGE_POLL": "600"}


@pytest.fixture
def hub(bench, github):
    bench.use_forge(github)
    bench.configure({"forge": {"approvals": True}, **NO_PROOFS})
    bench.git("push", "-q", "origin", "main")
    github.create_issue("Answer 42")
    bench.porch("run", 1, "-p", "air")
    github.requests.clear()
    return github


def test_a_project_is_listed_until_it_is_run_and_a_failed_look_loses_nothing(bench, hub):
    hub.add_check_run(hub.pull(2)["head"]["sha"], "porch audit", "failure", workflow=1)
    assert poll(bench, "run", times=3, env=SELDOM)[0] == [["1"], [], []]
    assert len(hub.requests) <= 5  # The summary, and one look.

    hub.comment(2, "/porch aprove")
    hub.refuse("POST", "graphql", 500, "Down", times=2)
    listed, warnings = poll(bench, "fresh", times=3)
    assert listed == [[], [], ["1"]]
    assert warnings.count("Cannot look at the pull requests") == 1

    hub.refuse("GET", "comments", 500, "Down")
    listed, warnings = poll(bench, "run", times=2, env=SELDOM)
    assert listed == [["1"], []]
    assert "Cannot look at the pull request." in warnings

    assert poll(bench, "fresh", "run", times=2)[0] == [["1"], []]
    assert "does not count" in hub.conversation(2)[-1]

    hub.merge(hub.issue(2), "merge")
    assert poll(bench, "fresh", "run", times=3)[0][::2] == [["1"], []]
    assert bench.git("rev-parse", "origin/main") == hub.tip("main")


def test_a_blocked_project_is_listed_only_when_its_pull_request_ends(bench, hub):
    bench.script("pr", "echo '<signal>BLOCKED:Which way?</signal>'")
    hub.comment(2, "Rename it.")
    assert poll(bench, "fresh", "run", times=2)[0] == [["1"], []]
    assert bench.status()["state"] == "blocked"

    hub.close(2)
    assert poll(bench, "fresh", "run", times=2)[0] == [["1"], []]


def test_a_worker_looks_in_full_only_at_news(bench, hub):
    assert poll(bench, "worker", times=3)[0] == [[], [], []]
    assert sum(url.endswith("/comments") for _, url in hub.requests) == 1

    hub.comment(2, "/porch approve")
    poll(bench, "worker", env={"PORCH_FORGE_POLL": "0.01"})
    assert "The approval of writer is recorded" in hub.conversation(2)[-1]


def test_the_local_forge_has_no_news(bench):
    bench.start_project("air")
    assert bench.view(pulls_with_news, [bench.standing().status], fresh=True) == []


@pytest.mark.parametrize("text", ["soon", "0", "-1", "nan", "inf"])
def test_the_poll_must_be_a_number_of_seconds(monkeypatch, text):
    monkeypatch.setenv("PORCH_FORGE_POLL", text)
    with pytest.raises(PorchError, match="not a number of seconds above 0"):
        forge_watch.poll_seconds()
