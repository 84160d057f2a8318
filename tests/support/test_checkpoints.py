"""A copied project is what porch would have made, and is never given to a changed bench."""

import pytest

from tests.support.bench import Bench


def summary(bench):
    record = bench.record()
    return (
        [(entry["event"], entry["phase"], entry.get("digest")) for entry in record["log"]],
        bench.subjects(),
        bench.turns(),
        bench.test_runs,
        bench.git("rev-parse", "main"),
        bench.git("diff-files", cwd=bench.worktree()),
    )


def is_a_copy(bench, checkpoints):
    first = next(checkpoints.along("pir"))
    return bench.record()["started_at"] in next(first.top.rglob("status.yaml")).read_text()


def test_a_copy_is_like_a_project_made_in_place(bench, checkpoints, tmp_path_factory):
    made_in_place = Bench(tmp_path_factory.mktemp("plain"))

    for each in (bench, made_in_place):
        each.reach("dev-approval")

    assert is_a_copy(bench, checkpoints)
    assert summary(bench) == summary(made_in_place)
    assert bench.worktree() == bench.root / ".builders/pir-1"


@pytest.mark.parametrize(
    "change",
    [
        lambda bench: bench.write("answer.sh", "echo 40\n"),
        lambda bench: bench.env.update(EDITOR="true"),
        lambda bench: bench.script("plan", "write plan.md"),
        lambda bench: bench.spawn_program(["sleep", "600"]),
    ],
    ids=["file", "environment", "script", "process"],
)
def test_a_changed_bench_gets_no_copy(bench, checkpoints, change):
    change(bench)

    bench.start()

    assert not is_a_copy(bench, checkpoints)
