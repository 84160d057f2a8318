"""The lines that a change adds to each file, and removes from it."""

import re
from itertools import groupby
from typing import NamedTuple

from porch.evidence.digests import ContentDigests

# Patterns see only this much of a line, since minified files have very long ones.
_MAX_LINE = 500


class Edit(NamedTuple):
    added: dict[int, str]
    """By their numbers in the new version."""
    removed: list[str]

    @property
    def lines(self) -> list[str]:
        return [*self.added.values(), *self.removed]


def edits_by_path(content: ContentDigests) -> dict[str, Edit]:
    """Return an entry for each changed file. That of a binary file has no lines."""
    diff = content.diff("-p", "-U0", "--no-renames")
    patches = f"\n{diff}".split("\ndiff --git ")[1:]
    # The patches are in the order of the files. One that becomes a link has two.
    by_file = groupby(patches, lambda patch: patch.partition("\n")[0])
    edits = {changed.path: Edit({}, []) for changed in content.files}
    for edit, (_, own_patches) in zip(edits.values(), by_file, strict=False):
        for patch in own_patches:
            _read_patch(patch, edit)
    return edits


def _read_patch(patch: str, edit: Edit) -> None:
    number = None
    for row in patch.split("\n"):
        hunk = re.match(r"@@ -\S+ \+(\d+)", row)
        if hunk:
            number = int(hunk[1])
        elif number is not None and row.startswith("+"):
            edit.added[number] = row[1:_MAX_LINE]
            number += 1
        elif number is not None and row.startswith("-"):
            edit.removed.append(row[1:_MAX_LINE])
