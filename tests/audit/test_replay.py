"""The log must show each phase being entered from the one before, once that was done."""

import pytest

from porch.audit.replay import order_errors
from porch.protocol.model import Protocol
from porch.status.log import Moment
from porch.status.model import Status

PROTOCOL = Protocol.model_validate(
    {
        "name": "sample",
        "phases": [
            {"id": "plan", "signals": {"TRIVIAL": {"when": "It is.", "to": "ship"}}},
            {"id": "code", "per_plan_phase": True, "review": {}},
            {"id": "docs"},
            {"id": "ship"},
        ],
    }
)
PLAN = "plan: started entered built"
CODE = "code: entered built reviewed"
DOCS = "docs: entered built"
SHIP = "ship: entered built finished"


def faults(*stays, at):
    """Each stay is `PHASE: EVENT...`, or `PHASE/PLAN_PHASE: EVENT...`."""
    log = []
    for stay in stays:
        place, _, events = stay.partition(":")
        phase, _, plan_phase = place.partition("/")
        for event in events.split():
            log.append(Moment(at="now", event=event, phase=phase, plan_phase=plan_phase or None))
    return list(order_errors(PROTOCOL, Status(id="1", protocol="sample", phase=at, log=log)))


HONEST = {
    "just begun": (["plan: started entered"], "plan"),
    "finished": ([PLAN, CODE, DOCS, SHIP], "verified"),
    "a stay for each phase of the plan": ([PLAN, CODE, CODE, DOCS], "docs"),
    "a pre-approved phase": (["plan: started entered pre-approved", CODE], "code"),
    "a signal that leads forward": (["plan: started entered signalled", SHIP], "verified"),
    "a rollback": ([PLAN, "code: entered rolled-back", "plan: entered"], "plan"),
    "a rollback to the same phase": ([f"{PLAN} rolled-back", "plan: entered"], "plan"),
    "a return after an edit": ([PLAN, "code: entered changed", "plan: entered"], "plan"),
    "a return for the forge": ([PLAN, CODE, "docs: entered reopened", CODE], "code"),
    "reopened": ([PLAN, CODE, DOCS, f"{SHIP} reopened"], "ship"),
    "edited when finished": ([PLAN, CODE, DOCS, f"{SHIP} changed"], "ship"),
    "failed when finished": ([PLAN, CODE, DOCS, f"{SHIP} failed"], "ship"),
    "finished again with no new work": ([PLAN, CODE, DOCS, f"{SHIP} changed finished"], "verified"),
    "moved from another protocol": (
        ["ship: started entered", "docs: entered", "plan: moved entered built", CODE],
        "code",
    ),
    "an order that was refreshed later": ([PLAN, DOCS, "docs: repinned"], "docs"),
    "a review that was added later": ([PLAN, "code: entered built", f"{DOCS} repinned"], "docs"),
    "a review that was added meanwhile": ([PLAN, "code: entered built repinned", DOCS], "docs"),
    "a phase that was removed later": ([PLAN, "gone: entered", f"{CODE} repinned"], "code"),
    "Codev's, with no log": ([], "docs"),
    "taken over from Codev": (["docs: adopted built", SHIP], "verified"),
}


@pytest.mark.parametrize("story", HONEST)
def test_an_honest_log_has_no_fault(story):
    stays, phase = HONEST[story]

    assert faults(*stays, at=phase) == []


@pytest.mark.parametrize("stay", ["code: started entered", "plan: started"])
def test_a_log_must_begin_by_entering_the_first_phase(stay):
    assert faults(stay, at="code") == ["the log does not begin with plan"]


@pytest.mark.parametrize(
    ("stays", "phase", "fault"),
    [
        ([PLAN, DOCS], "docs", "plan was followed by docs, and the protocol says code"),
        ([PLAN, CODE, SHIP], "verified", "code was followed by ship, and the protocol says docs"),
        ([PLAN, "plan: entered"], "plan", "plan was followed by plan, and the protocol says code"),
        (
            [f"{PLAN} signalled finished"],
            "verified",
            "plan was followed by verified, and the protocol says code",
        ),
        (
            [f"{PLAN} repinned", DOCS],
            "docs",
            "plan was followed by docs, and the protocol says code",
        ),
    ],
)
def test_a_phase_that_is_passed_over_is_a_fault(stays, phase, fault):
    assert faults(*stays, at=phase) == [fault]


@pytest.mark.parametrize(("jump", "to"), [("signalled", "docs"), ("rolled-back", "ship")])
def test_only_a_signal_leads_forward_and_only_to_its_target(jump, to):
    assert faults(f"{PLAN} {jump}", f"{to}: entered", at=to) == [
        f"{to} was entered from plan, which the protocol does not allow"
    ]


def test_a_rollback_does_not_lead_even_to_the_next_phase():
    assert faults(f"{PLAN} rolled-back", CODE, at="code") == [
        "code was entered from plan, which the protocol does not allow"
    ]


def test_each_stay_needs_its_own_work_and_its_own_review():
    stays = [PLAN, CODE, "code/second: entered built", "code/third: entered", "docs: entered", SHIP]

    assert faults(*stays, at="verified") == [
        "second was left without a review",
        "third was left without its work being handed in",
        "docs was left without its work being handed in",
    ]


def test_a_second_move_does_not_bring_back_the_first_protocols_log():
    stays = [PLAN, "ship: moved entered", "plan: moved entered", CODE]

    assert faults(*stays, at="code") == ["plan was left without its work being handed in"]


@pytest.mark.parametrize(
    ("stays", "phase", "ending"),
    [
        ([PLAN], "verified", "plan"),
        ([PLAN, CODE], "plan", "code"),
        ([PLAN, CODE, DOCS, SHIP], "ship", "verified"),
        ([PLAN, CODE, DOCS, f"{SHIP} reopened"], "verified", "ship"),
    ],
)
def test_the_record_must_be_where_its_log_ends(stays, phase, ending):
    assert faults(*stays, at=phase) == [f"the record is at {phase}, but its log ends in {ending}"]


def test_a_project_that_codev_began_may_finish_twice():
    assert faults("ship: adopted built finished reopened built finished", at="verified") == []
