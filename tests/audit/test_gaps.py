"""`porch audit` finds forged records and work that was not approved."""

import json

import pytest

from tests.audit.clone import audit_clone


def drop_from_log(*unwanted):
    return lambda record: record.update(
        log=[
            moment for moment in record["log"] if (moment["phase"], moment["event"]) not in unwanted
        ]
    )


FORGERIES = {
    "tests of implement never ran": lambda record: record["checks"]["implement"].pop("tests"),
    "tests of implement failed": lambda record: record["checks"]["implement"]["tests"].update(
        outcome="failed"
    ),
    "was skipped": lambda record: record["checks"]["implement"]["tests"].update(outcome="skipped"),
    "was not applicable": lambda record: record["checks"]["implement"]["tests"].update(
        outcome="not applicable"
    ),
    "ran `true`": lambda record: record["checks"]["implement"]["tests"].update(command="true"),
    "dev-approval was never approved": lambda record: record["gates"].update(
        {"dev-approval": {"status": "pending"}}
    ),
    "no such approval (unbound)": lambda record: record["gates"].update(
        {"dev-approval": {"status": "approved"}}
    ),
    "plan was followed by review": drop_from_log(("implement", "entered")),
    "left without a review": drop_from_log(("review", "reviewed")),
    "without its work being handed in": drop_from_log(("implement", "built")),
    "its own branch as its base": lambda record: record.update(base=record["branch"]),
    "log has lost its beginning": lambda record: record.update(log=[]),
}


def ci_audit(bench, branch):
    """The documented job: a fresh, detached clone."""
    clone = bench.top / "ci"
    bench.git("clone", "-q", bench.root, clone)
    bench.git("checkout", "-q", "--detach", f"origin/{branch}", cwd=clone)
    return bench.porch("audit", "--base", "main", cwd=clone, status=None)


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


def test_audit_fails_new_code_that_touches_a_merged_record(bench):
    bench.require_signatures()
    bench.reach(None, "air")
    bench.porch("merge", 1)
    tree, record = bench.worktree(), bench.record_path()
    record.write_text(record.read_text() + "# follow-up\n")
    bench.commit({"answer.sh": "echo 666\n"}, tree)
    assert ci_audit(bench, "builder/air-1").status == 1


def test_audit_fails_code_added_after_a_signed_approval_when_the_record_has_start(bench):
    bench.require_signatures()
    bench.reach(None, "air")
    tree, record = bench.worktree(), bench.record_path()
    record.write_text(record.read_text() + f"start: '{bench.git('rev-parse', 'main')}'\n")
    bench.commit({}, tree)
    bench.commit({"answer.sh": "echo 666\n"}, tree)
    assert ci_audit(bench, "builder/air-1").status == 1


def test_audit_fails_a_logless_record_with_its_own_gateless_pin(bench):
    bench.require_signatures()
    bench.git("checkout", "-qb", "builder/pir-1")
    bench.commit(
        {
            "answer.sh": "echo 666\n",
            "codev/projects/1-x/status.yaml": "id: '1'\ntitle: x\nprotocol: pir\nphase: verified\n",
            "codev/projects/1-x/protocol.yaml": (
                "name: pir\nphases:\n- {id: implement, instructions: x}\n"
            ),
        }
    )
    bench.git("checkout", "-q", "main")
    assert ci_audit(bench, "builder/pir-1").status == 1


def test_audit_notices_a_local_override_of_a_detected_test_command(bench):
    bench.commit(
        {"Makefile": "test:\n\tsh run-tests.sh\n", ".gitignore": ".codev/config.local.json\n"}
    )
    bench.checks(tests=None)
    bench.write(
        ".codev/config.local.json",
        json.dumps({"porch": {"checks": {"tests": {"command": "true"}}}}),
    )
    bench.script("implement", "echo 'exit 1' > answer.sh")
    bench.reach(None, "air")
    assert "ran `true`, by settings that are not on main" in bench.porch("audit", 1).out
