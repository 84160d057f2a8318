"""Where worktrees are made."""

import os
import shutil
from pathlib import Path

import pytest

from porch.errors import PorchError
from porch.repo import places
from porch.repo.repository import Repository
from tests.support.bench import TASK


def folder(bench, main=None, configured=None):
    with bench.inside():
        return places.folder_for_worktrees(Repository(main or bench.root), configured)


@pytest.mark.parametrize(
    "file", ["package.json", "web/tsconfig.json", "a/b/conftest.py", "go.work", "App.slnx"]
)
def test_a_tool_that_searches_the_tree_moves_worktrees_out_of_the_main_checkout(bench, file):
    assert folder(bench) == bench.root / ".builders"

    bench.commit({file: ""})

    assert folder(bench) == bench.top / "porch-worktrees/repo"


def test_under_a_workspace_or_a_read_only_folder_they_go_to_the_users_own(bench, monkeypatch):
    bench.commit({"Cargo.toml": ""})
    bench.git("clone", "-q", bench.root, bench.top / "outer/repo")
    bench.write("outer/Cargo.toml", "", bench.top)
    in_workspace = folder(bench, bench.top / "outer/repo")
    # File modes do not stop root.
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and not (mode and path == bench.top)
    )
    in_read_only = folder(bench)

    assert in_workspace != in_read_only
    assert in_workspace.parent == in_read_only.parent == bench.home / ".local/share/porch/worktrees"


@pytest.mark.parametrize("configured", [".", ".git/trees", "answer.sh/trees"])
def test_a_root_that_cannot_hold_worktrees_is_refused_before_a_project_starts(bench, configured):
    bench.configure({"worktree": {"root": configured}})

    with pytest.raises(PorchError, match=r"worktree\.root"):
        bench.start_project()

    assert bench.states() == {}


def test_a_project_lives_outside_and_its_usual_path_leads_there(bench):
    bench.commit({"conftest.py": ""})
    bench.checks(tests={"command": "pwd -P >> $HOME/places; sh run-tests.sh"})
    link = bench.root / ".builders/bugfix-1"

    bench.reach("pr", "bugfix")
    used = {Path(line) for line in (bench.home / "places").read_text().splitlines()}
    assert [place.parent for place in used] == [bench.top / "porch-worktrees/repo"] * 2
    assert link.resolve() == bench.worktree()
    assert (bench.git("status", "--porcelain"), bench.warnings()) == ("", "")

    bench.git("clean", "-qfdx")
    bench.approve_gate(cwd=bench.worktree())
    assert link.resolve() == bench.worktree()
    bench.merge()
    bench.clean_up()
    assert not link.is_symlink()
    assert list((bench.top / "porch-worktrees/repo").iterdir()) == []


def test_a_copy_of_a_repository_gets_its_own_worktree_in_a_shared_root(bench):
    bench.configure({"worktree": {"root": "~/trees"}})
    bench.start_project()
    copy = bench.top / "copy"
    shutil.copytree(bench.root, copy, symlinks=True)

    bench.porch("reject", 1, "-m", "No.", cwd=copy)

    assert (copy / ".builders/pir-1").resolve() == bench.home / "trees/pir-1-2"
    assert (bench.worktree(), bench.standing().state) == (bench.home / "trees/pir-1", "waiting")


def test_a_root_inside_the_main_checkout_is_hidden_from_git(bench):
    bench.configure({"worktree": {"root": "my trees"}})

    bench.run(task=TASK)

    assert bench.worktree() == bench.root / "my trees/pir-1"
    assert bench.git("status", "--porcelain") == ""


def test_a_worktree_outside_knows_a_main_checkout_whose_git_directory_is_elsewhere(bench):
    bench.git("init", "-q", "--separate-git-dir", bench.top / "store")
    bench.commit({"conftest.py": ""})

    bench.start_project()

    with bench.inside():
        assert Repository(bench.root / ".builders/pir-1").main == bench.root
