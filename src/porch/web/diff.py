"""git's patch, as files, hunks and numbered lines."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from markupsafe import Markup
from pygments.lexer import Lexer

from porch.web import code

MAX_HIGHLIGHTED_LINES = 20_000
"""Past this the patch is still shown whole, without colours."""

Kind = Literal["added", "removed", "same", "note"]
"""A note is git's own remark, such as "No newline at end of file"."""

_KINDS_BY_PREFIX: dict[str, Kind] = {"+": "added", "-": "removed", "\\": "note"}
_HUNK_HEADER = re.compile(r"@@ -(?P<old>\d+)\S* \+(?P<new>\d+)")
_WORD_OR_CHARACTER = re.compile(r"\w+|.")

_ORDINARY_MODE = "100644"
_SPECIAL_MODES = {"100755": "executable", "120000": "symbolic link", "160000": "submodule"}
# Lines of a file's header that say nothing that the page does not show otherwise.
_REDUNDANT_HEADERS = ("--- ", "+++ ", "rename to", "similarity", "old mode")


@dataclass
class Line:
    kind: Kind
    old: int | None
    """Its number in the old version, if it is there."""
    new: int | None
    """Its number in the new version, if it is there."""
    text: str
    changed: range = range(0)
    """The columns in which it differs from the line that it replaces, or that replaces it."""
    html: Markup = field(default_factory=Markup)


@dataclass(frozen=True)
class Hunk:
    header: str
    lines: list[Line]


@dataclass(frozen=True)
class File:
    path: str
    notes: list[str]
    """All that the lines do not show: a rename, a mode, binary content."""
    hunks: list[Hunk]
    version: str
    """Differs if anything about the file's change does, so that a mark on it can lapse."""

    @property
    def fate(self) -> Literal["new", "deleted", ""]:
        if any(note.startswith("new ") for note in self.notes):
            return "new"
        if any(note.startswith("deleted ") for note in self.notes):
            return "deleted"
        return ""

    @property
    def added(self) -> int:
        return self.count("added")

    @property
    def removed(self) -> int:
        return self.count("removed")

    def count(self, kind: Kind) -> int:
        """Return how many of its lines are of this kind."""
        return sum(line.kind == kind for line in self._lines())

    def shows(self, number: int | None) -> bool:
        """Return whether the patch shows the line with this number in the new version."""
        if not number:
            return False
        return any(line.new == number for line in self._lines())

    def _lines(self) -> Iterator[Line]:
        for hunk in self.hunks:
            yield from hunk.lines


def parse(patch: str) -> list[File]:
    """Parse the output of `git diff`, and render each of its lines as HTML."""
    use_colour = patch.count("\n") <= MAX_HIGHLIGHTED_LINES
    # Each line of content has a prefix, so none can pass for the start of a file or of a hunk.
    sections = re.split(r"(?m)^diff --git ", patch)[1:]
    return [_parse_file(section, use_colour) for section in sections]


def _parse_file(section: str, use_colour: bool) -> File:
    header, *hunk_texts = re.split(r"\n(?=@@ )", section.removesuffix("\n"))
    both_names, *header_lines = header.split("\n")
    path = _new_path(both_names, header_lines)

    lexer = None
    if use_colour:
        lexer = code.lexer_for_file(path.rpartition("/")[2])
    notes = [_note(line) for line in header_lines]
    hunks = [_parse_hunk(text, lexer) for text in hunk_texts]
    version = hashlib.sha256(section.encode(errors="replace")).hexdigest()[:32]
    return File(path, [note for note in notes if note], hunks, version)


def _new_path(both_names: str, header_lines: list[str]) -> str:
    """Return a file's path in the new version. `both_names` is `a/OLD b/NEW`."""
    for line in header_lines:
        if line.startswith("rename to "):
            return line.removeprefix("rename to ")
    # Without a rename the two names are the same, which settles where a name with spaces ends.
    second_half = both_names[len(both_names) // 2 + 1 :]
    # The prefix comes after the opening quote, if git quoted the name.
    return second_half.replace("b/", "", 1)


def _note(header_line: str) -> str:
    """Put a line of a file's header in plain words. Empty if it is not worth showing."""
    last_word = header_line.rpartition(" ")[2]
    file_type = _SPECIAL_MODES.get(last_word, last_word)
    if last_word == _ORDINARY_MODE:
        file_type = ""

    if header_line.startswith(("new file", "deleted file")):
        return f"{header_line.split()[0]} {file_type or 'file'}"
    if header_line.startswith("new mode"):
        return f"now {file_type or 'not executable'}"
    if header_line.startswith("index"):
        # `index OLD..NEW` ends in the mode only if that is unchanged. It is then worth a note for
        # a link or a submodule, whose lines are not a file's content.
        if ".." in last_word or file_type == "executable":
            return ""
        return file_type
    if header_line.startswith("Binary files"):
        return "binary, not shown"
    if header_line.startswith("rename from "):
        return f"moved from {header_line.removeprefix('rename from ')}"
    if header_line.startswith(_REDUNDANT_HEADERS):
        return ""
    # Whatever else git says is shown as it is, so that nothing is approved unseen.
    return header_line


def _parse_hunk(text: str, lexer: Lexer | None) -> Hunk:
    header, *rows = text.split("\n")
    start = _HUNK_HEADER.match(header)
    assert start
    old_number = int(start["old"])
    new_number = int(start["new"])

    lines = []
    for row in rows:
        kind = _KINDS_BY_PREFIX.get(row[:1], "same")
        line = Line(kind, old=None, new=None, text=row[1:])
        if kind in ("same", "removed"):
            line.old = old_number
            old_number += 1
        if kind in ("same", "added"):
            line.new = new_number
            new_number += 1
        lines.append(line)

    _mark_replacements(lines)
    # Each version is lexed by itself, since the two interleaved are not a program. The new one
    # comes last, and so decides the colours of the lines that are in both.
    _render([line for line in lines if line.old is not None], lexer)
    _render([line for line in lines if line.new is not None], lexer)
    return Hunk(header, lines)


def _render(lines: list[Line], lexer: Lexer | None) -> None:
    """Set `html` on the lines of one version."""
    texts = [line.text.removesuffix("\r") for line in lines]
    for line, spans in zip(lines, code.highlight(texts, lexer), strict=True):
        # Otherwise a change of line ends would look like no change at all.
        if line.text.endswith("\r"):
            spans.append(code.Span("comment", "␍"))
        line.html = code.html(spans, line.changed)


def _mark_replacements(lines: list[Line]) -> None:
    """Set `changed` wherever some lines are replaced by as many, which can be paired in order."""
    runs = [list(run) for _, run in groupby(lines, lambda line: line.kind)]
    for before, after in pairwise(runs):
        is_replacement = before[0].kind == "removed" and after[0].kind == "added"
        if is_replacement and len(before) == len(after):
            for old_line, new_line in zip(before, after, strict=True):
                _mark_changed_columns(old_line, new_line)


def _mark_changed_columns(old_line: Line, new_line: Line) -> None:
    """Set `changed` to what lies between the words that two lines share at each end."""
    old_words = _WORD_OR_CHARACTER.findall(old_line.text)
    new_words = _WORD_OR_CHARACTER.findall(new_line.text)
    shared_start = _common_prefix(old_words, new_words)
    # The shared end is sought only in the rest, so that the two cannot overlap.
    old_rest = old_words[len(shared_start) :]
    new_rest = new_words[len(shared_start) :]
    shared_end = _common_prefix(old_rest[::-1], new_rest[::-1])

    # Lines that share only white space are wholly different, and no part of them stands out.
    if not "".join(shared_start + shared_end).strip():
        return
    start_length = len("".join(shared_start))
    end_length = len("".join(shared_end))
    for line in (old_line, new_line):
        line.changed = range(start_length, len(line.text) - end_length)


def _common_prefix(old_words: list[str], new_words: list[str]) -> list[str]:
    common = []
    for old_word, new_word in zip(old_words, new_words, strict=False):
        if old_word != new_word:
            break
        common.append(old_word)
    return common
