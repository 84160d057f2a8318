"""What a project's agents and checks did, from this machine's log."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from porch import process
from porch.project import hosts
from porch.project.private import PrivateFiles
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.views.wording import timeline_line
from porch.visible import uncoloured

PART_BYTES = 64 * 1024

_TIME_AT_LINE_START = r"(?m)^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) "


class LogEntry(NamedTuple):
    at: str
    """Empty for the rest of an entry that begins in an earlier part."""
    text: str


class LogPart(NamedTuple):
    entries: list[LogEntry]
    start: str
    end: str
    """`start` and `end` are places in the log, for asking for the parts beside this one."""
    has_earlier: bool
    is_continued: bool
    """Whether it joins the place that was asked for. If not, it is the end of the log."""


def log_lines(workspace: Workspace, id: str | None, *, follow: bool = False) -> Iterator[str]:
    """Yield the log; or the record's timeline, if the work was done on another machine."""
    project = hosts.read_project(workspace, id)
    private = project.private
    has_whole_log = private.log_file.exists() and not hosts.is_on_workers(project)
    if has_whole_log or (follow and private.is_running):
        yield from _read(private, follow)
    else:
        yield from map(timeline_line, project.record.status.log)


def read_part(project: Project, *, after: str | None = None, before: str | None = None) -> LogPart:
    """Return the end of the log; or what follows or precedes a part that was returned earlier."""
    try:
        file = project.private.log_file.open("rb")
    except FileNotFoundError:
        return LogPart([], "", "", has_earlier=False, is_continued=False)
    with file:
        stat = os.fstat(file.fileno())
        offset = _offset_of(after or before, stat)
        start, end = max(stat.st_size - PART_BYTES, 0), stat.st_size
        if offset is not None and after:
            start, end = offset, min(offset + 4 * PART_BYTES, stat.st_size)
        elif offset is not None:
            start, end = max(offset - PART_BYTES, 0), offset
        file.seek(start)
        data = file.read(end - start)

    # A part has only whole lines, unless one line fills it.
    if start not in (0, offset) and b"\n" in data[:-1]:
        cut, _, data = data.partition(b"\n")
        start += len(cut) + 1
    if b"\n" in data:
        data = data[: data.rindex(b"\n") + 1]
    return LogPart(
        _entries(uncoloured(data.decode(errors="replace"))),
        f"{stat.st_ino}-{start}",
        f"{stat.st_ino}-{start + len(data)}",
        has_earlier=start > 0,
        is_continued=offset is not None,
    )


def _offset_of(place: str | None, stat: os.stat_result) -> int | None:
    """Return None for a place in a log that has since been rotated, or had a secret masked."""
    found = re.fullmatch(rf"{stat.st_ino}-([0-9]{{1,12}})", place or "")
    if found and int(found[1]) <= stat.st_size:
        return int(found[1])
    return None


def _entries(text: str) -> list[LogEntry]:
    rest, *times_and_texts = re.split(_TIME_AT_LINE_START, text)
    entries = [LogEntry("", rest)] if rest else []
    entries += map(LogEntry, times_and_texts[::2], times_and_texts[1::2])
    return entries


def _read(private: PrivateFiles, follow: bool) -> Iterator[str]:
    path = private.log_file
    offset = 0
    while True:
        # Asked before reading, so that a run's last lines are not missed.
        may_grow = follow and private.is_running
        if path.exists():
            if offset > path.stat().st_size:
                offset = 0  # The log has been rotated.
            with path.open("rb") as file:
                file.seek(offset)
                for line in file:
                    yield line.decode(errors="replace").rstrip("\n")
                offset = file.tell()
        if not may_grow:
            return
        process.pause(0.2)
