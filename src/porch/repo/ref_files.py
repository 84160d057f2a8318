"""Reads branches from git's own files, to tell whether an answer that git gave still holds.

What is read here is never an answer by itself: git also checks a ref's name and its commit.
"""

import os
from collections.abc import Iterable
from pathlib import Path

_BRANCH_FOLDERS = ("refs/heads/", "refs/remotes/")
# git searches a longer list sooner than Python reads it.
_MAX_PACKED_BYTES = 512 * 1024


def read(git_directory: Path, common: Path, names: Iterable[str]) -> dict[str, str] | None:
    """Return what is stored for each of these refs that exists, or None if only git can tell.

    A name is `HEAD`, or the full name of a branch. Raises OSError if a file cannot be read.
    """
    if (common / "reftable").exists():
        return None
    found = {}
    for name in names:
        ref = name
        if name == "HEAD":
            head = _line_of(git_directory / "HEAD")
            if not head.startswith("ref: "):
                found[name] = head
                continue
            ref = head.removeprefix("ref: ")
        if not ref.startswith(_BRANCH_FOLDERS):
            return None
        # git's own order: a ref that is being packed loses its file only afterwards.
        try:
            found[name] = _line_of(common / ref)
        except FileNotFoundError:
            packed = _packed_refs(common)
            if packed is None:
                return None
            before, separator, _ = packed.partition(os.fsencode(f" {ref}\n"))
            if separator:
                found[name] = os.fsdecode(before.rpartition(b"\n")[2])
    return found


def _line_of(file: Path) -> str:
    # An agent may have put a pipe or a link there.
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        return os.fsdecode(os.read(descriptor, 4096)).removesuffix("\n")
    finally:
        os.close(descriptor)


def _packed_refs(common: Path) -> bytes | None:
    """Return the list of packed refs, or None if it is not worth reading."""
    file = common / "packed-refs"
    if not file.exists():
        return b""
    if not file.is_file() or file.stat().st_size > _MAX_PACKED_BYTES:
        return None
    return file.read_bytes()
