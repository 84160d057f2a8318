"""A repository whose folder is moved while a project waits."""

import shutil

import pytest

from porch.errors import PorchError
from tests.repo.lives import clone, finish, follow, start


def with_uncommitted_note(bench, worktrees):
    bench.configure({"worktree": {"root": worktrees, "symlinks": [".env"]}})
    bench.commit({".gitignore": ".env\nnotes\n"})
    bench.write(".env", "A=1\n")
    start(bench)
    bench.write("notes", "Mine\n", bench.worktree())


@pytest.mark.parametrize("worktrees", [".builders", "../trees"])
def test_the_project_goes_on_in_the_same_worktree(bench, worktrees):
    with_uncommitted_note(bench, worktrees)

    bench.root = bench.root.rename(bench.top / "renamed")

    assert "repaired" in bench.porch("list").err
    assert "repaired" not in bench.porch("list").err
    root = bench.root / ".builders/air-1"
    assert (root / "notes").read_text() == "Mine\n"
    assert (root / ".env").read_text() == "A=1\n"
    assert "prunable" not in bench.git("worktree", "list")
    finish(bench)
    assert not root.is_symlink()


def test_worktrees_beside_the_repository_may_move_with_it(bench):
    (bench.top / "old").mkdir()
    bench.root = bench.root.rename(bench.top / "old/repo")
    with_uncommitted_note(bench, "../trees")

    bench.root = (bench.top / "old").rename(bench.top / "new") / "repo"

    assert bench.worktree() == bench.top / "new/trees/air-1"
    assert (bench.root / ".builders/air-1/notes").read_text() == "Mine\n"


def test_submodules_move_along(bench):
    library = bench.top / "library"
    bench.git("clone", "-q", bench.root, library)
    bench.git("config", "--global", "protocol.file.allow", "always")
    bench.git("submodule", "add", "-q", library, "lib")
    bench.env["PATH"] += ":/usr/bin:/bin"
    with_uncommitted_note(bench, "../trees")

    bench.root = bench.root.rename(bench.top / "renamed")

    root = bench.worktree()
    assert bench.git("rev-parse", "--show-toplevel", cwd=root / "lib") == str(root / "lib")
    assert bench.git("status", "--porcelain", cwd=root) == ""


def test_a_copy_leaves_the_originals_worktree_alone(bench):
    with_uncommitted_note(bench, "../trees")
    root = bench.worktree()
    pointer = (root / ".git").read_text()
    copy = shutil.copytree(bench.root, bench.top / "copy", symlinks=True)

    assert "repaired" not in bench.porch("list", cwd=copy).err
    assert (root / ".git").read_text() == pointer


def test_a_moved_bare_clone_is_told_the_command_for_the_persons_own_worktree(bench):
    bench.add_remote()
    clone(bench, "--bare", name="shop/.git")
    bench.git("worktree", "add", "-q", bench.top / "shop/main", "main")
    bench.root = bench.top / "shop/main"
    start(bench)
    moved = (bench.top / "shop").rename(bench.top / "store")
    bench.root = moved / "main"

    with pytest.raises(PorchError, match="no longer at") as raised:
        bench.states()
    follow(bench, raised.value.hint, cwd=moved)

    assert bench.worktree() == bench.root / ".builders/air-1"
    finish(bench)
