"""Reads the system's table of processes. It starts and ends none: `process.py` does that.

Every supervised command ends with a search of this table. On Linux the search reads /proc itself,
because importing psutil takes longer than many commands do.
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from porch import lazy

_HAS_PROC = sys.platform == "linux"
_EXEC_SECONDS = 0.5


class Entry(NamedTuple):
    """One process."""

    pid: int
    parent: int
    group: int
    is_zombie: bool
    started: int
    """Clock ticks from boot to its start. 0 without /proc, which makes all seem equally old."""


def living() -> Iterator[Entry]:
    """Yield each process that a signal could end."""
    for pid in _pids():
        entry = _entry(pid)
        if entry is None or entry.is_zombie:
            continue
        # Group 0 holds the kernel's threads, and processes that came from outside this container.
        if entry.group != 0:
            yield entry


def own_start() -> int:
    """Return when this process started, to compare with `Entry.started`."""
    entry = _entry(os.getpid())
    if entry is None:
        return 0
    return entry.started


def identity(pid: int) -> str:
    """Return a process's pid and start time, which unlike a pid alone are never reused.

    The text is empty if there is no such process.
    """
    if not _HAS_PROC:
        try:
            return f"{pid} {lazy.psutil.Process(pid).create_time()}"
        except lazy.psutil.Error:
            return ""

    entry = _entry(pid)
    if entry is None:
        return ""
    # The same sum as psutil's `create_time`, so that the stored text has one form.
    started = entry.started / os.sysconf("SC_CLK_TCK") + _boot_time()
    return f"{pid} {started}"


def variable_names(pid: int) -> set[str]:
    """Return the names in a process's environment, or none if it is hidden or has ended."""
    if not _HAS_PROC:
        try:
            return set(lazy.psutil.Process(pid).environ())
        except (lazy.psutil.Error, OSError):
            return set()

    try:
        block = _read_environment(pid)
    except OSError:
        return set()
    assignments = os.fsdecode(block).split("\0")
    return {assignment.partition("=")[0] for assignment in assignments}


def ancestors() -> list[int]:
    """Return the pids of this process's parent, that one's parent, and so on."""
    return [parent.pid for parent in lazy.psutil.Process().parents()]


def is_running(name: str, cwd: Path) -> bool:
    """Return whether any program of this name is running in the directory `cwd`."""
    for process in lazy.psutil.process_iter(["name", "cwd", "status"]):
        if process.info["status"] == lazy.psutil.STATUS_ZOMBIE:
            continue
        if process.info["name"] == name and process.info["cwd"] == str(cwd):
            return True
    return False


def _pids() -> list[int]:
    if not _HAS_PROC:
        return lazy.psutil.pids()
    return sorted(int(name) for name in os.listdir("/proc") if name.isdigit())  # noqa: PTH208


def _entry(pid: int) -> Entry | None:
    """Look up one process. None if it has ended, which any may do at any moment."""
    if not _HAS_PROC:
        try:
            process = lazy.psutil.Process(pid)
            is_zombie = process.status() == lazy.psutil.STATUS_ZOMBIE
            return Entry(pid, process.ppid(), os.getpgid(pid), is_zombie, started=0)
        except (lazy.psutil.Error, OSError):
            return None

    try:
        fields = _stat_fields(pid)
    except OSError:
        return None
    if not fields:
        return None
    # proc_pid_stat(5) numbers these four 3, 4, 5 and 22.
    state, parent, group = fields[:3]
    return Entry(pid, int(parent), int(group), is_zombie=state == b"Z", started=int(fields[19]))


def _read_environment(pid: int) -> bytes:
    """Read a process's variables. While it starts a new program it shows none, so wait for that."""
    deadline = time.monotonic() + _EXEC_SECONDS
    while True:
        block = _read_proc(f"{pid}/environ")
        if block or _has_no_environment(pid) or time.monotonic() > deadline:
            return block
        time.sleep(0.001)


def _has_no_environment(pid: int) -> bool:
    fields = _stat_fields(pid)
    if not fields or fields[0] == b"Z":
        return True
    # These are 26, 50 and 51. The code's address is 0 until the program is wholly loaded.
    code_start, variables_start, variables_end = fields[23], fields[47], fields[48]
    return code_start != b"0" and variables_start == variables_end


def _stat_fields(pid: int) -> list[bytes]:
    # The program's name stands in brackets and may hold any character, so fields are counted from
    # the last bracket.
    return _read_proc(f"{pid}/stat").rpartition(b")")[2].split()


def _boot_time() -> int:
    after_label = _read_proc("stat").partition(b"\nbtime ")[2]
    return int(after_label.split()[0])


def _read_proc(name: str) -> bytes:
    # This runs once for each process on the machine, and pathlib would double its cost.
    with open(f"/proc/{name}", "rb", buffering=0) as file:  # noqa: PTH123
        return file.read()
