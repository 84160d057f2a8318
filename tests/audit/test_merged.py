"""`porch audit` judges merged work as it arrived, and passes honest projects."""

import pytest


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


def test_an_honest_project_reopened_without_a_change_passes_the_audit(bench):
    bench.checks(
        tests={
            "command": (
                'if test -f "$HOME/flake"; then rm "$HOME/flake"; exit 1; fi; sh run-tests.sh'
            )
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


def test_a_project_squashed_onto_a_base_that_moved_passes_the_audit(bench):
    bench.reach(None, "air")
    bench.commit({"other.txt": "x\n"})
    bench.git("merge", "--squash", "builder/air-1")
    bench.git("commit", "-qm", "Squashed")
    bench.porch("audit", 1)


def test_work_after_a_rollback_from_verify_passes_the_audit(bench):
    bench.reach(None, "spir")
    bench.porch("merge", 1)
    bench.porch("rollback", 1, "review")
    bench.go_on(None)
    bench.porch("merge", 1)
    bench.approve("verify-approval")
    bench.porch("merge", 1)
    bench.porch("audit", 1)
