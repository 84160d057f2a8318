"""The builder's thread: what it said at the end of each turn, kept with the record.

A mark follows each entry. It gives the record's `visit`, which tells whose work the entry is about.
"""

import re
from typing import NamedTuple

from porch import secret_scan
from porch.agents import replies
from porch.files import write_atomic
from porch.project.content import ProjectState
from porch.project.project import Project

MAX_ENTRY = 3000

_NO_REPLY = "(no reply)"
_TITLE = r"# \S+: the builder's thread"
_HEADING = r"## Turn \d+: (.+?), by .+"
_MARK = r"<!-- visit (\d{1,9}) -->"


class Entry(NamedTuple):
    step: str | None
    """The phase, or the phase of the plan. None for what was written by hand."""
    visit: int | None
    """None if no mark follows the entry."""
    text: str


def add_turn(project: Project, state: ProjectState, number: int, by: str, reply: str) -> None:
    """Add the turn's summary to the thread, and keep its subject for the commit."""
    reply = secret_scan.masked(reply)
    subject = replies.commit_subject(reply)
    if subject:
        write_atomic(project.private.commit_subject, subject)
    said = replies.without_commit_line(reply)[-MAX_ENTRY:]
    write_atomic(project.private.last_reply, said)

    heading = f"## Turn {number}: {state.status.step_name}, by {by}"
    lines = (said or _NO_REPLY).split("\n")
    quoted = "\n".join(f"> {line}".rstrip() for line in lines)
    store = project.record.store
    path = project.location.thread
    with store.lock():
        stored = store.read(path) or f"# {project.id}: the builder's thread\n".encode()
        thread = stored.decode(errors="replace")
        # After a kill, the turn may be in the thread already.
        if f"\n{heading}\n" not in thread:
            store.write(path, f"{thread}\n{heading}\n\n{quoted}\n{_mark(state)}".encode())


def mark_own_writing(project: Project, state: ProjectState) -> None:
    """Mark what an agent in planner mode has added to the thread as being about this visit."""
    store = project.record.store
    path = project.location.thread
    with store.lock():
        stored = store.read(path) or b""
        entries = _parse(stored)
        if entries and entries[-1].step is None and entries[-1].visit is None:
            store.write(path, stored.rstrip() + f"\n{_mark(state)}".encode())


def read(project: Project) -> list[Entry]:
    """Return the entries that say something, oldest first."""
    return _parse(project.record.thread())


def _mark(state: ProjectState) -> str:
    return f"\n<!-- visit {state.status.visit} -->\n"


def _parse(stored: bytes) -> list[Entry]:
    entries = []
    step = None
    lines: list[str] = []

    def end_entry(visit: int | None) -> None:
        text = "\n".join(lines).strip()
        if text not in ("", _NO_REPLY):
            entries.append(Entry(step, visit, text))
        lines.clear()

    # Each line of a reply is stored as a quotation, so none can pass for a heading or a mark.
    for stored_line in stored.decode(errors="replace").split("\n"):
        line = stored_line.rstrip()
        heading = re.fullmatch(_HEADING, line[:500])
        mark = re.fullmatch(_MARK, line)
        if heading:
            end_entry(None)
            step = heading[1]
        elif mark:
            end_entry(int(mark[1]))
            step = None
        elif step:
            lines.append(line.removeprefix(">").removeprefix(" "))
        elif not re.fullmatch(_TITLE, line):
            lines.append(line)
    end_entry(None)
    return entries
