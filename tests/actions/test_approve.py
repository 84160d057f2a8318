"""An approval is of content, by a person, at the gate that waits."""

import pytest

from porch.actions.caller import Caller
from porch.errors import PorchError, Refused
from tests.support.bench import append


def test_an_approval_records_who_how_when_and_what(bench):
    bench.start_project()
    asked = bench.record()["gates"]["plan-approval"]

    with pytest.raises(Refused, match="not a terminal"):
        bench.approve_gate(caller=Caller("person", "script"))
    assert bench.approve_gate(comment="Read it twice.").outcome == "approved"
    assert bench.approve_gate().outcome == "already approved"

    gate = bench.record()["gates"]["plan-approval"]
    assert gate["approved_by"] == "Tester <tester@example.invalid>"
    assert (gate["channel"], gate["digest"], gate["comment"]) == (
        "flag",
        asked["digest"],
        "Read it twice.",
    )
    assert gate["approved_at"] > gate["requested_at"]
    assert bench.turns() == ["plan"]


def test_an_architects_approval_is_recorded_as_relayed(bench):
    bench.start_project()

    bench.approve_gate(caller=Caller("architect", "flag", "ui"))

    assert bench.record()["gates"]["plan-approval"]["channel"] == "relayed by architect ui"


@pytest.mark.parametrize("gate", ["dev-approval", "pr", "no-such-gate"])
def test_a_later_gate_cannot_be_approved_early(bench, gate):
    bench.start_project()

    with pytest.raises(PorchError, match=gate):
        bench.approve_gate(gate)

    assert all(entry["status"] == "pending" for entry in bench.record()["gates"].values())


def test_a_person_can_edit_a_plan_and_approve_that_version(bench):
    bench.start_project()
    append(bench.document("plans"))

    bench.approve_gate(as_edited=True)
    bench.go_on(None)

    assert "More." in bench.prompt("implement")
    assert bench.audit().gaps == []


def test_code_broken_at_its_gate_cannot_be_approved(bench):
    bench.reach("dev-approval")
    bench.write("answer.sh", "echo 0\n", bench.worktree())

    for _ in range(2):
        with pytest.raises(Refused):
            bench.approve_gate()

    assert bench.where() == ("implement", "ready")
