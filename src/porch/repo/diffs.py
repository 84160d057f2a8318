"""What differs between two commits or trees. No setting or attribute changes any answer."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from porch import secret_scan
from porch.repo import plain_git
from porch.repo.git import Git
from porch.repo.operands import is_object_id

ABSENT = "000000"
PLAIN_FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"

# Neither git's guesses at renames nor `submodule.NAME.ignore` may change what porch sees.
_STABLE_DIFF = ("-r", "--no-renames", "--ignore-submodules=none")

# One line of context pins each hunk to its place. A clean rebase cannot alter that line, since
# git treats changes to adjacent lines as a conflict.
_STABLE_PATCH = (
    "-p",
    "-U1",
    "--text",
    "--ignore-cr-at-eol",
    "--diff-algorithm=myers",
    "--indent-heuristic",
)


class Changed(NamedTuple):
    path: str
    kind: str
    """A (added), D (deleted), M (modified) or T (of another type)."""


class Entry(NamedTuple):
    """A file that differs, with its mode and its object's id on each side."""

    path: str
    kind: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


def entries(git: Git, old: str, new: str) -> list[Entry]:
    """Return the files that differ. A rename is a deletion and an addition."""
    return _parse_raw(
        git.fields("diff-tree", *_STABLE_DIFF, "-z", "--raw", "--no-abbrev", old, new)
    )


def _parse_raw(fields: list[str]) -> list[Entry]:
    found = []
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, kind = description.removeprefix(":").split(" ")
        found.append(Entry(path, kind, old_mode, new_mode, old_id, new_id))
    return found


def changes(git: Git, old: str, new: str) -> list[Changed]:
    """Return the path and kind of each of the `entries`."""
    return [Changed(entry.path, entry.kind) for entry in entries(git, old, new)]


def ever_added(git: Git, old: str, new: str) -> set[str]:
    """Return the files that any commit after `old`, up to `new`, adds."""
    return {entry.path for entry in additions(git, new, [old])}


def additions(git: Git, tip: str, known: Sequence[str]) -> list[Entry]:
    """Return each addition of a file by a commit that `tip` has and the `known` revisions lack."""
    # Unlike `diff-tree`, `log` reads the settings that these options overrule.
    unconfigured = ("--no-show-signature", "--no-notes", "--no-color")
    added = ("--format=", "-z", "--raw", "--no-abbrev", "--diff-filter=A", "--no-merges")
    revisions = (tip, "--not", *known, "--")
    return _parse_raw(git.fields("log", *_STABLE_DIFF, *unconfigured, *added, *revisions))


def parse_name_status(fields: list[str]) -> list[Changed]:
    """Read the output of a diff that was given `-z --name-status`."""
    kinds = fields[::2]
    paths = fields[1::2]
    return [Changed(path, kind) for path, kind in zip(paths, kinds, strict=True)]


def excluding(paths: Iterable[str]) -> list[str]:
    """Return the pathspecs that match everything but these paths."""
    return [f":(top,literal,exclude){path}" for path in paths]


def stable_patch(git: Git, old: str, new: str, leaving: Iterable[str]) -> Iterator[bytes]:
    """Yield the lines of a patch, less those that a clean rebase would change.

    The paths in `leaving` are left out.
    """
    # Through a file, since a patch can be too large to hold in memory.
    with tempfile.NamedTemporaryFile(prefix="porch-") as patch:
        options = [*_STABLE_DIFF, *_STABLE_PATCH, f"--output={patch.name}"]
        _diff_tree(git, options, old, new, excluding(leaving))
        for line in patch:
            # These lines hold line numbers and blob ids.
            if not line.startswith((b"@@", b"index ")):
                yield line


def readable(git: Git, old: str, new: str, options: list[str], pathspecs: list[str]) -> str:
    """Return a diff for people to read, in which a rename is shown as one and no secret is."""
    output = _diff_tree(git, ["-r", "-M", *options], old, new, pathspecs)
    return secret_scan.masked(output.decode(errors="replace"))


def _diff_tree(git: Git, options: list[str], old: str, new: str, pathspecs: list[str]) -> bytes:
    return plain_git.diff_tree(git, options, _object_id(git, old), _object_id(git, new), pathspecs)


def _object_id(git: Git, revision: str) -> str:
    if is_object_id(revision):
        return revision
    return git("rev-parse", "--verify", "--end-of-options", revision)
