"""A run that makes no progress stops, whatever the cause."""

import pytest

from porch.agents import replies
from porch.engine import events
from porch.errors import PorchError, Superseded
from porch.project import remote_sync
from porch.project.project import find_project
from porch.project.record import Record
from porch.run import committing
from porch.run.agent_steps import AgentSteps
from porch.run.progress import ProgressLimit


@pytest.fixture
def idle_turns(monkeypatch):
    """The turns of a builder that leaves no trace in the record."""
    turns = []

    def work(self, state):
        turns.append(state.phase.id)
        assert len(turns) < 100, "the run does not stop"

    monkeypatch.setattr(AgentSteps, "work", work)
    return turns


def test_turns_that_change_nothing_block_the_project_and_a_new_run_grants_more(bench, idle_turns):
    standing = bench.start_project("air", ends="blocked")

    assert (standing.reason, len(idle_turns)) == ("no progress in 9 turns", 9)
    bench.run(ends="blocked")
    assert len(idle_turns) == 18


def test_a_run_stops_even_if_the_record_keeps_nothing(bench, idle_turns, monkeypatch):
    monkeypatch.setattr(Record, "apply", lambda self, *happened, seen=None: seen)

    with pytest.raises(PorchError, match="makes no progress"):
        bench.start_project("air")

    assert len(idle_turns) == 9


def test_a_step_that_is_always_superseded_is_not_repeated_for_ever(bench, monkeypatch):
    tries = []

    def commit_work(project, state):
        tries.append(1)
        assert len(tries) < 100, "the run does not stop"
        raise Superseded("Moved.")

    monkeypatch.setattr("porch.run.progress.STEPS_FOR_EACH_TURN", 2)
    monkeypatch.setattr(committing, "commit_work", commit_work)

    assert bench.start_project("air", ends="blocked").reason == "no progress in 18 steps"


def test_waiting_does_not_retry_for_ever_a_usage_limit_that_claims_to_be_over(bench, monkeypatch):
    def limit(*arguments):
        assert len(bench.turns()) < 20, "the run does not stop"
        return events.Blocked("usage limit", until="2020-01-01T00:00:00.000Z")

    monkeypatch.setattr(replies, "event_for_reply", limit)
    monkeypatch.setattr("porch.run.progress._most_turns", lambda position: 2)

    bench.start("air", "1", "--wait", status=1)

    assert (bench.standing().reason, len(bench.turns())) == ("no progress in 2 turns", 2)


def test_a_worker_counts_across_its_steps(bench, monkeypatch):
    bench.init("air")
    monkeypatch.setattr(remote_sync, "is_on_temporal", lambda status: True)

    def count_turns(workspace):
        project = find_project(workspace, "1")
        position = project.record.position()
        return [ProgressLimit(project).count_step(position, is_turn=True) for _ in range(10)]

    assert bench.view(count_turns) == [None] * 9 + ["no progress in 9 turns"]
