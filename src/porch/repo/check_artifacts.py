"""Untracked files that checks, hooks and set-up commands made: neither judged nor committed.

A file is an artifact only while it is as they left it. Once someone else writes it, it is work.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from porch.files import write_atomic
from porch.repo import snapshot
from porch.repo.git import Git

Stamps = dict[str, list[int]]
"""Each file's size and modification time, by path."""


class CheckArtifacts:
    """The artifacts in one checkout."""

    def __init__(self, git: Git) -> None:
        self.git = git

    def paths(self) -> set[str]:
        """Return the artifacts that no one has written since they were made."""
        recorded = self._recorded()
        current = self._stamps(recorded)
        return {path for path in current if current[path] == recorded[path]}

    @contextmanager
    def watching(self, *, across_kills: bool) -> Iterator[None]:
        """Record the untracked files that appear during this block as artifacts.

        With `across_kills`, `sweep` can finish the job after a kill. That is right only if nothing
        but porch's children writes in the checkout until then.
        """
        before = self._stamps(snapshot.untracked(self.git))
        if across_kills:
            write_atomic(self._watch_file, json.dumps(before))
        try:
            yield
        finally:
            self._record_new(before)
            if across_kills:
                self._watch_file.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Finish a `watching` that a kill cut short."""
        if self._watch_file.exists():
            before = json.loads(self._watch_file.read_bytes())
            self._record_new(before)
            self._watch_file.unlink()

    def _record_new(self, before: Stamps) -> None:
        recorded = self._recorded()
        artifacts = {}
        for path, stamp in self._stamps(snapshot.untracked(self.git)).items():
            # Documents and records count, whoever wrote them.
            if path.startswith("codev/"):
                continue
            is_new = path not in before
            is_made_again = path in recorded and stamp != before.get(path)
            if is_new or is_made_again:
                artifacts[path] = stamp
        if artifacts:
            write_atomic(self._artifacts_file, json.dumps(recorded | artifacts))

    def _recorded(self) -> Stamps:
        if not self._artifacts_file.exists():
            return {}
        return dict(json.loads(self._artifacts_file.read_bytes()))

    def _stamps(self, paths: Iterable[str]) -> Stamps:
        """Return the stamps of those of these files that exist."""
        stamps = {}
        for path in paths:
            file = self.git.root / path
            if file.is_symlink() or file.exists():
                stat = file.lstat()
                stamps[path] = [stat.st_size, stat.st_mtime_ns]
        return stamps

    @property
    def _artifacts_file(self) -> Path:
        return self.git.directory / "porch-litter.json"

    @property
    def _watch_file(self) -> Path:
        return self.git.directory / "porch-watch.json"
