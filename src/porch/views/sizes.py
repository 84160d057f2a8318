"""How large the changes in the inbox are. The record does not say, so git is asked, once each."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from porch import process
from porch.errors import PorchError
from porch.project import content
from porch.project.forge_watch import record_version
from porch.views.inbox import Row

_MEASURING_SECONDS = 0.3


class Size(NamedTuple):
    files: int
    added: int
    removed: int


class Sizes:
    def __init__(self) -> None:
        self._known: dict[str, tuple[str, Size | None]] = {}

    def of(self, rows: Iterable[Row]) -> dict[str, Size]:
        """Return sizes by id. Those for which there is no time now are left for a later call."""
        has_time = process.countdown(_MEASURING_SECONDS)
        found = {}
        for row in rows:
            version = record_version(row.status)
            known_version, size = self._known.get(row.id, ("", None))
            if known_version != version:
                if not has_time():
                    continue
                size = _measure(row)
                self._known[row.id] = (version, size)
            if size:
                found[row.id] = size
        return found


def _measure(row: Row) -> Size | None:
    """Count what the gate judges: its document, or else the change less the documents."""
    with suppress(PorchError):  # The project's own page says what is wrong.
        state = content.state_at(row.project.location, row.standing.position)
        files = state.content
        if state.protocol.judges_document(state.phase):
            return Size(1, len(files.text(state.phase).splitlines()), 0)
        counts = [count for count in files.line_counts if count.path not in files.paths.values()]
        added = sum(count.added or 0 for count in counts)
        removed = sum(count.removed or 0 for count in counts)
        return Size(len(counts), added, removed)
    return None
