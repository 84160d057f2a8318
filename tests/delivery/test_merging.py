"""Merging: conflicts, squashes, earlier merges and the user's own files."""

from tests.support.bench import FIX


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


def test_an_earlier_merged_pr_does_not_make_the_last_one_merged(bench):
    bench.reach("plan-approval", "spir")
    bench.porch("done", 1, "--pr", 7, "--branch", "docs/spec")
    bench.porch("done", 1, "--merged", 7)
    bench.go_on(None)
    ran = bench.porch("merge", 1)
    assert "42" in (bench.root / "answer.sh").read_text(), ran.text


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

    assert "answer.sh" in bench.porch("merge", 1, status=1).err
    assert (bench.root / "answer.sh").read_text() == "echo mine\n"
    bench.git("checkout", "answer.sh")
    bench.porch("merge", 1)

    assert bench.git("status", "--porcelain") == "M run-tests.sh"


def test_a_conflict_with_the_base_goes_to_the_builder_and_asks_again(bench):
    bench.reach(None, "air")
    bench.commit({"answer.sh": "echo 40\n"})
    bench.script("pr", "true", "true", f"grep -q '<<<<' answer.sh && {{ {FIX}; }}")

    assert "conflicts with main" in bench.porch("merge", 1, status=1).err
    bench.porch("run", 1)

    assert "conflict markers are left in answer.sh" in bench.prompt("pr", 3)
    assert bench.where() == ("pr", "waiting")
    bench.approve()
    bench.porch("merge", 1)
    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    bench.porch("audit", 1)
