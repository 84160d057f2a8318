"""git's patch, as files, hunks and numbered lines."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile
from typing import Literal

from markupsafe import Markup
from pygments.lexer import Lexer

from porch.web import code

MAX_HIGHLIGHTED_LINES = 20_000
"""Past this the patch is still shown whole, without colours."""

Kind = Literal["added", "removed", "same", "note"]
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed", "\\": "note"}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_MODES = {"100644": "", "100755": "executable", "120000": "symbolic link", "160000": "submodule"}


@dataclass
class Line:
    kind: Kind
    old: int | None
    new: int | None
    text: str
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

    def count(self, kind: Kind) -> int:
        return sum(line.kind == kind for hunk in self.hunks for line in hunk.lines)

    def shows(self, number: int | None) -> bool:
        return any(line.new == number for hunk in self.hunks for line in hunk.lines if line.new)


def parse(patch: str) -> list[File]:
    colour = patch.count("\n") <= MAX_HIGHLIGHTED_LINES
    return [_file(part, colour) for part in re.split(r"(?m)^diff --git ", patch)[1:]]


def _file(part: str, colour: bool) -> File:
    head, *hunks = re.split(r"\n(?=@@ )", part.removesuffix("\n"))
    names, *facts = head.split("\n")
    # Without a rename the two names are the same, which settles where a name with spaces ends.
    renamed = next(
        (it.removeprefix("rename to ") for it in facts if it.startswith("rename to ")), None
    )
    path = renamed or names[len(names) // 2 + 1 :].replace("b/", "", 1)
    lexer = code.lexer_for_file(path.rpartition("/")[2]) if colour else None
    return File(path, list(filter(None, map(_note, facts))), [_hunk(it, lexer) for it in hunks])


def _note(fact: str) -> str:
    mode = fact.rpartition(" ")[2]
    kind = _MODES.get(mode, mode)
    if fact.startswith(("new file", "deleted file")):
        return f"{fact.split()[0]} {kind or 'file'}"
    if fact.startswith("new mode"):
        return f"now {kind or 'not executable'}"
    if fact.startswith("index"):
        return kind if ".." not in mode and mode != "100755" else ""
    if fact.startswith("Binary files"):
        return "binary, not shown"
    if fact.startswith("rename from "):
        return f"moved from {fact.removeprefix('rename from ')}"
    return "" if fact.startswith(("--- ", "+++ ", "rename to", "similarity", "old mode")) else fact


def _hunk(text: str, lexer: Lexer | None) -> Hunk:
    header, *rows = text.split("\n")
    start = _HUNK.match(header)
    assert start
    old, new, lines = int(start[1]), int(start[2]), []
    for row in rows:
        kind = _KINDS.get(row[:1], "same")
        before, after = kind in ("same", "removed"), kind in ("same", "added")
        lines.append(Line(kind, old if before else None, new if after else None, row[1:]))
        old, new = old + before, new + after
    _colour(lines, lexer)
    return Hunk(header, lines)


def _colour(lines: list[Line], lexer: Lexer | None) -> None:
    """Each version is lexed by itself, since the two interleaved are not a program."""
    stressed = _differing_parts(lines)
    for version, kinds in (
        (("same", "removed"), ("removed",)),
        (("same", "added"), ("same", "added")),
    ):
        side = [line for line in lines if line.kind in version]
        texts = [line.text.removesuffix("\r") for line in side]
        for line, pieces in zip(side, code.highlight(texts, lexer), strict=True):
            if line.kind in kinds:
                ending = [("comment", "␍")] if line.text.endswith("\r") else []
                line.html = code.html(pieces + ending, stressed.get(id(line), range(0)))


def _differing_parts(lines: list[Line]) -> dict[int, range]:
    """Where some lines are replaced by as many, what is left of each pair between its common ends."""
    runs = [list(run) for _, run in groupby(lines, lambda line: line.kind)]
    found: dict[int, range] = {}
    for before, after in pairwise(runs):
        if (before[0].kind, after[0].kind) != ("removed", "added") or len(before) != len(after):
            continue
        for pair in zip(before, after, strict=True):
            old, new = (re.findall(r"\w+|.", line.text) for line in pair)
            lead = _common_start(old, new)
            tail = _common_start(old[len(lead) :][::-1], new[len(lead) :][::-1])
            start, end = len("".join(lead)), len("".join(tail))
            if "".join([*lead, *tail]).strip():
                found |= {id(line): range(start, len(line.text) - end) for line in pair}
    return found


def _common_start(old: list[str], new: list[str]) -> list[str]:
    return [
        word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    ]
