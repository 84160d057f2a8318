"""Notices which branches have moved, without running git while none has."""

import os
import time
from contextlib import suppress
from pathlib import Path

from porch.repo.repository import Repository

_BRANCHES = ("refs/heads", "refs/remotes")
# Some file systems count whole seconds, so a second change may leave a time as it was.
_SETTLED_NS = 2_000_000_000

Stamp = tuple[int, int, int]


def stamp_of(path: str | Path) -> Stamp | None:
    """Return what changes whenever this file is written or replaced, or None if there is none."""
    try:
        stat = os.stat(path)  # noqa: PTH116 - hundreds a second
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size, stat.st_ino


class RefWatch:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._folders: list[str] = []
        self._stamps: list[Stamp | None] | None = None
        self._tips: dict[str, str] = {}

    def moved(self) -> dict[str, bool]:
        """Return each ref that has moved or gone since the last call, and whether it is new."""
        if self._stamps == self._survey():
            return {}
        self._folders = self._list_folders()
        stamps = self._survey()
        listing = self._repo.git("for-each-ref", "--format=%(refname) %(objectname)", *_BRANCHES)
        before = self._tips
        self._tips = dict(line.split(" ") for line in listing.splitlines())
        newest = max(stamp[0] for stamp in stamps if stamp)
        is_settled = abs(time.time_ns() - newest) > _SETTLED_NS
        self._stamps = stamps if is_settled else None

        moved = {}
        for ref in before.keys() | self._tips.keys():
            if before.get(ref) != self._tips.get(ref):
                moved[ref] = ref not in before
        return moved

    def _survey(self) -> list[Stamp | None]:
        """git moves a ref by renaming a file, which changes the folder that holds it."""
        packed = str(self._repo.common / "packed-refs")
        return [stamp_of(path) for path in (packed, *self._folders)]

    def _list_folders(self) -> list[str]:
        folders = [str(self._repo.common / "refs")]
        for name in (*_BRANCHES, "reftable"):
            with suppress(OSError):
                folders += [folder for folder, _, _ in os.walk(self._repo.common / name)]
        return folders
