"""Finding a project's true record from its id."""

import shutil

from tests.support.bench import FLAG


def test_a_stale_copy_in_another_worktree_is_ignored(bench):
    bench.start(id="1")
    bench.start(id="0", protocol="air")
    folder = bench.record_path("1").parent
    stale = bench.worktree("0") / "codev/projects" / folder.name
    shutil.copytree(folder, stale)
    before = (stale / "status.yaml").read_text()

    bench.porch("approve", 1, FLAG, cwd=bench.worktree("0"))

    assert [it["id"] for it in bench.porch("pending", "--json").json()] == ["0"]
    assert (stale / "status.yaml").read_text() == before
    (stale / "status.yaml").write_text("{{{")
    assert len(bench.porch("list", "--json").json()) == 2


def test_zero_padding_names_the_same_project_and_a_prefix_does_not(bench):
    for id in ("0012", "bugfix-12"):
        bench.porch("init", "air", id, "x")

    assert "already exists" in bench.porch("init", "pir", 12, "y").out
    assert bench.status("12")["id"] == "0012"
    bench.porch("status", "bugfix", status=1)
    bench.porch("init", "air", "bugfix", "x")
    assert [bench.status(id)["id"] for id in ("bugfix", "bugfix-12")] == ["bugfix", "bugfix-12"]
