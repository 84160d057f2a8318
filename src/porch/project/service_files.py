"""The service's private files. It works all else out from the projects' records."""

import shutil
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from porch.files import write_atomic
from porch.locks import is_held
from porch.repo.repository import Repository
from porch.status.times import milliseconds_since, timestamp

LONGEST_NIGHT = timedelta(hours=12)
"""A service that starts sooner than this after one that was cut off goes on with its night."""


class ServiceNote(BaseModel):
    """What the service tells other commands about itself."""

    model_config = ConfigDict(defer_build=True)

    night_began: str
    """From when the budget counts."""
    pid: int = 0
    merges: bool = False
    pauses: list[str] = []


class ServiceFiles:
    def __init__(self, repo: Repository) -> None:
        self.folder = repo.private / "service"
        self.lock = self.folder / "lock"
        self.output = self.folder / "output.txt"
        self.down_request = self.folder / "down"
        self._note = self.folder / "note.json"

    @property
    def notified(self) -> Path:
        """Has a file for each notice that has been sent this night."""
        return self.folder / "notified"

    @property
    def is_up(self) -> bool:
        return is_held(self.lock)

    def read_note(self) -> ServiceNote | None:
        with suppress(OSError, ValidationError):
            return ServiceNote.model_validate_json(self._note.read_bytes())
        return None

    def write_note(self, note: ServiceNote) -> None:
        write_atomic(self._note, note.model_dump_json())

    def begin_night(self) -> str:
        """Return when the night began: now, unless an earlier service was cut off in it."""
        earlier = self.read_note()
        if earlier:
            age = timedelta(milliseconds=milliseconds_since(earlier.night_began))
            if age < LONGEST_NIGHT:
                return earlier.night_began
        self.end_night()
        return timestamp()

    def end_night(self) -> None:
        self._note.unlink(missing_ok=True)
        shutil.rmtree(self.notified, ignore_errors=True)
