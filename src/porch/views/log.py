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

TAIL_BYTES = 64 * 1024

_TIME_AT_LINE_START = r"(?m)^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) "


class LogEntry(NamedTuple):
    at: str
    """Empty for an entry whose beginning is cut off."""
    text: str


def log_lines(workspace: Workspace, id: str | None, *, follow: bool = False) -> Iterator[str]:
    """Yield the log; or the record's timeline, if the work was done on another machine."""
    project = hosts.read_project(workspace, id)
    private = project.private
    has_whole_log = private.log_file.exists() and not hosts.is_on_workers(project)
    if has_whole_log or (follow and private.is_running):
        yield from _read(private, follow)
    else:
        yield from map(timeline_line, project.record.status.log)


def latest_entries(project: Project) -> list[LogEntry]:
    try:
        with project.private.log_file.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            skipped = file.seek(max(size - TAIL_BYTES, 0))
            text = uncoloured(file.read(TAIL_BYTES).decode(errors="replace"))
    except FileNotFoundError:
        return []
    cut, *times_and_texts = re.split(_TIME_AT_LINE_START, text)
    entries = []
    if skipped:
        entries.append(LogEntry("", f"(for earlier lines: porch log {project.id})\n…{cut}"))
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
