"""Notes a checkout's uncommitted files, and says later which have been written or deleted.

Only what `git status` lists is looked at, so a merge that updates the checkout changes nothing.
"""

import time
from pathlib import Path
from typing import TypedDict

from porch.repo import snapshot
from porch.repo.git import NOT_INTO_SUBMODULES, Git, GitError

_STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    # An ignored folder is one entry, and git does not look inside.
    "--ignored=matching",
    NOT_INTO_SUBMODULES,
)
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


def note_edits(git: Git) -> Edits | None:
    """Return None if git cannot say, as with a filter that may not run."""
    at = time.time_ns()
    try:
        entries = git.fields(*_STATUS)
    except GitError:
        return None
    stamps = {}
    for entry in entries:
        state, path = entry[:2], entry[3:]
        # A path that ends in a slash is an ignored folder, a worktree or another repository.
        if path.endswith("/"):
            continue
        is_untracked = state in ("??", _IGNORED)
        if is_untracked and snapshot.generated_part(path):
            continue
        # A link to a worktree, such as `.builders/pir-1`, is porch's.
        if state == _IGNORED and (path.endswith(_NOISE) or (git.root / path).is_dir()):
            continue
        stamps[path] = _stamp(git.root / path)
    return Edits(at=at, head=git.branch() or git.commit_of("HEAD") or "", stamps=stamps)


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
