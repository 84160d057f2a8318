"""Finding a project's true record from its id."""

import shutil

import pytest

from porch.errors import UnknownProject


def test_a_stale_copy_in_another_worktree_is_ignored(bench):
    bench.start_project()
    bench.start_project("air", "0")
    folder = bench.record_path("1").parent
    stale = bench.worktree("0") / "codev/projects" / folder.name
    shutil.copytree(folder, stale)
    before = (stale / "status.yaml").read_text()

    bench.approve_gate(cwd=bench.worktree("0"))

    assert bench.pending() == [("0", "pr")]
    assert (stale / "status.yaml").read_text() == before
    (stale / "status.yaml").write_text("{{{")
    assert bench.states() == {"0": "waiting", "1": "ready"}


def test_zero_padding_names_the_same_project_and_a_prefix_does_not(bench):
    for id in ("0012", "bugfix-12"):
        bench.init("air", id)

    assert not bench.init("pir", "12", "y").is_new
    assert bench.status("12")["id"] == "0012"
    with pytest.raises(UnknownProject):
        bench.standing("bugfix")
    assert bench.init("air", "bugfix").is_new
    assert [bench.status(id)["id"] for id in ("bugfix", "bugfix-12")] == ["bugfix", "bugfix-12"]
