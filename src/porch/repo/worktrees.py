"""Adds and removes worktrees, in steps that can be repeated after a kill."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.repo import git_crypt, marks, places
from porch.repo.discard import Target, Worktree, discard
from porch.repo.git import Git, GitError
from porch.repo.layout import BUILDERS
from porch.repo.marks import Mark
from porch.repo.repository import Registration, Repository
from porch.repo.salvage import Save


def add_worktree(
    repo: Repository, root: Path, project: str, *what: str, mark: Mark | None = None
) -> None:
    """Make a worktree at `root`. `what` is the rest of `git worktree add`, such as a branch.

    `project` is the name of the project's private folder.
    """
    repo.exclude(f"/{BUILDERS}/", "*.porch-tmp")
    if root.is_relative_to(repo.main) and not root.is_relative_to(repo.builders):
        repo.exclude("/" + re.sub(r"([][*?\\ ])", r"\\\1", str(root.relative_to(repo.main))))
    with repo.git.locked() as git, worktrees_lock(repo):
        if root.is_symlink():
            root.unlink()
        is_empty = not root.exists() or not any(root.iterdir())
        if not is_empty and not is_half_made(repo, root):
            raise PorchError(
                f"{root} exists and is not this project's worktree.", "Move it out of the way."
            )
        remains = _as_target(repo, root)
        # git still knows a worktree whose folder was deleted by hand.
        if remains.git_directory or not is_empty:
            discard(git, project, "the remains of its worktree were removed", remains)
        write_atomic(_marker(repo, root), "")
        try:
            _add(git, root, what)
        except GitError:
            if not root.exists():
                _marker(repo, root).unlink()
            raise
        if mark:
            marks.write(Git(root).directory, mark)
        _marker(repo, root).unlink()


def _add(git: Git, root: Path, what: tuple[str, ...]) -> None:
    # A worktree would take over the main checkout's sparse patterns. The record lies outside
    # them, and a check has to see all that will be merged.
    whole = ("-c", "core.sparseCheckout=false")
    keys = git_crypt.key_folder(git)
    if keys is None:
        git(*whole, "worktree", "add", "--quiet", str(root), *what)
        return
    git(*whole, "worktree", "add", "--quiet", "--no-checkout", str(root), *what)
    worktree = Git(root, git.env)
    git_crypt.share_keys(keys, worktree)
    worktree(*whole, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")


def forget_worktree(repo: Repository, worktree: Registration, project: str) -> None:
    """Remove what git has on file of a worktree that is gone. Only a half made one's files go."""
    with repo.git.locked() as git, worktrees_lock(repo):
        root = worktree.root
        if not is_half_made(repo, root):
            root = repo.private / "nowhere"  # What is at its place now is someone else's.
        remains = Worktree(root, worktree.git_directory, _marker(repo, root))
        discard(git, project, "the remains of its worktree were removed", remains)


def remove_worktree(repo: Repository, root: Path, project: str, *also: Target) -> Save | None:
    """Remove a worktree, and `also` such as its branch. Return the save of what only they held."""
    with repo.git.locked() as git, worktrees_lock(repo):
        save = discard(git, project, "its worktree was removed", _as_target(repo, root), *also)
        places.unlink(repo, root)
    return save


def remove_scratch_worktree(repo: Repository, root: Path) -> None:
    """Remove a worktree that porch made for a moment's use, if it is there."""
    with repo.git.locked() as git, worktrees_lock(repo):
        discard(git, "", "", _as_target(repo, root)._replace(is_scratch=True))


def is_half_made(repo: Repository, root: Path) -> bool:
    """Say whether porch has begun to add or remove this worktree, and has not finished."""
    return _marker(repo, root).exists()


def worktrees_lock(repo: Repository, *, shared: bool = False) -> AbstractContextManager[object]:
    """Return the lock under which worktrees are added and removed.

    A fetch holds it too, shared: it reads every worktree's HEAD, and fails on one half there.
    """
    return locked(repo.private / "worktrees.lock", shared=shared)


def _marker(repo: Repository, root: Path) -> Path:
    """Return the file that exists while this worktree is being added or removed."""
    name = root.name
    if root.parent != repo.builders:
        name += f"-{places.short_digest(root)}"
    return repo.private / "making" / name


def _as_target(repo: Repository, root: Path) -> Worktree:
    repo.extend_restrictions_to(root)
    for git_directory in repo.common.glob("worktrees/*"):
        if _belongs_to(git_directory, root):
            return Worktree(root, git_directory, _marker(repo, root))
    return Worktree(root, None, _marker(repo, root))


def _belongs_to(git_directory: Path, root: Path) -> bool:
    pointer = git_directory / "gitdir"
    dot_git = ""
    if pointer.exists():
        dot_git = pointer.read_text("utf-8").strip()
    if not dot_git:
        # git was killed before it wrote down where the worktree is.
        return git_directory.name == root.name
    return (git_directory / dot_git).resolve() == root / ".git"
