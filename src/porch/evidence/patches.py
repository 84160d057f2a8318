"""The digest of a change, which an approval of code binds to."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from porch.repo import diffs
from porch.repo.git import Git


class PatchDigests(NamedTuple):
    usual: str
    of_first_release: tuple[str, ...]
    """It ignored the line ends of binary files too, and depended on `diff.suppressBlankEmpty`."""


def patch_digests(root: Path, old: str, new: str, leaving: tuple[str, ...]) -> PatchDigests:
    as_text = hashlib.sha256()
    without_blanks = hashlib.sha256()
    this_file = hashlib.sha256()
    binary_files: list[hashlib._Hash] = []
    for line in diffs.stable_patch(Git(root), old, new, leaving):
        if line.startswith(b"diff --git "):
            this_file = hashlib.sha256()
        this_file.update(line)
        if b"\0" in line and this_file not in binary_files[-1:]:
            binary_files.append(this_file)

        normalized = line.removesuffix(b"\n").removesuffix(b"\r") + b"\n"
        as_text.update(normalized)
        if line == b" \n":
            without_blanks.update(b"\n")
        else:
            without_blanks.update(normalized)

    usual = as_text.copy()
    for exact in binary_files:
        usual.update(exact.digest())
    earlier = tuple(f"sha256:{hashed.hexdigest()}" for hashed in (without_blanks, as_text))
    return PatchDigests(f"sha256:{usual.hexdigest()}", earlier)


# The same two ids always give the same patch.
remembered_digests = lru_cache(maxsize=64)(patch_digests)
