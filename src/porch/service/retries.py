"""Spaces out the tries at a project that fails, or that is still due after each."""

import time
from typing import NamedTuple

from porch.views.due import Entry

PAUSE_SECONDS = (1, 3, 30, 120, 600)
TRIES = 3
"""After so many, a person is told. `--once` then gives up."""


class _Tried(NamedTuple):
    times: int
    next_at: float
    log_length: int


class Retries:
    def __init__(self) -> None:
        self._tried: dict[str, _Tried] = {}

    def note_failure(self, entry: Entry) -> int:
        """Return how many tries in a row have failed."""
        count = 1
        if entry.id in self._tried:
            count += self._tried[entry.id].times
        pause = PAUSE_SECONDS[min(count, len(PAUSE_SECONDS)) - 1]
        self._tried[entry.id] = _Tried(count, time.monotonic() + pause, len(entry.status.log))
        return count

    def give_up(self, entry: Entry) -> None:
        """Go at once to the longest pause, since to try again soon would be dear and in vain."""
        next_at = time.monotonic() + PAUSE_SECONDS[-1]
        self._tried[entry.id] = _Tried(len(PAUSE_SECONDS), next_at, len(entry.status.log))

    def hurry(self) -> None:
        """Let each have its next try now, since what it failed on may have been mended."""
        for id, tried in self._tried.items():
            self._tried[id] = tried._replace(next_at=0)

    def forget(self, id: str) -> None:
        self._tried.pop(id, None)

    def is_early(self, entry: Entry) -> bool:
        tried = self._last(entry)
        return tried is not None and time.monotonic() < tried.next_at

    def has_given_up(self, entry: Entry) -> bool:
        tried = self._last(entry)
        return tried is not None and tried.times >= TRIES

    def _last(self, entry: Entry) -> _Tried | None:
        """A project that has moved since, as by a person's answer, begins afresh."""
        tried = self._tried.get(entry.id)
        if tried and tried.log_length != len(entry.status.log):
            self.forget(entry.id)
            return None
        return tried
