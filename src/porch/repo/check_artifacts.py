"""Untracked files that checks, hooks and set-up commands made. They are neither judged nor committed.

A file is litter only while it is as they left it. Once someone else writes it, it is work.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from porch.files import write_atomic
from porch.repo import snapshot
from porch.repo.git import Git

Stamps = dict[str, list[int]]


@dataclass(frozen=True)
class CheckArtifacts:
    git: Git

    def paths(self) -> set[str]:
        known = self._known()
        return {path for path, stamp in self._stamps(known).items() if stamp == known[path]}

    @contextmanager
    def watching(self, *, across_kills: bool) -> Iterator[None]:
        """With `across_kills`, nothing but porch's children writes here, so `sweep` can finish the watch."""
        before = self._stamps(snapshot.untracked(self.git))
        if across_kills:
            write_atomic(self._watch, json.dumps(before))
        try:
            yield
        finally:
            self._note(before)
            if across_kills:
                self._watch.unlink(missing_ok=True)

    def sweep(self) -> None:
        if self._watch.exists():
            self._note(json.loads(self._watch.read_bytes()))
            self._watch.unlink()

    def _note(self, before: Stamps) -> None:
        known = self._known()
        after = self._stamps(
            {path for path in snapshot.untracked(self.git) if not path.startswith("codev/")}
        )
        written = {
            path: it
            for path, it in after.items()
            if path not in before or (path in known and it != before[path])
        }
        if written:
            write_atomic(self._file, json.dumps(known | written))

    def _known(self) -> Stamps:
        return dict(json.loads(self._file.read_bytes())) if self._file.exists() else {}

    def _stamps(self, paths: set[str] | Stamps) -> Stamps:
        files = ((path, self.git.root / path) for path in paths)
        found = ((path, file.lstat()) for path, file in files if file.is_symlink() or file.exists())
        return {path: [it.st_size, it.st_mtime_ns] for path, it in found}

    @property
    def _file(self) -> Path:
        return self.git.directory / "porch-litter.json"

    @property
    def _watch(self) -> Path:
        return self.git.directory / "porch-watch.json"
