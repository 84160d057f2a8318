"""What is tested, what is approved and what is merged are the same."""

import shutil
from contextlib import nullcontext, suppress

import pytest

from porch.errors import Refused
from tests.support.bench import FIX


def merged_spir(bench):
    bench.reach(None, "spir")
    bench.merge()


def test_the_record_only_merge_after_verification_carries_no_code(bench):
    merged_spir(bench)
    bench.commit({"answer.sh": "echo 666\n"}, bench.worktree())
    with suppress(Refused):
        bench.approve_gate("verify-approval")
    with suppress(Refused):
        bench.merge()
    assert "666" not in (bench.root / "answer.sh").read_text()


def test_a_file_that_a_check_made_and_the_builder_then_wrote_is_merged(bench):
    bench.checks(build={"command": "test -f value.txt || echo 0 > value.txt"})
    bench.script(
        "implement",
        "echo 'cat value.txt' > answer.sh; echo 'test $(sh answer.sh) = 42' > tests/test_answer.sh",
        "echo 42 > value.txt; echo '# reads value.txt' >> answer.sh",
    )
    bench.reach(None, "air")
    bench.merge()
    assert bench.audit().gaps == []
    bench.clean_up()
    assert (bench.root / "value.txt").exists()


def test_work_in_a_nested_repository_is_not_silently_left_out(bench):
    bench.script(
        "implement",
        f"{FIX}; git init -q lib; echo 'echo 42' > lib/a.sh; echo 'sh lib/a.sh' > answer.sh",
    )
    bench.reach("pr", "air")
    warnings = bench.warnings()
    bench.approve_gate()
    bench.merge()
    assert bench.audit().gaps == []
    assert "tested but not merged: lib" in warnings


def test_a_file_marked_assume_unchanged_is_merged_as_it_was_tested(bench):
    bench.script("implement", f"{FIX}; git update-index --assume-unchanged answer.sh")
    bench.reach(None, "air")
    bench.merge()
    assert bench.audit().gaps == []
    assert "42" in (bench.root / "answer.sh").read_text()


@pytest.mark.parametrize("clash", [False, True])
def test_a_local_merge_tests_the_work_together_with_a_base_that_moved(bench, clash):
    bench.reach(None, "air")
    assert bench.standing().reason == "not merged yet"
    bench.commit({"tests/test_new.sh": "test $(sh answer.sh) = 41\n" if clash else "true\n"})

    with pytest.raises(Refused, match="is not merged") if clash else nullcontext():
        bench.merge()

    assert (bench.root / "answer.sh").read_text().startswith("echo 41" if clash else "echo 42")
    assert bench.where() == (("pr", "ready") if clash else ("verified", "finished"))
    assert bool(bench.audit().gaps) == clash


def test_a_sha256_repository_goes_from_task_to_merge(bench):
    shutil.rmtree(bench.root / ".git")
    bench.git("init", "-q", "-b", "main", "--object-format=sha256")
    bench.commit()
    bench.reach(None)

    assert "feat: answer 42" in bench.pull_request().body
    bench.merge()
    assert bench.audit().gaps == []


def test_a_change_after_the_last_approval_is_not_merged(bench):
    bench.reach(None, "air")
    bench.commit({"extra.sh": "echo surprise\n"}, bench.worktree())

    assert bench.audit().gaps
    with pytest.raises(Refused, match="changed after pr was approved"):
        bench.merge()

    assert not (bench.root / "extra.sh").exists()
    bench.run()
    assert (bench.where(), bench.turns().count("reviewer")) == (("pr", "waiting"), 2)
    bench.approve_gate()
    bench.merge()
    assert bench.audit().gaps == []


@pytest.mark.parametrize("protocol", ["pir", "air", "bugfix"])
def test_the_finished_record_reaches_the_base_with_the_work(bench, protocol):
    bench.reach(None, protocol)
    worktree = bench.worktree()

    assert bench.merge().outcome == "merged"
    assert bench.merge().outcome == "already merged"
    assert bench.clean_up().outcome == "branch deleted"

    assert (bench.root / "answer.sh").read_text().startswith("echo 42")
    assert bench.record()["phase"] == "verified"
    assert bench.where() == ("verified", "finished")
    assert not worktree.exists()
    assert bench.git("branch", "--list", "builder/*") == bench.git("status", "--porcelain") == ""
    bench.run(ends="finished")
    bench.commit({"answer.sh": "echo later work\n"})
    assert bench.audit().gaps == []


OTHER_RECORD = "codev/projects/7-other/status.yaml"


@pytest.mark.parametrize("is_shown", [False, True])
def test_a_change_to_another_record_lands_only_if_the_gate_showed_it(bench, is_shown):
    bench.commit({OTHER_RECORD: "id: '7'\nprotocol: air\nphase: verified\n"})
    bench.reach("pr", "air")
    if not is_shown:
        bench.approve_gate()
    (bench.worktree() / OTHER_RECORD).unlink()
    bench.commit(root=bench.worktree())
    if not is_shown:
        with pytest.raises(Refused, match=f"after the approval.*{OTHER_RECORD}"):
            bench.merge()
        bench.roll_back("pr")
        bench.run()
    bench.approve_gate()
    bench.commit({"other.txt": "The base moves on"})

    assert bench.merge().outcome == "merged"


def test_an_unrelated_project_with_the_same_id_on_the_remote_is_not_taken_in(bench):
    remote = bench.add_remote()
    bench.reach(None, "air")
    clone = bench.top / "clone"
    bench.git("clone", "-q", remote, clone)
    bench.commit({"codev/projects/1-theirs/status.yaml": "id: '1'\n", "theirs.txt": ""}, clone)
    bench.git("push", "-qf", "origin", "HEAD:builder/air-1", cwd=clone)
    tip = bench.git("rev-parse", "builder/air-1")

    assert "is other work" in bench.porch("run", 1).text
    with pytest.raises(Refused, match="is other work"):
        bench.merge()

    assert bench.git("rev-parse", "builder/air-1") == tip
