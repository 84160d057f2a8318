"""Where a repository's checkouts are, read from the files in its git directory."""

import os
from pathlib import Path

from porch import process
from porch.files import joined
from porch.repo import marks
from porch.repo.settings import read_if_any

BUILDERS = ".builders"
"""The folder of the main checkout that holds each project's worktree, or a link to it."""
SCRATCH_PREFIX = "porch-base-"
"""Begins the name of a scratch worktree that is not in that folder."""


def main_checkout(here: Path, common: Path) -> Path:
    """Return the checkout whose settings count for a command that is given in `here`.

    A bare repository has no checkout of its own. There it is `here`, unless porch made that.
    """
    if here == common.parent and git_directory_of(here) == common:
        return here
    if not is_bare(common):
        if common.name == ".git":
            return common.parent
        # This is a submodule, or a repository whose git directory is kept elsewhere.
        configured = _configured_worktree(common)
        if configured:
            return (common / configured).resolve()
    git_directory = git_directory_of(here)
    mark = git_directory and marks.read(git_directory)
    if mark and is_checkout_of(Path(mark.main), common):
        return Path(mark.main)
    if here.parent.name == BUILDERS and is_checkout_of(here.parent.parent, common):
        return here.parent.parent
    if mark or is_scratch(here):
        return usual_worktree(common) or here
    return here


def is_bare(common: Path) -> bool:
    """Say whether the repository with this git directory has no checkout of its own."""
    # git moves the setting to the second file once a worktree has settings of its own.
    for name in ("config", "config.worktree"):
        for line in (read_if_any(common / name) or b"").splitlines():
            if b"".join(line.lower().split()) == b"bare=true":
                return True
    return False


def is_checkout_of(root: Path, common: Path) -> bool:
    """Say whether git, run in this folder, would work on it as a checkout of the repository."""
    git_directory = git_directory_of(root)
    if git_directory is None:
        return False
    if git_directory == common:
        return not is_bare(common)
    return git_directory.parent == joined(common, "worktrees")


def own_worktrees(common: Path) -> list[Path]:
    """Return the linked worktrees that a person has made."""
    roots = []
    for git_directory in sorted(common.glob("worktrees/*")):
        root = registered_root(git_directory)
        if root is None or not leads_to(root, git_directory):
            continue
        is_porchs = marks.read(git_directory) or is_scratch(root) or root.parent.name == BUILDERS
        if not is_porchs:
            roots.append(root)
    return roots


def usual_worktree(common: Path) -> Path | None:
    """Return a person's worktree of a bare repository: that of the default branch, or the first."""
    roots = own_worktrees(common)
    default_branch = read_if_any(common / "HEAD")
    for root in roots:
        git_directory = git_directory_of(root)
        if git_directory and read_if_any(git_directory / "HEAD") == default_branch:
            return root
    return next(iter(roots), None)


def named_git_directory(root: Path) -> Path | None:
    """Return the git directory that a folder's `.git` file names, which need not exist."""
    text = os.fsdecode(read_if_any(joined(root, ".git")) or b"")
    if not text.startswith("gitdir: ") or "\0" in text:
        return None
    return joined(root, text.removeprefix("gitdir: ").rstrip("\r\n"))


def git_directory_of(root: Path) -> Path | None:
    """Return the git directory that a folder's own `.git` is or names, if that exists."""
    git_directory = named_git_directory(root) or joined(root, ".git")
    if not os.path.isdir(git_directory):  # noqa: PTH112 - Path.is_dir raises for a long name
        return None
    real = os.path.realpath(git_directory)
    if real == str(git_directory):
        return git_directory
    return Path(real)


def leads_to(root: Path, git_directory: Path) -> bool:
    """Say whether a worktree is there, and names this git directory as its own."""
    return git_directory_of(root) == git_directory


def registered_root(git_directory: Path) -> Path | None:
    """Return where git has it that this git directory's worktree is."""
    pointer = os.fsdecode(read_if_any(git_directory / "gitdir") or b"").rstrip("\n")
    dot_git = Path(os.path.normpath(git_directory / pointer))
    if dot_git.name == ".git":
        return dot_git.parent
    return None


def is_scratch(root: Path) -> bool:
    """Say whether porch made this worktree for a moment's use, such as to test the base."""
    if root.name.startswith(SCRATCH_PREFIX):
        return True
    return root.parent.name == BUILDERS and root.name.startswith(".")


def _configured_worktree(common: Path) -> str:
    done = process.run(["git", "config", "--file", "config", "core.worktree"], cwd=common)
    return os.fsdecode(done.stdout).rstrip("\n")
