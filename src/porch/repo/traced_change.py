"""Works out from a branch's history whether it has a change, file by file.

Later work may rewrite the same lines. A version of a file that shows neither the change nor its
absence therefore leaves the answer as it was.
"""

import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from porch.repo.diffs import Entry
from porch.repo.git import Git, GitError
from porch.repo.operands import literal

_MOST_FILES = 100
_MOST_VERSIONS = 20


class FileFate(NamedTuple):
    has_change: bool
    undone_by: str | None = None
    """The commit that took the change out, if the file ever had it."""


class TracedChange:
    """The change from the commit `old` to `new`, as the branch at `tip` has it.

    `record` is a file that travels with the change. Of its `entries`, only the first hundred are
    looked at.
    """

    def __init__(
        self, git: Git, old: str, new: str, tip: str, record: str, entries: list[Entry]
    ) -> None:
        self._git = git
        self.old = old
        self.new = new
        self._tip = tip
        self._record = record
        self._paths = [entry.path for entry in entries[:_MOST_FILES]]
        self._fates: dict[str, FileFate] = {}

    @property
    def has_any(self) -> bool:
        if len(self._differing) < len(self._paths):
            return True
        return any(self._fate(path).has_change for path in self._differing)

    @property
    def lacking(self) -> list[str]:
        """The files that are without their part of the change."""
        return [path for path in self._differing if not self._fate(path).has_change]

    @property
    def left_out(self) -> list[str]:
        """The files that never had their part of the change."""
        return [path for path in self.lacking if not self._fate(path).undone_by]

    @property
    def undone_by(self) -> list[str]:
        """The commits that took any of the change out."""
        commits = [self._fate(path).undone_by for path in self.lacking]
        return list(dict.fromkeys(commit for commit in commits if commit))

    @cached_property
    def _differing(self) -> list[str]:
        """The files that the branch does not have exactly as the change left them."""
        if not self._paths:
            return []
        changed = self._versions_in(self.new, self._paths)
        present = self._versions_in(self._tip, self._paths)
        return [path for path in self._paths if changed.get(path) != present.get(path)]

    def _fate(self, path: str) -> FileFate:
        if path not in self._fates:
            self._fates[path] = self._follow(path)
        return self._fates[path]

    def _follow(self, path: str) -> FileFate:
        since_fork = f"{self.old}..{self._tip}"
        listing = self._git(
            "rev-list", "--topo-order", "--reverse", since_fork, "--", literal(path)
        )
        commits = listing.split()
        if len(commits) > _MOST_VERSIONS:
            return FileFate(self._shows_change(self._tip, path) is not False)

        fate = FileFate(False)
        known: dict[str | None, bool] = {}
        for commit in commits:
            version = self._version(commit, path)
            if version is None and self._renames(commit, path):
                return FileFate(True)
            has_change = self._shows_change(commit, path)
            if has_change is None:
                has_change = known.get(version)
            if has_change is None:
                # A conflict that was resolved as the change arrived is taken to keep it.
                has_change = fate.has_change or self._is_part_of_arrival(commit)
            known[version] = has_change
            if has_change:
                fate = FileFate(True)
            elif fate.has_change:
                fate = FileFate(False, commit)
        return fate

    def _shows_change(self, commit: str, path: str) -> bool | None:
        """Say whether a commit's file has the change, or return None if that does not show."""
        revisions = (commit, self.old, self.new)
        version, old_version, new_version = (self._version(name, path) for name in revisions)
        if version == new_version:
            return True
        if version == old_version:
            return False
        text, old_text, new_text = (self._git.blob(name, path) for name in revisions)
        if text is None or old_text is None or new_text is None:
            return None
        if _merged_text(self._git, text, old_text, new_text) == text:
            return True
        if _merged_text(self._git, text, new_text, old_text) == text:
            return False
        return None

    def _is_part_of_arrival(self, commit: str) -> bool:
        record = self._version(commit, self._record)
        if record is None:
            return False
        if record != self._version(self._tip, self._record):
            return True
        parent = self._git.commit_of(f"{commit}^")
        return parent is None or record != self._version(parent, self._record)

    def _renames(self, commit: str, path: str) -> bool:
        renamed = ("-r", "-z", "-M", "--raw", "--diff-filter=R", "--diff-merges=first-parent")
        # Each rename is three fields: a description, the old path and the new.
        return path in self._git.fields("diff-tree", *renamed, "--no-commit-id", commit)[1::3]

    def _version(self, commit: str, path: str) -> str | None:
        return self._versions_in(commit, [path]).get(path)

    def _versions_in(self, commit: str, paths: list[str]) -> dict[str, str]:
        """Return the mode and id of each of these files that a commit has."""
        versions = {}
        for line in self._git.fields("ls-tree", "-z", commit, "--", *map(literal, paths)):
            description, path = line.split("\t", 1)
            versions[path] = description
        return versions


def _merged_text(git: Git, text: bytes, before: bytes, after: bytes) -> bytes | None:
    """Return a text with the change from `before` to `after`, or None if that conflicts."""
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        files = [Path(folder, name) for name in ("text", "before", "after")]
        for file, content in zip(files, (text, before, after), strict=True):
            file.write_bytes(content)
        try:
            return git.raw("merge-file", "--stdout", "--quiet", *map(str, files))
        except GitError:
            return None
