"""Rule 1: whatever a person or an agent wrote can still be found.

Each write holds a unique token. A token is found if it is in a file of a checkout, in a file under
`.git/porch-salvage`, or in an object that a ref, a stash, or any checkout's HEAD or index reaches.
Other reflogs and porch's private files do not count, since both may be deleted at any time.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.simulation.judge.git import git, read_if_present

_TOKEN = re.compile(r"@\d[\w.]*@")
_SALVAGE = "porch-salvage"


class Tokens:
    def __init__(self, top: Path) -> None:
        self.top = top
        self._in_file: dict[tuple, set[str]] = {}
        self._in_object: dict[str, set[str]] = {}
        self._in_repository: dict[str, tuple[list, set[str]]] = {}
        self.known = self._find_all()

    def vanished(self) -> set[str]:
        """Search again, and return the tokens that the previous search found and this did not."""
        previous = self.known
        self.known = self._find_all()
        return previous - self.known

    def _find_all(self) -> set[str]:
        found: set[str] = set()
        self._search_folder(str(self.top), found)
        return found

    def _search_folder(self, folder: str, found: set[str]) -> None:
        entries = _list(folder)
        if {"HEAD", "objects", "refs"} <= entries.keys():
            found |= self._tokens_of_repository(folder, entries)
            for inner in _inner_folders(folder, entries):
                self._search_folder(inner, found)
            return
        for entry in entries.values():
            if entry.is_dir(follow_symlinks=False):
                self._search_folder(entry.path, found)
            elif entry.is_file(follow_symlinks=False):
                found |= self._tokens_of_file(entry)

    def _tokens_of_file(self, entry: os.DirEntry) -> set[str]:
        # porch may be waiting for its agent, and remove a temporary file meanwhile.
        with suppress(FileNotFoundError):
            version = _version(entry)
            if version not in self._in_file:
                text = Path(entry.path).read_text("latin-1")
                self._in_file[version] = set(_TOKEN.findall(text))
            return self._in_file[version]
        return set()

    def _tokens_of_repository(self, git_dir: str, entries: dict[str, os.DirEntry]) -> set[str]:
        versions = _versions_of_roots(entries)
        last_versions, tokens = self._in_repository.get(git_dir, (None, set()))
        if versions != last_versions:
            try:
                tokens = self._reachable_tokens(Path(git_dir))
            except RuntimeError:
                # git fails on a worktree whose files are half written, or half removed.
                time.sleep(1)
                tokens = self._reachable_tokens(Path(git_dir))
            self._in_repository[git_dir] = (versions, tokens)
        return tokens

    def _reachable_tokens(self, git_dir: Path) -> set[str]:
        # A submodule's settings name a checkout, which may be gone.
        place = (f"--git-dir={git_dir}", f"--work-tree={self.top}")
        stashes = []
        for line in read_if_present(git_dir / "logs/refs/stash").splitlines():
            stashes.append(line.split()[1])
        # git takes these roots from every worktree of the repository. One that porch is adding
        # beside an agent's turn has, for a moment, a HEAD that names no object.
        roots = ("--ignore-missing", "--all", "--indexed-objects", *stashes)
        listing = git(self.top, *place, "rev-list", "--objects", "--no-object-names", *roots)
        objects = listing.split()

        unread = [name for name in objects if name not in self._in_object]
        if unread:
            self._read_objects(
                git(self.top, *place, "cat-file", "--batch", stdin="\n".join(unread))
            )
        return set().union(*(self._in_object[name] for name in objects))

    def _read_objects(self, batch: str) -> None:
        position = 0
        while position < len(batch):
            start = batch.index("\n", position) + 1
            name, kind, size = batch[position:start].split()
            end = start + int(size)
            self._in_object[name] = set()
            if kind == "blob":
                self._in_object[name].update(_TOKEN.findall(batch, start, end))
            position = end + 1


def _list(folder: str) -> dict[str, os.DirEntry]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except (FileNotFoundError, NotADirectoryError):
        return {}


def _version(entry: os.DirEntry) -> tuple:
    """Return a value that differs once a file has been written or replaced."""
    stat = entry.stat(follow_symlinks=False)
    return entry.path, stat.st_ino, stat.st_size, stat.st_ctime_ns


def _inner_folders(git_dir: str, entries: dict[str, os.DirEntry]) -> list[str]:
    """List the parts of a git folder that hold saved files or the repositories of submodules."""
    folders = [entries[name].path for name in (_SALVAGE, "modules") if name in entries]
    for worktree in _list(f"{git_dir}/worktrees").values():
        folders.append(f"{worktree.path}/modules")
    return folders


def _versions_of_roots(entries: dict[str, os.DirEntry]) -> list[tuple]:
    """Return the versions of the files that decide which objects are reachable."""
    versions = []
    for name in ("HEAD", "index", "packed-refs"):
        if name in entries:
            versions.append(_version(entries[name]))
    if "logs" in entries:
        stash_log = _list(f"{entries['logs'].path}/refs").get("stash")
        if stash_log:
            versions.append(_version(stash_log))
    if "refs" in entries:
        versions += _versions_under(entries["refs"].path)
    if "worktrees" in entries:
        for worktree in _list(entries["worktrees"].path).values():
            versions += _versions_of_roots(_list(worktree.path))
    return versions


def _versions_under(folder: str) -> list[tuple]:
    versions = []
    for entry in _list(folder).values():
        if entry.is_dir():
            versions += _versions_under(entry.path)
        else:
            versions.append(_version(entry))
    return versions
