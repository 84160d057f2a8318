"""An approval is of content, by a person, at the gate that waits."""

import pytest

from tests.support.bench import FLAG, append


def test_an_approval_records_who_how_when_and_what(bench):
    bench.start()
    asked = bench.record()["gates"]["plan-approval"]

    assert "not a terminal" in bench.porch("approve", 1, status=1).err
    bench.approve("-m", "Read it twice.")
    assert "already approved" in bench.approve().out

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
    bench.start()

    bench.porch("approve", 1, FLAG, env={"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "ui"})

    assert bench.record()["gates"]["plan-approval"]["channel"] == "relayed by architect ui"


@pytest.mark.parametrize("gate", ["dev-approval", "pr", "no-such-gate"])
def test_a_later_gate_cannot_be_approved_early(bench, gate):
    bench.start()

    bench.approve(gate, status=1)

    assert all(it["status"] == "pending" for it in bench.record()["gates"].values())


def test_a_person_can_edit_a_plan_and_approve_that_version(bench):
    bench.start()
    append(bench.document("plans"))

    bench.approve("--as-edited")
    bench.go_on(None)

    assert "More." in bench.prompt("implement")
    bench.porch("audit", 1)


def test_code_broken_at_its_gate_cannot_be_approved(bench):
    bench.reach("dev-approval")
    bench.write("answer.sh", "echo 0\n", bench.worktree())

    bench.approve(status=1)
    bench.approve(status=1)

    assert bench.where() == ("implement", "ready")
