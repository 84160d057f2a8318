"""The walk through a protocol that `porch protocol check` makes."""

import pytest

from porch.engine import events, explore
from porch.errors import PorchError
from tests.engine.protocols import AIR, BRANCHING, STAGED, STEPWISE, UNGATED, own

SOUND = {protocol.name: protocol for protocol in (AIR, STAGED, STEPWISE, UNGATED)}


def events_in(graph):
    found = []
    for links in graph.links.values():
        found += [link.event for link in links]
    return found


def signal_to(phase_id, limit=1):
    return {"JUMP": {"when": "it must", "to": phase_id, "limit": limit}}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_protocol_has_no_dead_end_no_endless_loop_and_no_way_round_a_gate(name):
    graph = explore.explore(SOUND[name])

    assert set(graph.phases.values()) == {*SOUND[name].ids, "verified"}
    assert graph.dead_ends() == []
    assert graph.endless_loop() == []
    for gate_name in SOUND[name].gate_names:
        assert graph.path_to_end(avoiding=gate_name) is None


def test_every_answer_is_tried():
    tried = events_in(explore.explore(STEPWISE))

    assert {type(event).__name__ for event in tried} == {
        "HandedIn",
        "Failed",
        "Resumed",
        "Checked",
        "Built",
        "Reviewed",
        "Asked",
        "Approved",
        "Rejected",
        "Advanced",
    }
    rounds = [event.round for event in tried if isinstance(event, events.Reviewed)]
    assert {review.plan_phase for review in rounds} == {"first", "last"}
    outcomes = {(bool(review.objections), review.has_quorum) for review in rounds}
    assert outcomes == {(False, True), (True, True), (False, False)}


def test_after_the_merge_nothing_fails_and_nothing_is_rejected():
    graph = explore.explore(STAGED)

    tried = set()
    for node, phase_id in graph.phases.items():
        if phase_id == "staging":
            tried |= {type(link.event).__name__ for link in graph.links[node]}
    assert tried == {"PullMerged", "HandedIn", "Built", "Asked", "Approved", "Advanced"}


def test_each_count_of_attempts_is_a_state_of_its_own():
    graph = explore.explore(own({"id": "a", "attempts": 2}))

    # Build, check and ready after no failure and after one; blocked after two; finished.
    assert len(graph.phases) == 8


def test_a_way_round_a_gate_is_shown():
    protocol = own({"id": "a", "signals": signal_to("c")}, {"id": "b", "gate": "g"}, {"id": "c"})
    graph = explore.explore(protocol)

    assert graph.trail(graph.path_to_end(avoiding="g")) == "a (JUMP) → c → verified"


def test_a_loop_with_no_person_on_it_is_found_with_its_dead_end():
    graph = explore.explore(own({"id": "a"}, {"id": "b"}, {"id": "c", "next": "a"}))

    assert " ".join(graph.endless_loop()) in "a b c a b"
    assert len(graph.endless_loop()) == 3
    assert graph.dead_ends() == ["a", "b", "c"]
    assert graph.path_to_end() is None


def test_a_loop_through_a_gate_is_not_endless():
    graph = explore.explore(own({"id": "a", "gate": "g"}, {"id": "b", "next": "a"}))

    assert graph.endless_loop() == []


def test_a_loop_by_a_signal_ends_at_its_limit():
    protocol = own({"id": "a", "attempts": 1}, {"id": "b", "signals": signal_to("a", limit=2)})
    graph = explore.explore(protocol)

    assert graph.endless_loop() == []
    assert events.Blocked("the builder has sent JUMP more than 2 times") in events_in(graph)


def test_only_the_phases_that_cannot_finish_are_dead_ends():
    protocol = own(
        {"id": "a", "signals": signal_to("trap"), "next": "verified"},
        {"id": "trap", "gate": "g", "next": "trap"},
    )

    assert explore.explore(protocol).dead_ends() == ["trap"]


def test_a_protocol_with_too_many_states_is_refused(monkeypatch):
    monkeypatch.setattr(explore, "MAX_STATES", 10)

    with pytest.raises(PorchError, match="branching has over 10 states") as error:
        explore.explore(BRANCHING)

    assert error.value.hint == "Use fewer signals, or lower limits."
