"""What a change touches, as a rule of `porch.policy` measures it."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from porch import globs
from porch.repo import diffs
from porch.repo.diffs import Entry
from porch.status.names import is_record


class LineCount(NamedTuple):
    path: str
    added: int | None
    """None for a file that git takes for binary."""
    removed: int | None


class Footprint(NamedTuple):
    """The engine's `Footprint`. Where a glob can be read in two ways, the file is a person's."""

    paths: Sequence[str] = ()
    lines: int = 0
    uncounted: Sequence[str] = ()

    def outside(self, patterns: Sequence[str]) -> list[str]:
        return [path for path in self.paths if not globs.matches_strictly(path, patterns)]

    def within(self, patterns: Sequence[str]) -> list[str]:
        folded = [_folded(pattern) for pattern in patterns]
        return [path for path in self.paths if globs.matches(_folded(path), folded)]


def _folded(name: str) -> str:
    """Some file systems ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).lower()


def measure(
    entries: Sequence[Entry], line_counts: Sequence[LineCount], documents: Collection[str]
) -> Footprint:
    """Return the footprint of these entries, less records and the project's `documents`."""
    counts = {count.path: count for count in line_counts}
    paths = []
    uncounted = []
    lines = 0
    for entry in entries:
        if is_record(entry.path) or entry.path in documents:
            continue
        paths.append(entry.path)
        count = counts.get(entry.path)
        is_file = {entry.old_mode, entry.new_mode}.isdisjoint([diffs.SYMLINK, diffs.SUBMODULE])
        if is_file and count and count.added is not None:
            lines += count.added + (count.removed or 0)
        else:
            uncounted.append(entry.path)
    return Footprint(paths, lines, uncounted)
