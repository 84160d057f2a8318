"""Compares what a linter finds with the change and without it.

No format is parsed. A finding is a line that names a file of the checkout and a line in it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from porch.checks.shell import CommandResult
from porch.checks.symptoms import without_colour

# `a.py:3`, or `a.ts(3,7)`, which may follow an arrow or a tool's own name.
_PLACE = r"^\s*(?:-->|╭─\[|[\w:@/-]+:)?\s*(?P<path>[^\s:(][^:(]*?)[:(]\d+[:,)\s]"
_PLACE_UNDER_FILE = r"^\s+\d+:\d+\s"
# These do not make a linter fail, so a clean change may bring more of them.
_REMARK = r"(?i)(^|\d[:)]*\s+(- )?)(note|warning|info(rmation)?|hint|help)\b"
_SYNTAX_ERROR = r"(?i)invalid[ -]syntax|syntax ?error|\[syntax\]|pars(e|ing) error|\bTS1\d{3}\b"
_MAX_LINE = 2000


class Finding(NamedTuple):
    path: str
    text: str
    """As it was printed."""

    @property
    def kind(self) -> tuple[str, str]:
        """What stays the same when lines are added above it, or the checkout is another."""
        return self.path, self.message

    @property
    def message(self) -> str:
        """Its words, which stay the same when the code moves to another file."""
        words = re.sub(r"\S*/|\d+", "", self.text.replace(posixpath.basename(self.path), ""))
        return " ".join(words.split())


def read(result: CommandResult, folder: str, files: Collection[str]) -> list[Finding]:
    """Return the findings about these files, of a linter that ran in this folder."""
    found = []
    for finding in _located(without_colour(result.output), folder, files):
        if not re.search(_REMARK, finding.text):
            found.append(finding)
    return found


def brought_by_change(
    now: list[Finding], before: list[Finding], changed: Collection[str]
) -> list[Finding]:
    """Return the findings that are surely the change's. In doubt, there are none."""
    # On the base it stopped before it came to the code, or its findings have no lines.
    if not before:
        return []
    unmatched = Counter(finding.kind for finding in before)
    new = []
    for finding in now:
        if unmatched[finding.kind]:
            unmatched[finding.kind] -= 1
        else:
            new.append(finding)
    gone = list(unmatched.elements())
    if not gone:
        return new

    # A finding that was mended may have hidden others, and one that was moved looks new.
    new = [finding for finding in new if finding.path in changed]
    if any(re.search(_SYNTAX_ERROR, old.text) for old in before if unmatched[old.kind]):
        return []
    unparsed = [finding for finding in new if re.search(_SYNTAX_ERROR, finding.text)]
    if unparsed:
        return unparsed  # The linter has stopped there, and the others only seem to be gone.
    messages = {finding.message for finding in new}
    replaced = [path for path, message in gone if path in changed or message in messages]
    if len(new) <= len(replaced):
        return []
    return new


def _located(output: str, folder: str, files: Collection[str]) -> Iterator[Finding]:
    heading = None
    previous = ""
    for whole_line in output.split("\n"):
        line = whole_line[:_MAX_LINE].rstrip()
        place = re.match(_PLACE, f"{line} ")
        path = _file_named(place["path"], folder, files) if place else None
        if path and line.lstrip().startswith("-->"):
            # ruff and clippy put the message on the line before.
            yield Finding(path, f"{previous} {line.strip()}")
        elif path:
            yield Finding(path, line.strip())
        elif heading and re.match(_PLACE_UNDER_FILE, line):
            # ESLint names each file once, above its findings.
            yield Finding(heading, f"{heading}:{line.strip()}")
        elif not line.startswith(" "):
            heading = _file_named(line, folder, files)
        previous = line


def _file_named(text: str, folder: str, files: Collection[str]) -> str | None:
    """Return the file that a path means. A full one may be that of any worktree or sandbox."""
    if not text.startswith("/"):
        path = posixpath.normpath(posixpath.join(folder, text))
        return path if path in files else None
    names = text.split("/")
    for start in range(1, len(names)):
        path = "/".join(names[start:])
        if path in files:
            return path
    return None
