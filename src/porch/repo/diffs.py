"""What differs between two commits or trees."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from porch.repo.git import Git

# Neither the user's diff programs nor git's guesses at renames may change what porch sees.
_STABLE_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")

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


def changes(git: Git, old: str, new: str) -> list[Changed]:
    """Return the files that differ. A rename is a deletion and an addition."""
    return parse_name_status(git.fields(*_STABLE_DIFF, "-z", "--name-status", old, new))


def parse_name_status(fields: list[str]) -> list[Changed]:
    """Read the output of a diff that was given `-z --name-status`."""
    kinds = fields[::2]
    paths = fields[1::2]
    return [Changed(path, kind) for path, kind in zip(paths, kinds, strict=True)]


def excluding(paths: Iterable[str]) -> list[str]:
    """Return the pathspecs that match everything but these paths."""
    return [f":(top,literal,exclude){path}" for path in paths]


def stable_patch(git: Git, old: str, new: str, leaving: Iterable[str]) -> Iterator[bytes]:
    """Yield the lines of a patch, less what a clean rebase or other line ends would change.

    The paths in `leaving` are left out.
    """
    # Through a file, since a patch can be too large to hold in memory.
    with tempfile.NamedTemporaryFile(prefix="porch-") as patch:
        output = f"--output={patch.name}"
        git(*_STABLE_DIFF, *_STABLE_PATCH, output, old, new, "--", *excluding(leaving))
        for line in patch:
            # These lines hold line numbers and blob ids.
            if line.startswith((b"@@", b"index ")):
                continue
            yield line.removesuffix(b"\n").removesuffix(b"\r") + b"\n"


def readable(git: Git, old: str, new: str, options: list[str], pathspecs: list[str]) -> str:
    """Return a diff for people to read, in which a rename is shown as one."""
    command = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", *options]
    return git.raw(*command, old, new, "--", *pathspecs).decode(errors="replace")
