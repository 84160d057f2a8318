"""Records that Codev wrote."""

import pytest
from ruamel.yaml import YAML

from porch.actions import hand_in

CODEV_RECORD = """\
id: '0087'
title: Old-Work-
protocol: spider
phase: review
plan_phases:
  - id: any name
    title: Only
    status: complete
current_plan_phase: null
gates:
  spec-approval:
    status: approved
    approved_at: '2026-01-01T10:00:00.000Z'
  plan-approval:
    status: approved
    requested_at: '2026-01-01T11:00:00.000Z'
    approved_at: '2026-01-01T12:00:00.000Z'
  pr-ready:
    status: pending
iteration: 1
build_complete: false
history:
  - iteration: 1
    build_output: ''
    reviews:
      - model: codex
        verdict: APPROVE
        file: >-
          /home/someone/a/very/long/path/that/was/folded/because/it/did/not/fit/in/one/hundred/and/twenty/columns.txt
started_at: '2026-01-01T09:00:00.000Z'
updated_at: '2026-01-01T12:00:00.000Z'
force_advanced:
  phase: implement
  iteration: 3
"""


def test_an_unfinished_codev_project_goes_on_and_keeps_its_lines(bench):
    path = bench.write("codev/projects/0087-Old-Work-/status.yaml", CODEV_RECORD)
    bench.write("codev/projects/0001-no-record/notes.md", "")
    bench.commit()
    assert list(bench.status("87").items())[:8] == [
        ("id", "0087"),
        ("title", "Old-Work-"),
        ("protocol", "spider"),
        ("phase", "review"),
        ("iteration", 1),
        ("build_complete", False),
        ("gate", "pr"),
        ("gate_status", None),
    ]

    bench.run("87")

    kept = path.read_text().splitlines()
    changed = [line.partition(":")[0] for line in CODEV_RECORD.splitlines() if line not in kept]
    assert changed == ["build_complete", "updated_at"]
    assert YAML(typ="safe").load(path)["checks"]["implement"]["tests"]["outcome"] == "passed"
    bench.approve_gate(id="87")
    report = bench.audit("87")
    assert report.gaps == []
    assert report.approvals == {
        "spec-approval": "unbound",
        "plan-approval": "unbound",
        "pr": "bound",
    }


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("'", ""),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("'", '"').replace("null", "~"),
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(bench, retype):
    path = bench.write("codev/projects/0087-x/status.yaml", CODEV_RECORD)
    clean = bench.status("87")

    path.write_bytes(retype(CODEV_RECORD).encode())

    assert bench.status("87") == clean
    bench.act(hand_in.record_pull_request, "87", 1, "b")
    assert bench.record("0087")["id"] == "0087"


def test_codevs_old_name_for_the_end_reads_as_finished(bench):
    bench.commit(
        {
            "codev/projects/0087-x/status.yaml": CODEV_RECORD.replace(
                "phase: review", "phase: complete"
            )
        }
    )

    assert bench.where("87") == ("verified", "finished")
    assert bench.next("87")["status"] == "complete"


def test_a_project_that_codev_moved_on_goes_on_from_there(bench):
    bench.start_project()

    def as_codev_would(record):
        record["gates"]["plan-approval"].update(
            status="approved", approved_at="2026-01-01T00:00:00.000Z"
        )
        record["phase"] = "implement"

    bench.edit_record(as_codev_would)
    bench.run()

    assert (bench.where(), bench.turns()) == (("implement", "waiting"), ["plan", "implement"])


@pytest.mark.parametrize("word", ["passed", "skipped", "Approved", "true", "1"])
def test_an_unknown_status_opens_survives_and_approves_nothing(bench, word):
    record = CODEV_RECORD.replace("status: complete", f"status: {word}")
    record = record.replace("status: approved\n    approved_at", f"status: {word}\n    approved_at")
    record = record.replace("  pr-ready:\n    status: pending", "  pr-ready:")
    path = bench.write("codev/projects/0087-Old-Work-/status.yaml", record)
    bench.commit()

    shown = bench.porch("status", 87).out
    bench.send("Go on.", id="87")

    assert "spec-approval approved" not in shown
    assert "plan-approval approved" in shown
    assert path.read_text().count(f"status: {word}\n") == 2
