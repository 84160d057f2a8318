"""What is tested, what is approved and what is merged are the same."""

import shutil

import pytest

from tests.support.bench import FIX


def merged_spir(bench):
    bench.reach(None, "spir")
    bench.porch("merge", 1)


def test_the_record_only_merge_after_verification_carries_no_code(bench):
    merged_spir(bench)
    bench.commit({"answer.sh": "echo 666\n"}, bench.worktree())
    bench.approve("verify-approval", status=None)
    bench.porch("merge", 1, status=None)
    assert "666" not in (bench.root / "answer.sh").read_text()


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


def test_a_change_after_the_last_approval_is_not_merged(bench):
    bench.reach(None, "air")
    bench.commit({"extra.sh": "echo surprise\n"}, bench.worktree())

    bench.porch("audit", 1, status=1)
    bench.porch("merge", 1, status=1)

    assert not (bench.root / "extra.sh").exists()
    bench.porch("run", 1)
    assert (bench.where(), bench.turns().count("reviewer")) == (("pr", "waiting"), 2)
    bench.approve()
    bench.porch("merge", 1)
    bench.porch("audit", 1)


@pytest.mark.parametrize("protocol", ["pir", "air", "bugfix"])
def test_the_finished_record_reaches_the_base_with_the_work(bench, protocol):
    bench.reach(None, protocol)
    worktree = bench.worktree()

    bench.porch("merge", 1)
    assert "already" in bench.porch("merge", 1).out
    bench.porch("cleanup", 1)

    assert (bench.root / "answer.sh").read_text().startswith("echo 42")
    assert bench.record()["phase"] == "verified"
    assert bench.where() == ("verified", "finished")
    assert not worktree.exists()
    assert bench.git("branch", "--list", "builder/*") == bench.git("status", "--porcelain") == ""
    assert "finished" in bench.porch("run", 1).out
    bench.commit({"answer.sh": "echo later work\n"})
    bench.porch("audit", 1)
