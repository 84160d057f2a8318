"""One project's record files, and porch's private copies of them.

While the guard is up, code that porch does not trust may be running in the worktree, and the
private copies are the truth. At other times the worktree is. `project/guard.py` says when.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from porch import secret_scan
from porch.errors import PorchError
from porch.files import MAX_BYTES, joined, write_atomic
from porch.locks import locked
from porch.repo.discard import Files, discard, is_obstructed
from porch.repo.git import Git
from porch.status.model import Status
from porch.status.names import PIN_FILE, STATUS_FILE, TASK_FILE, is_record
from porch.status.text import parse_status, render_status

GUARD_FILE = "guard.json"
# Apart from the guard's own file, which a porch of the first release may be reading too.
_HOLDER_FILE = "guard-holder.json"
DECIDING_FILES = (STATUS_FILE, PIN_FILE, TASK_FILE)
"""The other records are notes: reviews, answers to them and the thread. Planners write those."""


class GuardNote(NamedTuple):
    """What porch notes when the guard goes up. It outlives a killed porch."""

    root: str
    directory: str
    tree: str
    """The worktree's content at that moment."""
    branch: str | None = None
    """The checkout's branch at that moment."""
    run: int | None = 0
    """The process of the run that keeps the guard up between its steps, if one does.

    A guard with no holder on file is a run's, and 0 stands for its unknown process.
    """
    head: str | None = None
    """The checkout's commit when the guard went up."""


def read_guard(private: Path) -> GuardNote | None:
    guard = _read(joined(private, GUARD_FILE))
    if guard is None:
        return None
    holder = _read(joined(private, _HOLDER_FILE)) or b"{}"
    return GuardNote(**json.loads(guard), **json.loads(holder))


def report_incident(private: Path, incident: str) -> None:
    """Keep a note for the record, from a process that may not write the record."""
    # It may name a file whose name is not UTF-8.
    text = incident.encode(errors="replace")
    # The beginning puts the notes in order, and the digest keeps apart those that begin alike.
    name = text[:80].hex() + hashlib.sha256(text).hexdigest()
    write_atomic(private / "incidents" / name, text)


class Store:
    def __init__(self, root: Path, directory: str, private: Path) -> None:
        self.root = root
        self.directory = directory
        self.private = private
        self.status_path = f"{directory}/{STATUS_FILE}"
        self._copies = private / "copy"
        # Names the file being written, to tell a write that a kill cut short from an edit.
        self._writing = private / "writing"

    @property
    def guard(self) -> GuardNote | None:
        return read_guard(self.private)

    def lock(self) -> AbstractContextManager[object]:
        """Held for a moment around each change, never while a check or an agent runs."""
        return locked(self.private / "record.lock")

    def read(self, path: str) -> bytes | None:
        """Return the true content of a record file, or None if there is no such file."""
        return _read(self._true_file(self.guard, path))

    def differs_from_copy(self, path: str) -> bool:
        return _read(self.root / path) != _read(self._copies / path)

    def load(self) -> Status:
        data = self.read(self.status_path)
        if data is None:
            raise PorchError(f"{self.root / self.status_path} is missing.", "Restore it with git.")
        return parse_status(data, self.root / self.status_path)

    def save(self, status: Status) -> None:
        previous = self.read(self.status_path)
        self.write(self.status_path, render_status(status, previous, self.root / self.status_path))

    def write(self, path: str, data: bytes) -> None:
        if Path(path).name not in DECIDING_FILES:
            data = secret_scan.masked_bytes(data)
        if len(data) > MAX_BYTES:
            limit = MAX_BYTES >> 20
            raise PorchError(f"{path} would grow past {limit} MiB.", "Use a shorter text.")
        if _is_guarded(self.guard, path):
            # The write would hide an edit that has not been reported yet.
            self._restore([path])
        write_atomic(self._writing, path)
        write_atomic(self._copies / path, data)
        self._put(path, data)
        self._writing.unlink()

    def mask_notes(self, thread: str) -> None:
        """Mask the secrets in the notes, which a planner writes without porch."""
        for path in [*self.files(), thread]:
            if Path(path).name in DECIDING_FILES:
                continue
            data = self.read(path) or b""
            if secret_scan.masked_bytes(data) != data:
                self.write(path, data)

    def remove(self, paths: list[str], reason: str) -> None:
        self.replace_files(dict.fromkeys(paths), reason)
        for path in paths:
            self.set_copy(path, None)

    def files(self) -> list[str]:
        """List the records in the project's directory."""
        guard = self.guard
        return [path for path in self._known_records() if self._true_file(guard, path).is_file()]

    def raise_guard(
        self, tree: str, branch: str | None, thread: str, run: int | None, head: str | None = None
    ) -> None:
        """Copy the records that are not guarded yet, and make the copies the truth."""
        with self.lock():
            guard = self.guard
            if guard is None:
                self._writing.unlink(missing_ok=True)
            for path in [*self._known_records(), thread]:
                if not _is_guarded(guard, path):
                    self.set_copy(path, _read(self.root / path))
            if guard is None:
                self._write_guard(
                    GuardNote(str(self.root), self.directory, tree, branch, run, head)
                )
            elif run not in (None, guard.run):
                self._write_guard(guard._replace(run=run))

    def end_run(self) -> None:
        """Note that no run keeps the guard up any longer."""
        with self.lock():
            guard = self.guard
            if guard:
                self._write_guard(guard._replace(run=None))

    def lower_guard(self) -> None:
        # The holder's file stays, so that no reader finds a guard without it.
        (self.private / GUARD_FILE).unlink(missing_ok=True)

    def restore(self, thread: str, *, notes_too: bool = False) -> None:
        """Undo whatever was done to the guarded records, and report it.

        Only a run guards the notes. With `notes_too` they go back to their copies all the same.
        """
        with self.lock():
            guard = self.guard
            if not guard:
                return
            paths = [*self._known_records(), thread]
            self._restore([path for path in paths if notes_too or _is_guarded(guard, path)])
            self._writing.unlink(missing_ok=True)

    def set_copy(self, path: str, data: bytes | None) -> None:
        """Make porch's private copy hold `data`, or remove it."""
        if data is None:
            (self._copies / path).unlink(missing_ok=True)
        elif data != _read(self._copies / path):
            write_atomic(self._copies / path, data)

    def replace_files(self, contents: Mapping[str, bytes | None], reason: str) -> None:
        """Overwrite or remove files of the worktree, after saving them."""
        discard(Git(self.root), self.private.name, reason, Files(contents))

    def report(self, incident: str) -> None:
        report_incident(self.private, incident)

    def incidents(self) -> dict[Path, str]:
        """Return the reports that are not in the record yet, by the file that holds each."""
        paths = sorted(self.private.glob("incidents/[0-9a-f]*"))
        return {path: path.read_text("utf-8") for path in paths}

    def _true_file(self, guard: GuardNote | None, path: str) -> Path:
        if _is_guarded(guard, path):
            return joined(self._copies, path)
        return joined(self.root, path)

    def _known_records(self) -> list[str]:
        """List the records that the worktree or the private copy has in the project's directory."""
        paths = set()
        for top in (self.root, self._copies):
            for file in (top / self.directory).glob("*"):
                paths.add(f"{self.directory}/{file.name}")
        return sorted(path for path in paths if is_record(path))

    def _write_guard(self, guard: GuardNote) -> None:
        holder = {"branch": guard.branch, "head": guard.head, "run": guard.run}
        write_atomic(self.private / _HOLDER_FILE, json.dumps(holder))
        # Last, since it raises the guard; and each time, since the poll cache watches it.
        place = {"root": guard.root, "directory": guard.directory, "tree": guard.tree}
        write_atomic(self.private / GUARD_FILE, json.dumps(place))

    def _restore(self, paths: list[str]) -> None:
        """Make these files what the private copies are. An edit is saved: it may be a person's."""
        edited = {}
        for path in paths:
            true_content = _read(self._copies / path)
            if _read(self.root / path) == true_content and not self._is_linked(path):
                continue
            if _read(self._writing) != path.encode():
                self.report(f"an edit to {path} was undone")
            edited[path] = true_content
        if edited:
            self.replace_files(edited, "an edit to its record was undone")

    def _is_linked(self, path: str) -> bool:
        """Whether the worktree has this file only as a link, or by way of one."""
        file = self.root / path
        if file.is_symlink():
            return True
        return file.exists() and file.resolve() != self.root.resolve() / path

    def _put(self, path: str, data: bytes) -> None:
        # With the guard down, a link on the way is the user's own, and is followed.
        is_in_the_way = self.guard or (self.root / path).is_dir()
        if is_in_the_way and is_obstructed(self.root, path):
            self.replace_files({path: data}, "something in the place of its record was removed")
        else:
            write_atomic(self.root / path, data)


def _is_guarded(guard: GuardNote | None, path: str) -> bool:
    if guard is None:
        return False
    return guard.run is not None or Path(path).name in DECIDING_FILES


def _read(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            # To ask for the limit itself would set that much memory aside, at each of many reads.
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES + 1))
    except FileNotFoundError:
        return None  # Another command has just lowered the guard.
