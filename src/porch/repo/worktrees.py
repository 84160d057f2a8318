"""Adds and removes worktrees, in steps that can be repeated after a kill."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo.repository import BUILDERS, Repository


def add_worktree(repo: Repository, root: Path, *what: str) -> None:
    """Make a worktree at `root`. `what` is the rest of `git worktree add`, such as a branch."""
    repo.exclude(f"/{BUILDERS}/", "*.porch-tmp")
    with repo.git.locked() as git, worktrees_lock(repo):
        if is_half_made(repo, root):
            _delete(repo, root)
        elif not root.exists():
            # git still knows a worktree whose folder was deleted by hand.
            git.attempt("worktree", "remove", "--force", str(root))
        elif any(root.iterdir()):
            raise PorchError(
                f"{root} exists and is not this project's worktree.", "Move it out of the way."
            )
        write_atomic(_marker(repo, root), "")
        git("worktree", "add", "--quiet", str(root), *what)
        _marker(repo, root).unlink()


def remove_worktree(repo: Repository, root: Path) -> None:
    """Delete a worktree and all that it holds. The caller has made sure that none is wanted."""
    with repo.git.locked(), worktrees_lock(repo):
        write_atomic(_marker(repo, root), "")
        _delete(repo, root)
        _marker(repo, root).unlink()


def is_half_made(repo: Repository, root: Path) -> bool:
    """Say whether porch has begun to add or remove this worktree, and has not finished."""
    return root.parent == repo.main / BUILDERS and _marker(repo, root).exists()


def worktrees_lock(repo: Repository, *, shared: bool = False) -> AbstractContextManager[object]:
    """Return the lock under which worktrees are added and removed.

    A fetch holds it too, shared: it reads every worktree's HEAD, and fails on one half there.
    """
    return locked(repo.private / "worktrees.lock", shared=shared)


def _marker(repo: Repository, root: Path) -> Path:
    """Return the file that exists while this worktree is being added or removed."""
    return repo.private / "making" / root.name


def _delete(repo: Repository, root: Path) -> None:
    """Delete a worktree's files and its git directory, however little of either is there."""
    shutil.rmtree(root, ignore_errors=True)
    for git_directory in repo.common.glob("worktrees/*"):
        if _belongs_to(git_directory, root):
            shutil.rmtree(git_directory)


def _belongs_to(git_directory: Path, root: Path) -> bool:
    pointer = git_directory / "gitdir"
    dot_git = ""
    if pointer.exists():
        dot_git = pointer.read_text("utf-8").strip()
    if not dot_git:
        # git was killed before it wrote down where the worktree is.
        return git_directory.name == root.name
    return (git_directory / dot_git).resolve() == root / ".git"
