"""Finds a git command that a person has begun on a branch, and has not finished."""

from pathlib import Path

from porch.errors import Refused
from porch.repo.git import Git
from porch.repo.repository import Repository

# Each of these names the branches that the command will move, or go back to, when it ends.
_FILES_THAT_NAME_A_BRANCH = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
# Each of these exists while a command is at work on the branch that is checked out.
_MARKS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-apply/applying": "am",
    "BISECT_LOG": "bisect",
}
_CONFLICT_MARKERS = {b"<<<<<<< HEAD", b"<<<<<<< Updated upstream"}


def require_none_on(repo: Repository, branch: str) -> None:
    """Refuse while such a command involves the branch, in any worktree.

    Aborting the command puts the branch back where it was, and so would drop what porch added.
    """
    for checkout in repo.checkouts():
        command = unfinished_command(Git(checkout.root), branch)
        if command:
            raise Refused(
                f"Nothing is merged: `git {command}` is under way on {branch} in {checkout.root}.",
                "Finish or abort it, and merge again.",
            )


def unfinished_command(git: Git, branch: str) -> str | None:
    """Name the command that is under way in one checkout, if it involves the branch."""
    for name, command in _FILES_THAT_NAME_A_BRANCH.items():
        words = _words(git.directory / name)
        if branch in words or f"refs/heads/{branch}" in words:
            return command
    if git.branch() != branch:
        return None
    for name, command in _MARKS.items():
        if (git.directory / name).exists():
            return command
    # A reftable holds these two in place of files.
    if (git.directory / "reftable").exists():
        for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
            if git.commit_of(name):
                return _MARKS[name]
    # Between two commits of a series, only the list of those to come is left.
    to_do = _words(git.directory / "sequencer/todo")
    if not to_do:
        return None
    if to_do[0] == "revert":
        return "revert"
    return "cherry-pick"


def has_conflict_markers(file: Path) -> bool:
    """Say whether a file has the markers that a merge, a pick or a stash leaves."""
    return file.is_file() and not _CONFLICT_MARKERS.isdisjoint(file.read_bytes().splitlines())


def abort_arguments(command: str) -> list[str]:
    """Return the arguments with which git takes back an unfinished command."""
    if command == "bisect":
        return ["bisect", "reset"]
    return [command, "--abort"]


def _words(file: Path) -> list[str]:
    try:
        return file.read_text("utf-8", "surrogateescape").split()
    except FileNotFoundError:
        return []
