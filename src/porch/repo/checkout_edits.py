"""Notes a checkout's uncommitted files, and says later which have been written or deleted.

Only what `git status` lists is looked at, so a merge that updates the checkout changes nothing.
"""

import time
from pathlib import Path
from typing import TypedDict

from porch.repo import snapshot
from porch.repo.diffs import SUBMODULE
from porch.repo.git import Git, GitError

_STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    # An ignored folder is one entry, and git does not look inside.
    "--ignored=matching",
    # A merge that moves a submodule leaves its files behind, which is no edit.
    "--ignore-submodules=all",
)
_UNTRACKED = "??"
_IGNORED = "!!"
# A person's editor and servers write these all day.
_NOISE = (".log", ".swp", ".swo", "~")
# File systems keep time more coarsely than the clock does.
_CLOCK_SLACK_NS = 2 * 10**9


class Edits(TypedDict):
    at: int
    head: str
    stamps: dict[str, list[int]]
    """For each file that differs from HEAD or is not in git. Empty if it is deleted."""


def note_edits(git: Git, *, with_submodules: bool) -> Edits | None:
    """Return None if git cannot say, as with a filter that may not run."""
    at = time.time_ns()
    try:
        paths = _uncommitted(git, with_submodules)
    except GitError:
        return None
    stamps = {path: _stamp(git.root / path) for path in paths}
    return Edits(at=at, head=git.branch() or git.commit_of("HEAD") or "", stamps=stamps)


def _uncommitted(git: Git, with_submodules: bool) -> list[str]:
    paths = []
    for entry in git.fields(*_STATUS):
        state, path = entry[:2], entry[3:]
        if not _is_noise(git.root, state, path):
            paths.append(path)
    if not with_submodules or not (git.root / ".gitmodules").exists():
        return paths
    for entry in git.fields("ls-files", "-z", "--stage"):
        folder = entry.partition("\t")[2]
        if entry.startswith(SUBMODULE) and (git.root / folder / ".git").exists():
            inside = _uncommitted(Git(git.root / folder), with_submodules)
            paths += [f"{folder}/{path}" for path in inside]
    return paths


def _is_noise(root: Path, state: str, path: str) -> bool:
    if state not in (_UNTRACKED, _IGNORED):
        return False
    if snapshot.generated_part(path):
        return True
    if state == _IGNORED:
        return path.endswith(_NOISE) or (root / path).is_dir()
    # A worktree that lies in the checkout has a file of this name.
    return (root / path / ".git").is_file()


def edited_since(root: Path, before: Edits, after: Edits) -> list[str]:
    """Return the files that were written, made or deleted between two notes."""
    edited = {path for path, stamp in before["stamps"].items() if _stamp(root / path) != stamp}
    for path, stamp in after["stamps"].items():
        if path in before["stamps"]:
            continue
        # An old file comes into the list when a merge stops ignoring its folder.
        if not stamp or _changed_at(root / path) >= before["at"] - _CLOCK_SLACK_NS:
            edited.add(path)
    return sorted(edited)


def _stamp(file: Path) -> list[int]:
    try:
        stat = file.lstat()
    except OSError:
        return []
    return [stat.st_size, stat.st_mtime_ns, stat.st_mode, stat.st_ino]


def _changed_at(file: Path) -> int:
    try:
        return file.lstat().st_ctime_ns
    except OSError:
        return 0
