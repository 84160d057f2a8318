"""Finds and ends all that a command has started, even after porch itself was killed.

A command's processes are known by a *mark*: a variable with a random name in their environment.
Descendants inherit it even when they leave the process group, and unlike a pid it is never reused.
A *registry* is a folder with one file for each mark in use, locked by the porch that uses it.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from porch import process_table
from porch.locks import is_held, locked

GRACE_SECONDS = 3.0
"""How long processes get to end after each signal."""

_MARK_PREFIX = "PORCH_TREE_"
_MARK_DIGITS = 16
_RECHECK_SECONDS = 0.01

# The marks that this process has made and still uses. No older process can have inherited one.
_own_marks: set[str] = set()


def new_mark() -> str:
    """Return a new variable name to put in a child's environment, for `end_tree` to find."""
    mark = _MARK_PREFIX + os.urandom(_MARK_DIGITS // 2).hex()
    _own_marks.add(mark)
    return mark


def forget_mark(mark: str) -> None:
    """Give up a mark from `new_mark`, and leave its processes alone."""
    _own_marks.discard(mark)


@contextmanager
def marked(registry: Path) -> Iterator[str]:
    """Yield a new mark, which is kept in `registry` meanwhile for `end_orphans` to find."""
    mark = new_mark()
    # The file gets its real name only once it is locked, so that it never looks like an orphan's.
    unlisted = registry / f"{mark}.new"
    with locked(unlisted):
        unlisted.rename(registry / mark)
        try:
            yield mark
        finally:
            (registry / mark).unlink(missing_ok=True)
            _own_marks.discard(mark)


def record_leader(registry: Path, mark: str, pid: int) -> None:
    """Note which process leads a marked command's group, for `end_orphans`.

    The mark alone is not enough: macOS hides the environment of its own programs, such as sh.
    """
    # A full disk must not stop the command, and most of its processes still show the mark.
    with suppress(OSError):
        (registry / mark).write_text(process_table.identity(pid))


def end_orphans(registry: Path) -> bool:
    """End every command in `registry` whose porch has died. Return whether there was one."""
    orphans = _orphans(registry)
    for path in orphans:
        end_tree(path.name, _living_leader(path))
        path.unlink(missing_ok=True)
    return bool(orphans)


def orphans_at_work(registry: Path) -> list[bool]:
    """Say of each command in `registry` whose porch has died whether it is still running."""
    return [_living_leader(path) is not None for path in _orphans(registry)]


def _orphans(registry: Path) -> list[Path]:
    mark_files = registry.glob(_MARK_PREFIX + "?" * _MARK_DIGITS)
    return [path for path in mark_files if not is_held(path)]


def end_tree(mark: str, group: int | None = None, *, ancestor: int | None = None) -> None:
    """End every process that carries `mark` or is in the process group: gently, then by force.

    A command that has no group of its own is given as `ancestor`, and ends with its descendants.
    """
    family: set[int] = set()
    if ancestor:
        family.add(ancestor)
    groups: set[int] = set()
    if group:
        groups.add(group)

    # Reading environments is the slow part of the search, so older processes are passed over.
    earliest_start = 0
    if mark in _own_marks:
        earliest_start = process_table.own_start()
        _own_marks.discard(mark)

    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + GRACE_SECONDS
        signalled: set[int] = set()
        # The search is repeated because a process may start another before it ends.
        while time.monotonic() < deadline:
            members = _find_members(mark, groups, earliest_start)
            family = _with_descendants(family)
            members |= family
            if not members:
                return
            _signal_all(members - signalled, groups, signal_number)
            signalled |= members
            time.sleep(_RECHECK_SECONDS)


def end_own_group() -> None:
    """Kill the other processes of the group that this one leads, if it leads one."""
    for entry in process_table.living():
        if entry.group == os.getpid() and entry.pid != os.getpid():
            with suppress(OSError):
                os.kill(entry.pid, signal.SIGKILL)


def descends_from(marks: set[str]) -> bool:
    """Return whether this process, or one of its ancestors, carries one of these marks."""
    lineage = [os.getpid(), *process_table.ancestors()]
    return any(marks & process_table.variable_names(pid) for pid in lineage)


def _living_leader(mark_file: Path) -> int | None:
    """Return the pid that `record_leader` noted, if it still belongs to the same process."""
    try:
        noted = mark_file.read_text()
        pid = int(noted.partition(" ")[0])
    except (OSError, ValueError):
        # Not every mark has a leader, and porch may have died before it noted one.
        return None
    if process_table.identity(pid) != noted:
        return None
    return pid


def _find_members(mark: str, groups: set[int], earliest_start: int) -> set[int]:
    """Return the processes that carry `mark` or are in `groups`, and add any that they lead."""
    members = set()
    for entry in process_table.living():
        if entry.group not in groups:
            if entry.started < earliest_start:
                continue
            if mark not in process_table.variable_names(entry.pid):
                continue
        members.add(entry.pid)
        # A leader's group belongs to the command too, even those who cleared their environment.
        if entry.group == entry.pid:
            groups.add(entry.group)
    return members


def _with_descendants(pids: set[int]) -> set[int]:
    """Return those of the processes that still live, and all their descendants."""
    if not pids:
        return pids
    parents = {entry.pid: entry.parent for entry in process_table.living()}
    family = pids & parents.keys()
    while True:
        children = {pid for pid, parent in parents.items() if parent in family}
        if children <= family:
            return family
        family |= children


def _signal_all(pids: set[int], leaders: set[int], signal_number: int) -> None:
    # Leaders go first, so that no wrapper lives to report its child's death as an ending.
    for pid in sorted(pids & leaders) + sorted(pids - leaders):
        # It may have ended by itself since the search.
        with suppress(OSError):
            os.kill(pid, signal_number)
