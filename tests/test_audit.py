"""Signed approvals, and `porch audit` on a fresh clone."""

import subprocess

import pytest

from tests.support.bench import FIX
from tests.support.components import system


def make_key(bench, name):
    subprocess.run(
        [system("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", bench.top / name], check=True
    )
    return bench.top / name


@pytest.fixture
def key(bench):
    key = make_key(bench, "key")
    bench.commit(
        {".codev/allowed_signers": f"tester@example.invalid {key.with_suffix('.pub').read_text()}"}
    )
    bench.git("config", "gpg.format", "ssh")
    bench.git("config", "user.signingKey", key)
    return key


def audit_clone(bench, *more, branch="builder/pir-1", status, detached=False):
    """As CI does it: only the branch is checked out, and there is no private directory and no identity."""
    bench.commit(root=bench.root / ".builders/pir-1")
    clone = bench.top / f"clone-{len(list(bench.top.glob('clone-*')))}"
    bench.git("clone", "-q", "-b", branch, bench.root, clone)
    if detached:
        bench.git("checkout", "-q", "--detach", cwd=clone)
    report = bench.porch(
        "audit", "--json", *more, cwd=clone, env={"HOME": str(clone)}, status=status
    ).json()
    assert bench.git("status", "--porcelain", cwd=clone) == ""
    return report["projects"][0]


@pytest.mark.parametrize("detached", [False, True])
def test_an_honest_signed_project_passes_after_a_rebase(bench, key, detached):
    bench.reach(None)
    bench.commit({"other.txt": "meanwhile\n"})
    bench.git("rebase", "main", cwd=bench.worktree())
    bench.porch("run", 1)

    report = audit_clone(bench, "--base", "main", status=0, detached=detached)

    assert set(report["approvals"].values()) == {"signed by tester@example.invalid"}
    assert [it["phase"] for it in report["timeline"] if it["event"] == "entered"] == [
        "plan",
        "implement",
        "review",
    ]
    assert any(note.startswith("dev-approval matches commit") for note in report["notes"])


def test_only_a_listed_key_can_approve(bench, key):
    bench.git("config", "--unset", "user.signingKey")
    bench.start()

    assert "must be signed" in bench.approve(status=1).err
    assert "not listed" in bench.approve("--key", make_key(bench, "stranger"), status=1).err
    bench.approve("--key", key)


def test_a_signer_that_the_branch_adds_does_not_count(bench, key):
    stranger = make_key(bench, "stranger")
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
        lambda it: it["gates"]["pr"].update(signature=it["gates"]["dev-approval"]["signature"])
    )

    assert "pr has no valid signature" in " ".join(audit_clone(bench, status=1)["gaps"])
    bench.porch("merge", 1, status=1)


def drop_from_log(*unwanted):
    return lambda record: record.update(
        log=[it for it in record["log"] if (it["phase"], it["event"]) not in unwanted]
    )


FORGERIES = {
    "tests of implement never ran": lambda it: it["checks"]["implement"].pop("tests"),
    "tests of implement failed": lambda it: it["checks"]["implement"]["tests"].update(
        outcome="failed"
    ),
    "was skipped": lambda it: it["checks"]["implement"]["tests"].update(outcome="skipped"),
    "was not applicable": lambda it: it["checks"]["implement"]["tests"].update(
        outcome="not applicable"
    ),
    "ran `true`": lambda it: it["checks"]["implement"]["tests"].update(command="true"),
    "dev-approval was never approved": lambda it: it["gates"].update(
        {"dev-approval": {"status": "pending"}}
    ),
    "no such approval (unbound)": lambda it: it["gates"].update(
        {"dev-approval": {"status": "approved"}}
    ),
    "plan was followed by review": drop_from_log(("implement", "entered")),
    "left without a review": drop_from_log(("review", "reviewed")),
    "without its work being handed in": drop_from_log(("implement", "built")),
    "its own branch as its base": lambda it: it.update(base=it["branch"]),
    "log has lost its beginning": lambda it: it.update(log=[]),
}


def test_each_forgery_of_a_finished_record_is_a_gap(bench):
    bench.reach(None)
    path = bench.record_path()
    honest = path.read_text()
    assert audit_clone(bench, status=0)["gaps"] == []

    for gap, forge in FORGERIES.items():
        bench.edit_record(forge)
        assert gap in " ".join(audit_clone(bench, "--base", "main", status=1)["gaps"])
        path.write_text(honest)


@pytest.mark.parametrize(
    ("path", "gap"),
    [
        ("answer.sh", "not what was approved at pr"),
        ("codev/plans/1-answer-42.md", "not what was approved at plan-approval"),
        ("codev/projects/1-answer-42/smuggled.sh", "not what was approved at pr"),
    ],
)
def test_content_changed_after_approval_is_a_gap(bench, path, gap):
    bench.reach(None)

    bench.write(path, "echo 42 # changed\n", bench.worktree())

    assert gap in " ".join(audit_clone(bench, status=1)["gaps"])


def test_a_weakened_pin_is_a_gap(bench):
    bench.start()
    pin = bench.record_path().with_name("protocol.yaml")
    pin.write_text(pin.read_text().replace("  gate: dev-approval\n", ""))

    bench.go_on(None)

    assert "pinned protocol differs" in " ".join(audit_clone(bench, status=1)["gaps"])


def test_a_record_moved_to_the_end_by_hand_is_a_gap(bench):
    bench.start()

    bench.edit_record(lambda record: record.update(phase="verified"))

    assert "its log ends in plan" in " ".join(audit_clone(bench, status=1)["gaps"])
    bench.porch("merge", 1, status=1)


def test_a_phase_skipped_by_hand_is_returned_to(bench):
    bench.start()

    bench.edit_record(lambda record: record.update(phase="review"))
    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("plan", "waiting"), ["plan"])


def test_an_unfinished_project_is_a_gap_unless_that_is_allowed(bench):
    bench.reach("pr")

    assert audit_clone(bench, status=1)["gaps"] == ["not finished: pr is not approved"]
    audit_clone(bench, "--partial", status=0)


@pytest.mark.parametrize("method", ["squash", "rebase", "merge"])
def test_a_project_merged_elsewhere_reads_as_finished_and_passes(bench, method):
    bench.reach(None)
    worktree = bench.worktree()
    if method == "merge":
        bench.commit({"other.txt": "meanwhile\n"})
    bench.git(
        "merge",
        {"squash": "--squash", "rebase": "--ff-only", "merge": "--no-edit"}[method],
        "builder/pir-1",
    )
    bench.commit({"later.txt": "afterwards\n"} if method != "squash" else {})
    bench.commit({"answer.sh": "echo afterwards\n"})

    bench.porch("audit", 1)
    bench.porch("cleanup", 1)

    assert not worktree.exists()
    assert bench.where() == ("verified", "finished")
    bench.porch("audit", 1)


def test_a_project_merged_without_its_approval_is_over_and_has_a_gap(bench):
    bench.reach("pr", "air")
    bench.git("merge", "--no-ff", "--no-edit", "builder/air-1")
    bench.git("worktree", "remove", bench.worktree())
    bench.git("branch", "-D", "builder/air-1")

    assert bench.status()["state"] == "finished"
    assert bench.porch("pending", "--json").json() == []
    assert "pr is not approved" in bench.porch("audit", 1, status=1).out
    bench.approve(status=1)
    bench.porch("run", 1)
    assert bench.turns() == ["implement", "pr", "reviewer"]
