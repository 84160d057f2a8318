"""Planner mode, and workspaces that Codev made."""

import json

import pytest

from tests.support.bench import PLAN, REVIEW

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


def next_json(bench, id="1"):
    return bench.porch("next", id).json()


def review_file(
    bench, name, text="It is sound, and I have read every line of it.\nVERDICT: APPROVE\n", id="1"
):
    bench.write(name, text, bench.record_path(id).parent)


def test_a_pir_on_the_base_branch_by_hand(bench):
    bench.porch("init", "plan-implement-review", 1, "1-answer")
    assert list(bench.record())[:4] == ["id", "title", "protocol", "phase"]
    assert (bench.record()["protocol"], bench.record()["title"]) == ("pir", "answer")
    assert "codev/plans/1-answer.md" in next_json(bench)["tasks"][0]["description"]
    bench.porch("done", 1, status=1)

    bench.write("codev/plans/1-answer.md", PLAN)
    bench.porch("done", 1)
    assert (next_json(bench)["status"], next_json(bench)["gate"]) == (
        "gate_pending",
        "plan-approval",
    )
    bench.approve("plan-approval")
    assert bench.where() == ("plan", "ready")
    assert next_json(bench)["phase"] == "implement"

    bench.write("answer.sh", "echo 42\n")
    bench.porch("done", 1)
    bench.commit()
    bench.approve("dev-approval")
    assert len(next_json(bench)["tasks"]) > 2
    bench.write("codev/reviews/1-answer.md", REVIEW)
    bench.porch("done", 1)
    assert bench.status()["build_complete"]
    assert "Reviews are missing" in bench.porch("done", 1, status=1).err
    bench.porch("gate", 1, status=1)
    assert "porch consult 1" in next_json(bench)["tasks"][0]["description"]
    bench.porch("consult", 1)
    assert next_json(bench)["gate"] == "pr"
    assert bench.record()["pr_ready_for_human"]
    bench.approve("pr")

    assert next_json(bench)["status"] == "complete"
    assert bench.record()["checks"]["review"]["pr_exists"]["outcome"] == "not applicable"
    bench.porch("audit", 1)
    bench.commit()
    bench.commit({"answer.sh": "echo other work\n"})
    bench.porch("done", 1)
    assert bench.where() == ("verified", "finished")
    bench.porch("audit", 1)


def test_a_project_moves_between_the_two_modes(bench):
    bench.start()
    bench.approve()
    assert bench.porch("next", cwd=bench.worktree()).json()["phase"] == "implement"
    bench.write("answer.sh", "echo 42\n", bench.worktree())
    bench.porch("done", 1)

    bench.go_on(None)

    assert bench.turns() == ["plan", "review", "reviewer"]
    bench.porch("merge", 1)
    bench.porch("audit", 1)


def test_a_run_in_the_users_own_checkout_commits_only_the_record(bench):
    bench.porch("init", "air", 1, "x")

    bench.porch("run", 1)

    assert bench.where() == ("pr", "waiting")
    assert "M answer.sh" in bench.git("status", "--porcelain")


def test_done_twice_completes_no_phase_on_no_work(bench):
    phases = "".join(f"\n- {{id: {id}, instructions: Think.}}" for id in "abc")
    bench.commit({".codev/protocols/own/protocol.yaml": f"name: own\nphases:{phases}"})
    bench.porch("init", "own", 1, "x")
    bench.porch("init", "bugfix", 2, "x")
    bench.write("codev/plans/2-x.md", "The cause.")

    for id, phase in (("1", "b"), ("2", "fix")):
        bench.porch("done", id)
        bench.porch("done", id, status=1)
        assert bench.where(id) == (phase, "ready")


def test_reviews_and_rebuttals_under_codevs_names_drive_the_rounds(bench):
    bench.configure({"porch": {"consultation": {"models": ["gemini", "codex"]}}})
    bench.porch("init", "spir", 1, "x")
    bench.write("codev/specs/0001-another-name.md", PLAN)
    bench.porch("done", 1)
    review_file(bench, "1-specify-iter1-gemini.txt")
    assert "1-specify-iter1-codex.txt" in bench.porch("done", 1, status=1).err
    review_file(
        bench, "1-specify-iter1-codex.txt", "It is vague.\r\n**VERDICT: REQUEST_CHANGES**\r\n"
    )

    assert "It is vague." in next_json(bench)["tasks"][0]["description"]
    bench.porch("done", 1, status=1)
    review_file(bench, "1-specify-iter1-rebuttals.md", "It is precise enough.")
    assert next_json(bench)["iteration"] == 2
    for model in ("gemini", "codex"):
        review_file(bench, f"1-specify-iter2-{model}.txt")
    assert next_json(bench)["gate"] == "spec-approval"
    bench.approve()

    assert next_json(bench)["tasks"][0]["subject"] == "Refresh your context"
    assert [it["boundary"] for it in bench.status()["unacknowledged_refreshes"]] == ["enter:plan"]
    assert next_json(bench)["tasks"][0]["subject"] == "Plan: build"
    assert bench.status()["unacknowledged_refreshes"] == []

    bench.porch("rollback", 1, "specify")
    bench.write("codev/specs/0001-another-name.md", PLAN + "New.")
    bench.porch("done", 1)
    assert "porch consult" in next_json(bench)["tasks"][0]["description"]


def test_review_files_for_content_that_has_since_changed_do_not_count(bench):
    bench.porch("init", "spir", 1, "x")
    bench.write("codev/specs/1-x.md", PLAN)
    bench.porch("done", 1)
    review_file(bench, "1-specify-iter1-codex.txt")

    bench.write("codev/specs/1-x.md", PLAN + "Slipped in.")
    next_json(bench)
    bench.porch("done", 1)

    assert "porch consult" in next_json(bench)["tasks"][0]["description"]


def test_verify_skip_skips_the_work_and_not_the_decision(bench):
    bench.reach(None, "aspir")
    bench.porch("merge", 1)

    bench.porch("verify", 1, "--skip", "Nothing is deployed.")

    assert bench.where() == ("verify", "waiting")
    assert "verification was skipped: Nothing is deployed." in bench.porch("show", 1).out
    bench.approve()
    assert bench.record()["context"] == {"verify_skip_reason": "Nothing is deployed."}


def test_pull_requests_are_recorded_as_in_codev(bench):
    bench.porch("init", "air", 1, "x")

    bench.porch("done", 1, "--merged", 5, status=1)
    bench.porch("done", 1, "--pr", 5, status=2)
    bench.porch("done", 1, "--pr", 5, "--branch", "b")
    bench.porch("done", 1, "--merged", 5)

    [pull] = bench.record()["pr_history"]
    assert list(pull) == ["phase", "pr_number", "branch", "created_at", "merged", "merged_at"]
    assert bench.git("log", "-2", "--format=%s").splitlines() == [
        "chore(porch): 1 PR #5 merged",
        "chore(porch): 1 record PR #5",
    ]


def test_next_reports_an_error_as_json(bench):
    answer = bench.porch("next", 9, status=1).json()

    assert (answer["status"], answer["phase"], answer["iteration"]) == ("error", "unknown", 0)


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

    bench.porch("run", 87)

    kept = path.read_text().splitlines()
    changed = [line.partition(":")[0] for line in CODEV_RECORD.splitlines() if line not in kept]
    assert changed == ["build_complete", "updated_at"]
    assert bench.test_runs == 1
    bench.approve(id="87")
    report = bench.porch("audit", 87, "--json").json()["projects"][0]
    assert report["approvals"] == {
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
    bench.porch("done", 87, "--pr", 1, "--branch", "b")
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
    assert next_json(bench, "87")["status"] == "complete"


def test_a_project_that_codev_moved_on_goes_on_from_there(bench):
    bench.start()

    def as_codev_would(record):
        record["gates"]["plan-approval"].update(
            status="approved", approved_at="2026-01-01T00:00:00.000Z"
        )
        record["phase"] = "implement"

    bench.edit_record(as_codev_would)
    bench.porch("run", 1)

    assert (bench.where(), bench.turns()) == (("implement", "waiting"), ["plan", "implement"])


def test_a_codev_protocol_runs_and_its_ignored_keys_work(bench):
    protocol = {
        "name": "own",
        "alias": "mine",
        "hooks": {"unused": True},
        "defaults": {"checks": {"lint": "test -e linted"}},
        "phases": [
            {
                "id": "one",
                "type": "once",
                "next": "three",
                "transition": {"on_too_complex": "escalate"},
            },
            {"id": "two", "type": "once"},
            {
                "id": "three",
                "build": {"prompt": "last.md", "artifact": "src/**/*.ts"},
                "checks": {
                    "lint": {"max_retries": 0},
                    "e2e": {"command": "false", "optional": True},
                    "prose": {},
                },
                "gate": {"name": "done", "next": None},
            },
        ],
    }
    bench.commit(
        {
            "codev/protocols/own/protocol.json": json.dumps(protocol),
            "codev/protocols/own/prompts/last.md": "{{> protocols/own/part.md}} {{unknown}}",
            "codev/protocols/own/part.md": "For {{project_id}}.",
        }
    )
    bench.script("three", "true", "touch linted")

    assert "1 attempts failed" in bench.start("mine", status=1).err
    bench.porch("run", 1)

    assert bench.turns() == ["one", "three", "three"]
    assert "TOO_COMPLEX" in bench.prompt("one")
    assert "For 1. {{unknown}}" in bench.prompt("three")
    assert "! e2e: failed" in bench.porch("show", 1).out


def test_an_unsupported_setting_is_mentioned_only_when_it_is_needed(bench):
    bench.configure(
        {"artifacts": {"backend": "cli"}, "forge": {"provider": "linear", "linear-team": "ENG"}}
    )

    assert bench.porch("init", "pir", 1, "x").err == ""
    assert (
        bench.porch("next", 1).err
        == bench.porch("status", 1).err
        == bench.porch("pending").err
        == ""
    )

    assert "artifacts.backend" in bench.porch("done", 1, status=1).err


def test_a_forges_own_pr_exists_command_is_asked(bench):
    bench.configure(
        {
            "forge": {
                "provider": "linear",
                "team": "7",
                "pr-exists": "cat $HOME/$CODEV_BRANCH_NAME$CODEV_TEAM",
            }
        }
    )
    bench.git("checkout", "-qb", "work")
    bench.porch("init", "air", 1, "x")
    bench.write("answer.sh", "echo 42\n")
    bench.porch("done", 1)
    bench.write("codev/reviews/1-x.md", REVIEW)

    bench.porch("done", 1, status=1)
    (bench.home / "work7").write_text("true\n")
    bench.porch("done", 1)


def test_later_configuration_layers_win_and_null_removes(bench):
    bench.write(
        ".codev/config.json", '{"porch": {"checks": {"build": {"command": "false"}}}}', bench.home
    )
    bench.porch("init", "air", 1, "x")
    bench.porch("check", 1, status=1)
    bench.write("answer.sh", "echo 42\n")
    assert "build failed" in bench.porch("check", 1, status=1).out

    bench.write(
        ".codev/config.local.json",
        '\ufeff{"porch": {"checks": {"build": null, "typo": {"skip": true}}}}\r\n',
    )

    assert "porch.checks.typo is not a check" in bench.porch("check", 1).err
