"""Records that have been validated before, by their bytes, so that thousands need not be parsed again."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from porch import __version__
from porch.errors import PorchError
from porch.files import write_atomic
from porch.status.model import Status
from porch.status.text import parse_status


class Index:
    """Disposable. An entry is found only by the very bytes that it was made from, so none is ever stale."""

    def __init__(self, private: Path) -> None:
        self._path = private / f"index-{__version__}.json"
        self._known: dict[str, str] = {}
        self._used: dict[str, Status] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def parse(self, data: bytes, source: object) -> Status:
        key = hashlib.sha256(data).hexdigest()
        if key not in self._used:
            known = self._known.get(key)
            self._used[key] = (
                Status.model_validate_json(known) if known else parse_status(data, source)
            )
        return self._used[key]

    def save(self) -> None:
        """Only when that would spare more work than it is."""
        if len(self._used.keys() - self._known.keys()) > 20:
            entries = {
                key: self._known.get(key) or it.model_dump_json(exclude_unset=True)
                for key, it in self._used.items()
            }
            with suppress(OSError, PorchError):
                write_atomic(self._path, json.dumps(entries))
