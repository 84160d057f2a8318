"""Untracked files that checks, hooks and set-up commands made: neither judged nor committed.

A file is an artifact only while it is as they left it. Once someone else writes it, it is work.
"""

import json
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from porch.files import write_atomic
from porch.repo import provided_files, snapshot
from porch.repo.git import Git

Stamps = dict[str, list[int]]
"""Each file's size and modification time, by path."""

_IN_DOUBT: list[int] = []
"""For a file that appeared after a kill. It counts as work, unless a check writes it again."""
_SIGN_OF_LIFE_SECONDS = 0.1


class CheckArtifacts:
    """The artifacts in one checkout."""

    def __init__(self, git: Git) -> None:
        self.git = git

    def paths(self) -> set[str]:
        """Return the artifacts that no one has written since they were made, and porch's copies."""
        recorded = self._recorded()
        current = self._stamps(recorded)
        unwritten = {path for path in current if current[path] == recorded[path]}
        return unwritten | provided_files.read(self.git)

    def from_other_code(self, code: str) -> set[str]:
        """Return the artifacts, unless the last checks ran on the code that has this digest."""
        if self._code_file.exists() and self._code_file.read_text("utf-8") == code:
            return set()
        artifacts = self.paths()
        if artifacts:
            artifacts &= snapshot.untracked(self.git)
        return artifacts

    def note_code(self, code: str) -> None:
        write_atomic(self._code_file, code)

    @contextmanager
    def watching(self, *, across_kills: bool) -> Iterator[None]:
        """Record the untracked files that appear during this block as artifacts.

        With `across_kills`, `sweep` can finish the job after a kill.
        """
        before = self._stamps(snapshot.untracked(self.git))
        ended = threading.Event()
        if across_kills:
            write_atomic(self._watch_file, json.dumps(before))
            threading.Thread(target=self._show_life, args=(ended,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self._record_new(before)
            if across_kills:
                self._watch_file.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Finish a `watching` that a kill cut short."""
        if self._watch_file.exists():
            before = json.loads(self._watch_file.read_bytes())
            self._record_new(before, killed_at=self._watch_file.stat().st_mtime_ns)
            self._watch_file.unlink()

    def _show_life(self, ended: threading.Event) -> None:
        """Keep the watch file's time current, so that it tells when a kill came."""
        with suppress(OSError):
            while not ended.wait(_SIGN_OF_LIFE_SECONDS):
                os.utime(self._watch_file)

    def _record_new(self, before: Stamps, killed_at: int | None = None) -> None:
        recorded = self._recorded()
        artifacts = {}
        for path, stamp in self._stamps(snapshot.untracked(self.git)).items():
            # Documents and records count, whoever wrote them.
            if path.startswith("codev/"):
                continue
            is_new = path not in before
            is_made_again = path in recorded and stamp != before.get(path)
            if not is_new and not is_made_again:
                continue
            # A file that is moved or copied in may keep its modification time, but not this one.
            if killed_at and (self.git.root / path).lstat().st_ctime_ns > killed_at:
                stamp = _IN_DOUBT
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
    def _code_file(self) -> Path:
        return self.git.directory / "porch-checked-code"

    @property
    def _watch_file(self) -> Path:
        return self.git.directory / "porch-watch.json"
