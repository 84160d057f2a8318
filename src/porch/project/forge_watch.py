"""Tells which pull requests have changed, without a request for each.

The *summary* holds a fingerprint of each pull request that is watched. All processes of a clone
share it. A project's *note* holds the fingerprint at its last full look. Where the two differ,
there is news. Both are private files: without them, porch only looks once more.
"""

import math
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from porch.errors import PorchError
from porch.files import write_atomic
from porch.locks import locked
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.status.model import Status

POLL_SECONDS = 30.0
POLL_VARIABLE = "PORCH_FORGE_POLL"
FORGET_SECONDS = 2 * 3600
"""A pull request that nobody has asked about for so long is left out of the summary."""
NOT_OPEN = "not open"
"""The fingerprint of a pull request that is merged or closed."""

_NOTE_FILE = "forge-look.json"

_Model = TypeVar("_Model", bound=BaseModel)


class Note(BaseModel):
    """What a project's last look found."""

    model_config = ConfigDict(defer_build=True)

    number: int | None = None
    commits: list[str] = []
    """Those whose CI results count beside the head's."""
    fingerprint: str | None = None
    """None if the look failed."""
    is_idle: bool = False
    """Whether the project had no use for comments or CI, so that they were not read."""
    record: str = ""
    """The version of the record. What was of no use to one version may be news to the next."""
    content: str = ""
    """All else on this machine that the look went by."""
    written_at: float = 0


class _Summary(BaseModel):
    model_config = ConfigDict(defer_build=True)

    asked_at: float = 0
    fingerprints: dict[int, str] = {}
    failure: str | None = None


def poll_seconds() -> float:
    """Return the least time between two summaries."""
    text = os.environ.get(POLL_VARIABLE)
    if not text:
        return POLL_SECONDS
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise PorchError(
        f"{POLL_VARIABLE} is {text!r}, which is not a number of seconds above 0.",
        f"Set it to one, or unset it for {POLL_SECONDS:g}.",
    )


def with_news(workspace: Workspace, statuses: list[Status], *, fresh: bool = False) -> list[str]:
    """Return the ids of the projects whose pull request needs a full look."""
    if not workspace.has_hosted_forge:
        return []
    watched = []
    for status in statuses:
        note = read_note(workspace, status)
        if _is_watched(status, note):
            watched.append((status, note))
            with suppress(FileNotFoundError):
                os.utime(_note_file(workspace, status.id))
    if not watched:
        return []

    summary = _current_summary(workspace, [note for _, note in watched], fresh)
    if summary.failure is not None:
        workspace.warn_once(f"Cannot look at the pull requests. {summary.failure}")
        return []
    # The notes are read again, since a look may have ended while the forge was asked.
    notes = [(status, read_note(workspace, status)) for status, _ in watched]
    return [status.id for status, note in notes if _has_news(status, note, summary)]


def read_note(workspace: Workspace, status: Status) -> Note:
    note = _read(_note_file(workspace, status.id), Note)
    if note.number is None and status.pr_history:
        note.number = status.pr_history[-1].pr_number
    return note


def write_note(project: Project, status: Status, note: Note) -> None:
    """Keep what a look found. `status` is the record as it was when the look began."""
    note = note.model_copy(update={"record": record_version(status), "written_at": time.time()})
    write_atomic(_note_file(project.workspace, project.id), note.model_dump_json())


def note_idle(project: Project, status: Status, *, is_over: bool) -> None:
    """Note that the project has been seen to, and has no use for news as it stands."""
    workspace = project.workspace
    number = read_note(workspace, status).number
    if number is None:
        return
    known = _read(_summary_file(workspace), _Summary).fingerprints.get(number)
    if is_over:
        known = NOT_OPEN
    write_note(project, status, Note(number=number, fingerprint=known, is_idle=True))


def record_version(status: Status) -> str:
    return f"{status.updated_at} {len(status.log)}"


def _is_watched(status: Status, note: Note) -> bool:
    if note.number is None or status.abandoned:
        return False
    is_settled = note.is_idle and note.fingerprint == NOT_OPEN
    return not is_settled or note.record != record_version(status)


def _has_news(status: Status, note: Note, summary: _Summary) -> bool:
    # A summary from before the look says nothing about what came after, unless the clock was reset.
    if summary.asked_at < note.written_at <= time.time():
        return False
    current = None
    if note.number is not None:
        current = summary.fingerprints.get(note.number)
    has_ended = current == NOT_OPEN and note.fingerprint != NOT_OPEN
    # A run gives a blocked project new attempts, whose pushes would be news again, without end.
    if status.blocked:
        return has_ended
    if note.record != record_version(status):
        return True
    if note.is_idle:
        return has_ended
    return current is not None and current != note.fingerprint


def _current_summary(workspace: Workspace, notes: list[Note], fresh: bool) -> _Summary:
    path = _summary_file(workspace)
    summary = _read(path, _Summary)
    if not _is_due(summary) and not fresh:
        return summary
    # While another process asks the forge, the older summary serves.
    with suppress(BlockingIOError), locked(path.with_suffix(".lock"), wait=fresh):
        summary = _read(path, _Summary)
        if _is_due(summary) or fresh:
            summary = _ask_forge(workspace, [*_notes_in_use(workspace), *notes])
            write_atomic(path, summary.model_dump_json())
    return summary


def _is_due(summary: _Summary) -> bool:
    return not 0 <= time.time() - summary.asked_at < poll_seconds()


def _ask_forge(workspace: Workspace, notes: list[Note]) -> _Summary:
    watched = {note.number: note.commits for note in notes if note.number is not None}
    asked_at = time.time()
    try:
        found = workspace.forge.fingerprints(watched)
    except PorchError as error:
        # The time is that of the failure, so that a slow one is not followed at once by another.
        failure = f"{error.message} {error.hint}".rstrip()
        return _Summary(asked_at=time.time(), failure=failure)
    fingerprints = {number: found.get(number, NOT_OPEN) for number in watched}
    return _Summary(asked_at=asked_at, fingerprints=fingerprints)


def _notes_in_use(workspace: Workspace) -> list[Note]:
    """Return the notes that any process has lately written or asked about."""
    notes = []
    for path in (workspace.repo.private / "projects").glob(f"*/{_NOTE_FILE}"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < FORGET_SECONDS:
                notes.append(_read(path, Note))
    return notes


def _read(path: Path, model: type[_Model]) -> _Model:
    try:
        return model.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return model()


def _note_file(workspace: Workspace, id: str) -> Path:
    return workspace.private(id).folder / _NOTE_FILE


def _summary_file(workspace: Workspace) -> Path:
    return workspace.repo.private / "forge-summary.json"
