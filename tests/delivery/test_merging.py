"""Merging: conflicts, squashes, earlier merges and the user's own files."""

import pytest

from porch.actions import hand_in
from porch.errors import PorchError, Refused
from tests.support.bench import FIX


def test_a_squashed_spir_can_land_its_finished_record(bench):
    bench.reach(None, "spir")
    bench.git("merge", "--squash", "builder/spir-1")
    bench.git("commit", "-qm", "Squashed")
    bench.run()
    bench.approve_gate("verify-approval")
    assert bench.merge().outcome == "merged"
    assert bench.audit().gaps == []
    bench.clean_up()


def test_an_earlier_merged_pr_does_not_make_the_last_one_merged(bench):
    bench.reach("plan-approval", "spir")
    bench.act(hand_in.record_pull_request, "1", 7, "docs/spec")
    bench.act(hand_in.record_merge, "1", 7)
    bench.go_on(None)
    assert bench.merge().outcome == "merged"
    assert "42" in (bench.root / "answer.sh").read_text()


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


def test_a_local_merge_keeps_the_users_files_and_refuses_an_overlap(bench):
    bench.reach(None, "air")
    bench.write("answer.sh", "echo mine\n")
    bench.write("run-tests.sh", "# also mine\n")

    with pytest.raises(PorchError, match=r"answer\.sh"):
        bench.merge()
    assert (bench.root / "answer.sh").read_text() == "echo mine\n"
    bench.git("checkout", "answer.sh")
    bench.merge()

    assert bench.git("status", "--porcelain") == "M run-tests.sh"


def test_a_conflict_with_the_base_goes_to_the_builder_and_asks_again(bench):
    bench.reach(None, "air")
    bench.commit({"answer.sh": "echo 40\n"})
    bench.script("pr", "true", "true", f"grep -q '<<<<' answer.sh && {{ {FIX}; }}")

    with pytest.raises(Refused, match="conflicts with main"):
        bench.merge()
    bench.run()

    assert "conflict markers are left in answer.sh" in bench.prompt("pr", 3)
    assert bench.where() == ("pr", "waiting")
    bench.approve_gate()
    bench.merge()
    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    assert bench.audit().gaps == []
