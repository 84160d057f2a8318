"""Finds the reports that a check's settings name, and reads those that its command wrote."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from porch import lazy
from porch.runners import untrusted
from porch.runners.base import Request

T = TypeVar("T")


class _Stamp(NamedTuple):
    """Differs once a file has been written, even with the same content and modification time."""

    inode: int
    size: int
    changed_at: int


class NamedReports(Generic[T]):
    """The reports of one setting, over all the commands of a check."""

    def __init__(
        self, kind: str, globs: Sequence[str], parse: Callable[[Request, Path, bytes], T]
    ) -> None:
        self._kind = kind
        self._globs = globs
        self._parse = parse
        self._before: dict[Path, _Stamp] = {}
        self._unmatched: list[str] | None = None
        self._unreadable: list[str] = []

    @property
    def problems(self) -> list[str]:
        missing = []
        for glob in self._unmatched or []:
            missing.append(f"The command wrote no {self._kind} report at {glob}.")
        return missing + self._unreadable

    def note_existing(self, request: Request) -> None:
        """Call this before the command runs, so that older files can be told from its own."""
        self._before = {}
        for glob in self._globs:
            self._before |= _matching(request, glob)

    def read_new(self, request: Request) -> list[T]:
        if self._unmatched is None:
            self._unmatched = list(self._globs)
        written = set()
        for glob in self._globs:
            for path, stamp in _matching(request, glob).items():
                if stamp == self._before.get(path):
                    continue
                written.add(path)
                if glob in self._unmatched:
                    self._unmatched.remove(glob)

        reports = []
        for path in sorted(written):
            try:
                reports.append(self._parse(request, path, _content(request, path)))
            except (ValueError, SyntaxError, LookupError, TypeError, RecursionError) as error:
                name = os.path.relpath(path, request.root)
                cause = " ".join(str(error).split())[:200]
                self._unreadable.append(f"The {self._kind} report {name} cannot be read: {cause}.")
        return reports


def _content(request: Request, path: Path) -> bytes:
    content = untrusted.read_bytes(path, request.root)
    if content is None:
        limit = untrusted.MAX_BYTES >> 20
        raise ValueError(f"it is not a plain file of at most {limit} MiB in the checkout")
    return content


def _matching(request: Request, glob: str) -> dict[Path, _Stamp]:
    folder = request.root / request.cwd
    wcmatch = lazy.wcmatch_glob
    flags = wcmatch.GLOBSTAR | wcmatch.DOTGLOB | wcmatch.BRACE | wcmatch.NODIR
    found = {}
    for name in wcmatch.glob(glob, root_dir=folder, flags=flags):
        path = Path(os.path.normpath(folder / name))
        with suppress(OSError):
            details = path.stat()
            found[path] = _Stamp(details.st_ino, details.st_size, details.st_ctime_ns)
    return found
