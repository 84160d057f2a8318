"""Signed approvals: only a listed key counts, and only for what it signed."""

import pytest

from tests.audit.clone import audit_clone
from tests.support.bench import FIX


@pytest.fixture
def key(bench):
    return bench.require_signatures()


@pytest.mark.parametrize("detached", [False, True])
def test_an_honest_signed_project_passes_after_a_rebase(bench, key, detached):
    bench.reach(None)
    bench.commit({"other.txt": "meanwhile\n"})
    bench.git("rebase", "main", cwd=bench.worktree())
    bench.porch("run", 1)

    report = audit_clone(bench, "--base", "main", status=0, detached=detached)

    assert set(report["approvals"].values()) == {"signed by tester@example.invalid"}
    assert [moment["phase"] for moment in report["timeline"] if moment["event"] == "entered"] == [
        "plan",
        "implement",
        "review",
    ]
    assert any(note.startswith("dev-approval matches commit") for note in report["notes"])


def test_only_a_listed_key_can_approve(bench, key):
    bench.git("config", "--unset", "user.signingKey")
    bench.start()

    assert "must be signed" in bench.approve(status=1).err
    assert "not listed" in bench.approve("--key", bench.make_key("stranger"), status=1).err
    bench.approve("--key", key)


def test_a_signer_that_the_branch_adds_does_not_count(bench, key):
    stranger = bench.make_key("stranger")
    bench.script("implement", f'{FIX}; echo "x $(cat {stranger}.pub)" >> .codev/allowed_signers')
    bench.reach("pr", "air")

    bench.approve("--key", stranger, status=1)


def test_an_unsigned_approval_written_by_hand_does_not_count(bench, key):
    bench.start()
    bench.edit_record(lambda record: record["gates"]["plan-approval"].update(status="approved"))

    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan"])


def test_a_signature_cannot_move_to_another_project(bench, key):
    bench.start(id="1")
    bench.start(id="2")
    bench.approve(id="1")
    signed = bench.record("1")["gates"]["plan-approval"]
    assert signed["digest"] == bench.record("2")["gates"]["plan-approval"]["digest"]

    bench.edit_record(lambda record: record["gates"].update({"plan-approval": signed}), id="2")
    bench.porch("run", 2)

    assert bench.where("2") == ("plan", "waiting")


def test_a_signature_cannot_move_to_another_gate(bench, key):
    bench.reach(None)

    bench.edit_record(
        lambda record: record["gates"]["pr"].update(
            signature=record["gates"]["dev-approval"]["signature"]
        )
    )

    assert "pr has no valid signature" in " ".join(audit_clone(bench, status=1)["gaps"])
    bench.porch("merge", 1, status=1)
