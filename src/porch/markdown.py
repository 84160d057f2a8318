"""Finds the headings, fences, quotes and list items of Markdown, as people and agents type it.

Lines are numbered from 0, as `text.split("\\n")` gives them.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from porch import markdown_parsers


class Section(NamedTuple):
    level: int
    title: str
    body: str
    """The text down to the next heading of this level or above."""
    start: int
    """The line of the heading."""
    end: int
    """The first line after the section."""


class Line(NamedTuple):
    """A line that the writer says themselves: it is not blank, fenced or quoted."""

    source: str
    words: str
    """The line without its indentation, its list markers and a heading's hashes."""


class _Heading(NamedTuple):
    line: int
    level: int
    title: str
    is_underlined: bool = False


class _Fence(NamedTuple):
    language: str
    lines: range
    code_lines: range
    """The lines between the opening and the closing one."""


class _Outline:
    """Where the blocks of one text are. What is inside a quote is not looked at."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.headings: list[_Heading] = []
        self.fences: list[_Fence] = []
        self.quoted_lines: set[int] = set()
        self.item_lines: set[int] = set()
        self.words: dict[int, str] = {}
        # Importing markdown-it is slow, and many commands meet only empty texts.
        if text.strip():
            self._read(text)

    def _read(self, text: str) -> None:
        tokens = markdown_parsers.as_typed(text)
        for index, token in enumerate(tokens):
            if not token.map or token.map[0] in self.quoted_lines:
                continue
            start, end = token.map
            if token.type == "blockquote_open":
                self.quoted_lines.update(range(start, end))
            elif token.type == "list_item_open":
                self.item_lines.add(start)
            elif token.type == "line":
                self.words[start] = token.content.strip()
                if token.level == 0:
                    self._add_if_underlined(start)
            elif token.type == "heading_open":
                self._add_heading(start, int(token.tag[1]), tokens[index + 1].content)
            elif token.type == "fence":
                code_end = end - 1 if markdown_parsers.is_closed(token) else end
                language = token.info.strip().lower()
                self.fences.append(_Fence(language, range(start, end), range(start + 1, code_end)))

    def _add_heading(self, line: int, level: int, title: str) -> None:
        self.words[line] = title
        # Hashes further in are a comment in indented code, or belong to a list item.
        at_margin = self.lines[line][:4].lstrip(" ").startswith("#")
        if at_margin and title:
            self.headings.append(_Heading(line, level, title))

    def _add_if_underlined(self, line: int) -> None:
        """Take a line that stands alone, above `===` or `---`, for a heading."""
        title = self.words[line]
        stands_alone = line == 0 or not self.lines[line - 1].strip()
        # People also end a sentence, and then a section, with a rule right below it.
        if not stands_alone or title.endswith(".") or line + 1 == len(self.lines):
            return
        underline = self.lines[line + 1].strip()
        if len(underline) >= 3 and set(underline) in ({"="}, {"-"}):
            level = 1 if underline[0] == "=" else 2
            self.headings.append(_Heading(line, level, title, is_underlined=True))


@lru_cache(maxsize=8)
def _outline(text: str) -> _Outline:
    """Parse a text once, though callers ask several questions about it."""
    return _Outline(text)


def prose(text: str) -> list[str]:
    """Return the lines that are neither fenced nor quoted, blank ones included."""
    outline = _outline(text)
    left_out = outline.quoted_lines | fenced_lines(text)
    return [line for number, line in enumerate(outline.lines) if number not in left_out]


def own_lines(text: str) -> list[Line]:
    """Return the lines of prose that hold words, with those words."""
    outline = _outline(text)
    return [Line(outline.lines[number], words) for number, words in outline.words.items()]


def list_items(text: str) -> list[int]:
    """Return the first line of each list item whose marker is not indented."""
    outline = _outline(text)
    return [number for number in sorted(outline.item_lines) if outline.lines[number][0].strip()]


def fenced(text: str, language: str) -> Iterator[str]:
    """Yield the code of each fence in this language. A fence left open runs to the end."""
    outline = _outline(text)
    for fence in outline.fences:
        if fence.language == language and fence.code_lines:
            yield "\n".join(outline.lines[number] for number in fence.code_lines)


def fenced_lines(text: str) -> set[int]:
    """Return the lines of all fences, with those that open and close them."""
    lines: set[int] = set()
    for fence in _outline(text).fences:
        lines.update(fence.lines)
    return lines


def scan(text: str) -> list[tuple[str, str | None]]:
    """Pair each line with "fence" if it opens or closes one, its language if it is in one."""
    outline = _outline(text)
    kinds: dict[int, str] = {}
    for fence in outline.fences:
        kinds.update(dict.fromkeys(fence.lines, "fence"))
        kinds.update(dict.fromkeys(fence.code_lines, fence.language))
    return [(line, kinds.get(number)) for number, line in enumerate(outline.lines)]


def sections(text: str, *, underlined: bool = False) -> list[Section]:
    """Return a section for each heading, in order. A section holds its subsections.

    `underlined` headings take two lines, so they are not for callers that edit a heading's line.
    """
    outline = _outline(text)
    found = []
    # Going up the text, this holds the line at which a section of each level would end.
    end_by_level = dict.fromkeys(range(1, 7), len(outline.lines))
    for heading in reversed(outline.headings):
        if heading.is_underlined and not underlined:
            continue
        first = heading.line + (2 if heading.is_underlined else 1)
        end = end_by_level[heading.level]
        body = "\n".join(outline.lines[first:end]).strip()
        found.append(Section(heading.level, heading.title, body, heading.line, end))
        for level in range(heading.level, 7):
            end_by_level[level] = heading.line
    found.reverse()
    return found


def section(text: str, title: str) -> Section | None:
    """Return the section with this title, which a remark may follow: `Risks (none)`."""
    wanted = plain(title)

    def rank(candidate: Section) -> tuple[bool, bool]:
        is_document_title = candidate.level == 1
        has_remark = plain(candidate.title) != wanted
        return is_document_title, has_remark

    candidates = []
    for candidate in sections(text, underlined=True):
        if f"{plain(candidate.title)} ".startswith(f"{wanted} "):
            candidates.append(candidate)
    return min(candidates, key=rank, default=None)


def front_matter(text: str) -> str | None:
    """Return what stands between the two `---` lines that open a document, if they do."""
    first, *rest = text.lstrip().split("\n")
    if first.rstrip() != "---":
        return None
    for number, line in enumerate(rest):
        if line.rstrip() == "---":
            return "\n".join(rest[:number])
    return None


def plain(title: str) -> str:
    """Return a heading's words without case, spacing, numbering, emphasis or punctuation."""
    folded = unicodedata.normalize("NFKC", title).casefold()
    words = re.findall(r"[^\W_]+", folded)
    if len(words) > 1 and words[0].isdigit():
        del words[0]
    return " ".join(words)


def longest_backtick_run(text: str) -> int:
    """Return the most backticks in a row. A fence or code span around the text needs more."""
    return max(map(len, re.findall("`+", text)), default=0)


def quoted(text: str) -> str:
    """Return someone else's text in a fence that nothing in it can close."""
    fence = "`" * max(3, longest_backtick_run(text) + 1)
    body = text.strip("\n")
    return f"{fence}text\n{body}\n{fence}"
