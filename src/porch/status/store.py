"""One project's record files, and porch's private copies of them.

While the guard is up, code that porch does not trust may be running in the worktree, and the private
copies are the truth. At other times the worktree is.
"""

import json
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from porch.errors import PorchError
from porch.files import MAX_BYTES, write_atomic
from porch.locks import locked
from porch.status.model import Status
from porch.status.names import STATUS_FILE, is_record
from porch.status.text import parse_status, render_status

GUARD_FILE = "guard.json"


@dataclass(frozen=True)
class Guard:
    root: str
    directory: str
    tree: str
    """The worktree's content when the guard went up."""


def read_guard(private: Path) -> Guard | None:
    try:
        return Guard(**json.loads((private / GUARD_FILE).read_bytes()))
    except FileNotFoundError:
        return None


@dataclass(frozen=True)
class Store:
    root: Path
    directory: str
    private: Path

    @property
    def status_path(self) -> str:
        return f"{self.directory}/{STATUS_FILE}"

    @property
    def guard(self) -> Guard | None:
        return read_guard(self.private)

    def lock(self) -> AbstractContextManager[object]:
        """Held for a moment around each change, never while a check or an agent runs."""
        return locked(self.private / "record.lock")

    def read(self, path: str) -> bytes | None:
        return (self.guard and _read(self._copy(path))) or _read(self.root / path)

    def load(self) -> Status:
        data = self.read(self.status_path)
        if data is None:
            raise PorchError(f"{self.root / self.status_path} is missing.", "Restore it with git.")
        return parse_status(data, self.root / self.status_path)

    def save(self, status: Status) -> None:
        self.write(
            self.status_path,
            render_status(status, self.read(self.status_path), self.root / self.status_path),
        )

    def write(self, path: str, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise PorchError(
                f"{path} would grow past {MAX_BYTES >> 20} MiB.", "Use a shorter text."
            )
        if self.guard:
            self._restore(path)
        # Tells a write that a kill cut short from an edit by someone else.
        write_atomic(self.private / "writing", path)
        write_atomic(self._copy(path), data)
        self._put(path, data)
        (self.private / "writing").unlink()

    def remove(self, path: str) -> None:
        (self.root / path).unlink(missing_ok=True)
        self._copy(path).unlink(missing_ok=True)

    def files(self) -> list[str]:
        """The records in the project's directory."""
        top = self.private / "copy" if self.guard else self.root
        paths = (f"{self.directory}/{path.name}" for path in (top / self.directory).glob("*"))
        return sorted(filter(is_record, paths))

    def raise_guard(self, tree: str, also: list[str]) -> None:
        with self.lock():
            if self.guard:
                return
            shutil.rmtree(self.private / "copy", ignore_errors=True)
            (self.private / "writing").unlink(missing_ok=True)
            for path in [*self.files(), *also]:
                if (data := _read(self.root / path)) is not None:
                    write_atomic(self._copy(path), data)
            guard = {"root": str(self.root), "directory": self.directory, "tree": tree}
            write_atomic(self.private / GUARD_FILE, json.dumps(guard))

    def lower_guard(self) -> None:
        (self.private / GUARD_FILE).unlink(missing_ok=True)

    def restore(self, also: list[str]) -> None:
        """Undo whatever was done to the records behind porch's back."""
        with self.lock():
            present = (
                f"{self.directory}/{path.name}" for path in (self.root / self.directory).glob("*")
            )
            for path in (
                sorted({*self.files(), *filter(is_record, present), *also}) if self.guard else []
            ):
                self._restore(path)
            (self.private / "writing").unlink(missing_ok=True)

    def report(self, incident: str) -> None:
        """Keep a note for the record, from a process that may not write the record."""
        write_atomic(self.private / "incidents" / incident.encode().hex()[:200], incident)

    def incidents(self) -> dict[Path, str]:
        return {
            path: path.read_text("utf-8")
            for path in sorted(self.private.glob("incidents/[0-9a-f]*"))
        }

    def _restore(self, path: str) -> None:
        true = _read(self._copy(path))
        if _read(self.root / path) == true and not (self.root / path).is_symlink():
            return
        if _read(self.private / "writing") != path.encode():
            self.report(f"an edit to {path} was undone")
        self._put(path, true)

    def _put(self, path: str, data: bytes | None) -> None:
        target = self.root / path
        # A link planted on the way must not carry porch's write out of the worktree.
        for parent in reversed(Path(path).parents[:-1]):
            if self.guard and ((self.root / parent).is_symlink() or (self.root / parent).is_file()):
                (self.root / parent).unlink()
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        if data is None:
            target.unlink(missing_ok=True)
        else:
            write_atomic(target, data)

    def _copy(self, path: str) -> Path:
        return self.private / "copy" / path


def _read(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
