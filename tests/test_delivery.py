"""What is tested, what is approved and what is merged are the same, however the project gets there."""

import json
import shutil
import subprocess

import pytest

from tests.support.bench import FIX, PLAN, REVIEW

pytestmark = pytest.mark.long


def merged_spir(bench):
    bench.reach(None, "spir")
    bench.porch("merge", 1)


def test_the_record_only_merge_after_verification_carries_no_code(bench):
    merged_spir(bench)
    bench.commit({"answer.sh": "echo 666\n"}, bench.worktree())
    bench.approve("verify-approval", status=None)
    bench.porch("merge", 1, status=None)
    assert "666" not in (bench.root / "answer.sh").read_text()


def signers(bench):
    key = bench.top / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    bench.commit(
        {".codev/allowed_signers": "t@example.invalid " + key.with_suffix(".pub").read_text()}
    )
    bench.git("config", "gpg.format", "ssh")
    bench.git("config", "user.signingKey", key)


def ci_audit(bench, branch):
    """The documented job: a fresh, detached clone."""
    clone = bench.top / "ci"
    bench.git("clone", "-q", bench.root, clone)
    bench.git("checkout", "-q", "--detach", f"origin/{branch}", cwd=clone)
    return bench.porch("audit", "--base", "main", cwd=clone, status=None)


def test_audit_fails_new_code_that_touches_a_merged_record(bench):
    signers(bench)
    bench.reach(None, "air")
    bench.porch("merge", 1)
    tree, record = bench.worktree(), bench.record_path()
    record.write_text(record.read_text() + "# follow-up\n")
    bench.commit({"answer.sh": "echo 666\n"}, tree)
    assert ci_audit(bench, "builder/air-1").status == 1


def test_audit_fails_code_added_after_a_signed_approval_when_the_record_has_start(bench):
    signers(bench)
    bench.reach(None, "air")
    tree, record = bench.worktree(), bench.record_path()
    record.write_text(record.read_text() + f"start: '{bench.git('rev-parse', 'main')}'\n")
    bench.commit({}, tree)
    bench.commit({"answer.sh": "echo 666\n"}, tree)
    assert ci_audit(bench, "builder/air-1").status == 1


def test_audit_fails_a_logless_record_with_its_own_gateless_pin(bench):
    signers(bench)
    bench.git("checkout", "-qb", "builder/pir-1")
    bench.commit(
        {
            "answer.sh": "echo 666\n",
            "codev/projects/1-x/status.yaml": "id: '1'\ntitle: x\nprotocol: pir\nphase: verified\n",
            "codev/projects/1-x/protocol.yaml": "name: pir\nphases:\n- {id: implement, instructions: x}\n",
        }
    )
    bench.git("checkout", "-q", "main")
    assert ci_audit(bench, "builder/pir-1").status == 1


def test_a_squashed_spir_can_land_its_finished_record(bench):
    bench.reach(None, "spir")
    bench.git("merge", "--squash", "builder/spir-1")
    bench.git("commit", "-qm", "Squashed")
    bench.porch("run", 1)
    bench.approve("verify-approval")
    ran = bench.porch("merge", 1, status=None)
    assert ran.status == 0, ran.text
    bench.porch("audit", 1)
    bench.porch("cleanup", 1)


def test_a_file_that_a_check_made_and_the_builder_then_wrote_is_merged(bench):
    bench.checks(build={"command": "test -f value.txt || echo 0 > value.txt"})
    bench.script(
        "implement",
        "echo 'cat value.txt' > answer.sh; echo 'test $(sh answer.sh) = 42' > tests/test_answer.sh",
        "echo 42 > value.txt; echo '# reads value.txt' >> answer.sh",
    )
    bench.reach(None, "air")
    bench.porch("merge", 1)
    bench.porch("audit", 1)
    bench.porch("cleanup", 1)
    assert (bench.root / "value.txt").exists()


def test_work_in_a_nested_repository_is_not_silently_left_out(bench):
    bench.script(
        "implement",
        f"{FIX}; git init -q lib; echo 'echo 42' > lib/a.sh; echo 'sh lib/a.sh' > answer.sh",
    )
    bench.reach("pr", "air")
    shown = bench.porch("show", 1).out
    bench.approve()
    bench.porch("merge", 1)
    bench.porch("audit", 1)
    assert "tested but not merged: lib" in shown


def test_cleanup_keeps_unsaved_work_in_a_submodule(bench):
    lib = bench.top / "lib"
    bench.git("init", "-q", lib)
    bench.commit({"a.sh": "echo 41\n"}, lib)
    bench.git("config", "--global", "protocol.file.allow", "always")
    bench.git("submodule", "add", "-q", lib, "lib")
    bench.commit()
    bench.script(
        "implement",
        f"{FIX}; git submodule update -q --init; echo 'echo 42' > lib/a.sh; echo 'sh lib/a.sh' > answer.sh",
    )
    bench.reach(None, "air")
    tree = bench.worktree()
    bench.porch("merge", 1, status=None)
    bench.porch("cleanup", 1, status=None)
    assert (tree / "lib/a.sh").exists()


def test_real_change_must_hold_on_the_final_code(bench):
    bench.script(
        "pr", "write review.md; git checkout -q main -- answer.sh; git rm -qf tests/test_answer.sh"
    )
    bench.start("air", status=None)
    assert bench.where() == ("pr", "blocked")
    assert "real_change" in bench.prompt("pr", 2)


def test_an_empty_plan_phase_fails_after_an_early_rollback(bench):
    bench.script("implement", FIX, "echo Nothing to do.")
    bench.reach("plan-approval", "spir")
    bench.porch("rollback", 1, "specify")
    bench.go_on("plan-approval")
    bench.approve()
    bench.porch("run", 1, status=None)
    assert bench.where() == ("implement", "blocked")


def test_an_honest_project_reopened_without_a_change_passes_the_audit(bench):
    bench.checks(
        tests={
            "command": 'if test -f "$HOME/flake"; then rm "$HOME/flake"; exit 1; fi; sh run-tests.sh'
        }
    )
    bench.reach(None, "air")
    bench.commit({"other.txt": "x\n"})
    bench.git("rebase", "-q", "main", cwd=bench.worktree())
    (bench.home / "flake").touch()
    bench.script("pr", "echo It was a flake.")
    bench.porch("run", 1)
    bench.go_on(None)
    bench.porch("audit", 1)


def test_a_project_merged_in_two_parts_passes_the_audit(bench):
    bench.reach("plan-approval")
    bench.approve()
    bench.git("merge", "-q", "--no-ff", "--no-edit", "builder/pir-1")
    bench.go_on(None)
    bench.porch("merge", 1)
    bench.porch("audit", 1)


def test_a_merged_project_passes_the_audit_after_the_test_command_changes(bench):
    bench.reach(None, "air")
    bench.porch("merge", 1)
    bench.checks(tests={"command": "sh ./run-tests.sh"})
    bench.porch("audit", 1)


def test_deleting_the_private_directory_keeps_the_approval(bench):
    bench.checks(tests={"command": "echo x > coverage.xml; sh run-tests.sh"})
    bench.reach(None, "air")
    shutil.rmtree(bench.root / ".git/porch")
    ran = bench.porch("merge", 1, status=None)
    assert ran.status == 0, ran.text


def test_a_project_squashed_onto_a_base_that_moved_passes_the_audit(bench):
    bench.reach(None, "air")
    bench.commit({"other.txt": "x\n"})
    bench.git("merge", "--squash", "builder/air-1")
    bench.git("commit", "-qm", "Squashed")
    bench.porch("audit", 1)


def test_an_earlier_merged_pr_does_not_make_the_last_one_merged(bench):
    bench.reach("plan-approval", "spir")
    bench.porch("done", 1, "--pr", 7, "--branch", "docs/spec")
    bench.porch("done", 1, "--merged", 7)
    bench.go_on(None)
    ran = bench.porch("merge", 1)
    assert "42" in (bench.root / "answer.sh").read_text(), ran.text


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


def test_a_project_whose_base_was_merged_and_deleted_has_a_way_on(bench):
    bench.git("checkout", "-qb", "feature")
    bench.commit({"other.txt": "x\n"})
    bench.reach("pr", "air")
    bench.git("checkout", "-q", "main")
    bench.git("merge", "-q", "feature")
    bench.git("branch", "-d", "feature")
    assert "--base" in bench.porch("run", 1, status=1).err
    bench.porch("run", 1, "--base", "main")
    bench.approve()
    bench.porch("merge", 1)


def test_a_check_added_to_a_passed_phase_runs_before_the_end(bench):
    bench.reach("dev-approval")
    bench.checks(lint_plan={"command": "false", "phase": "plan"})
    assert "lint_plan failed" in bench.approve(status=1).out


def test_a_plan_phase_called_review_does_not_review_the_review_phase(bench):
    bench.reviewers("codex")
    bench.git("checkout", "-qb", "work")
    bench.porch("init", "aspir", 1, "x")

    def cycle(step, files):
        bench.commit(files)
        bench.porch("done", 1)
        if step:
            bench.write(f"codev/projects/1-x/1-{step}-iter1-codex.txt", "VERDICT: APPROVE\n")
        bench.porch("next", 1)
        return bench.porch("next", 1).json()

    cycle("specify", {"codev/specs/1-x.md": PLAN})
    cycle("plan", {"codev/plans/1-x.md": PLAN.replace("phase_2", "review")})
    cycle("phase_1", {"answer.sh": "echo 42\n"})
    assert cycle("plan-review", {"answer.sh": "echo 42 # two\n"})["phase"] == "review"
    assert (
        cycle(None, {"codev/reviews/1-x.md": REVIEW, "answer.sh": "echo 666\n"})["status"]
        == "tasks"
    )


def test_work_after_a_rollback_from_verify_passes_the_audit(bench):
    bench.reach(None, "spir")
    bench.porch("merge", 1)
    bench.porch("rollback", 1, "review")
    bench.go_on(None)
    bench.porch("merge", 1)
    bench.approve("verify-approval")
    bench.porch("merge", 1)
    bench.porch("audit", 1)


def test_merge_does_not_take_an_earlier_merged_pull_request_for_its_own(bench, github):
    bench.use_forge(github)
    bench.reach("plan-approval")
    bench.porch("pr", 1)
    bench.approve()
    number = bench.record()["pr_history"][0]["pr_number"]
    bench.git("fetch", "-q", "origin")
    github.merge(github.issues[number], "merge")
    bench.go_on(None)
    ran = bench.porch("merge", 1, status=None)
    bench.git("fetch", "-q", "origin")
    assert "42" in bench.git("show", "origin/main:answer.sh"), ran.text


def test_porchs_own_squash_of_a_spir_can_land_its_finished_record(bench, github):
    bench.use_forge(github)
    github.allow("squash")
    bench.reach(None, "spir")
    bench.porch("merge", 1)
    bench.approve("verify-approval")
    bench.porch("merge", 1)


def test_a_file_marked_assume_unchanged_is_merged_as_it_was_tested(bench):
    bench.script("implement", f"{FIX}; git update-index --assume-unchanged answer.sh")
    bench.reach(None, "air")
    bench.porch("merge", 1)
    bench.porch("audit", 1)
    assert "42" in (bench.root / "answer.sh").read_text()


@pytest.mark.parametrize("clash", [False, True])
def test_a_local_merge_tests_the_work_together_with_a_base_that_moved(bench, clash):
    bench.reach(None, "air")
    assert bench.status()["reason"] == "not merged yet"
    bench.commit({"tests/test_new.sh": "test $(sh answer.sh) = 41\n" if clash else "true\n"})

    bench.porch("merge", 1, status=int(clash))

    assert (bench.root / "answer.sh").read_text().startswith("echo 41" if clash else "echo 42")
    assert bench.where() == (("pr", "ready") if clash else ("verified", "finished"))
    bench.porch("audit", 1, status=int(clash))


def test_a_sha256_repository_goes_from_task_to_merge(bench):
    shutil.rmtree(bench.root / ".git")
    bench.git("init", "-q", "-b", "main", "--object-format=sha256")
    bench.commit()
    bench.reach(None)

    assert "feat: answer 42" in bench.porch("pr", 1, "--print").out
    bench.porch("merge", 1)
    bench.porch("audit", 1)
