"""A cache of parsed records, so that listing thousands of projects need not read their YAML."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from porch import __version__
from porch.errors import PorchError
from porch.files import write_atomic
from porch.status.model import Status
from porch.status.text import parse_status

# With no more new records than this, writing the index costs more than it would spare.
_FEW_RECORDS = 20


class Index:
    """Records by the hash of their bytes, so no entry is ever stale. The file may be deleted."""

    def __init__(self, private: Path) -> None:
        self._file = private / f"index-{__version__}.json"
        self._stored: dict[str, str] = {}
        self._parsed: dict[str, Status] = {}
        with suppress(OSError, ValueError):
            self._stored = json.loads(self._file.read_bytes())

    def parse(self, data: bytes, source: object) -> Status:
        """Do as `parse_status` does, from the index if it has these bytes."""
        key = hashlib.sha256(data).hexdigest()
        if key in self._parsed:
            return self._parsed[key]
        stored = self._stored.get(key)
        if stored:
            status = Status.model_validate_json(stored)
        else:
            status = parse_status(data, source)
        self._parsed[key] = status
        return status

    def save(self) -> None:
        """Replace the file with the records that were asked for, if enough of them are new."""
        new_keys = self._parsed.keys() - self._stored.keys()
        if len(new_keys) <= _FEW_RECORDS:
            return
        entries = {}
        for key, status in self._parsed.items():
            # A value that JSON cannot hold, such as binary data, only keeps its record out.
            with suppress(ValueError):
                entries[key] = self._stored.get(key) or status.model_dump_json(exclude_unset=True)
        # A repository that cannot be written can still be listed.
        with suppress(OSError, PorchError):
            write_atomic(self._file, json.dumps(entries))
