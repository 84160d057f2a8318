"""What the builder is told of a conflict, and what the gate shows of its resolution."""

import pytest

from porch.errors import Refused


def approved_and_in_conflict(bench):
    bench.reach(None, "air")
    bench.commit({"theirs.txt": "Their whole change.\n"}, message="Add a file")
    bench.commit({"answer.sh": "echo 40\n"}, message="Lower the answer")
    with pytest.raises(Refused, match="conflicts with main"):
        bench.merge()


def test_the_conflict_comes_first_and_the_gate_shows_only_the_resolution(bench):
    bench.prepare(approved_and_in_conflict)
    bench.script("pr", "echo 'echo 42 # both' > answer.sh")

    bench.run()

    prompt = bench.prompt("pr", 2)
    assert prompt.index("conflicts with main") < prompt.index("## The task")
    assert "Lower the answer (changes a file in conflict)" in prompt
    assert "Add a file\n" in prompt
    assert "Bring it up to date" in prompt
    [difference] = bench.show().differences
    assert "theirs.txt" not in difference.diff
    assert "-echo 40\n->>>>>>> main\n+echo 42 # both" in difference.diff


def test_a_resolution_that_undoes_the_bases_work_shows_that(bench):
    bench.prepare(approved_and_in_conflict)
    bench.script("pr", "echo 'echo 42' > answer.sh; rm theirs.txt")

    bench.run()

    [difference] = bench.show().differences
    assert "-Their whole change." in difference.diff


def test_planner_mode_is_told_to_begin_the_merge(bench):
    bench.prepare(approved_and_in_conflict)

    task = bench.next()["tasks"][0]["description"]

    assert f"`git merge {bench.git('rev-parse', 'main')}`" in task
    assert "has begun the merge" not in task


def test_after_a_rebase_the_gate_leaves_out_the_bases_work_too(bench):
    bench.script("pr", "write review.md", "echo '# why' >> answer.sh")
    bench.reach("pr", "air")
    bench.reject("Explain it.")
    bench.commit({"theirs.txt": "Their whole change.\n"})
    bench.git("rebase", "-q", "main", cwd=bench.worktree())

    bench.run()

    [difference] = bench.show().differences
    assert "+# why" in difference.diff
    assert "theirs.txt" not in difference.diff
