"""The little of Markdown that porch reads: fences, headings and sections, as people type them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?<=##)(?=[^#])|(?=[A-Z]))(\S.*)")


@dataclass(frozen=True)
class Section:
    level: int
    title: str
    body: str
    """Down to the next heading of this level or above."""
    start: int
    end: int


def scan(text: str) -> Iterator[tuple[str, str | None]]:
    """Each line, with the language of the code fence that it is in; None for prose."""
    fence, language = "", ""
    for line in text.split("\n"):
        found = _FENCE.match(line)
        if found and not fence:
            fence, language = found[1], found[2].strip().lower()
            yield line, "fence"
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
            yield line, "fence"
        else:
            yield line, language if fence else None


def prose(text: str) -> list[str]:
    """The lines that the writer says themselves: not fenced, and not quoted."""
    return [
        line
        for line, language in scan(text)
        if language is None and not line.lstrip().startswith(">")
    ]


def fenced(text: str, language: str) -> Iterator[str]:
    block: list[str] = []
    for line, kind in (*scan(text), ("", None)):
        if kind == language:
            block.append(line)
        elif block:
            yield "\n".join(block)
            block = []


def sections(text: str) -> list[Section]:
    lines = list(scan(text))
    heads = [
        (index, len(found[1]), found[2].rstrip(" \t#"))
        for index, (line, language) in enumerate(lines)
        if language is None and (found := _HEADING.match(line))
    ]
    found_sections = []
    ends = [len(lines)] * 7
    for start, level, title in reversed(heads):
        body = "\n".join(line for line, _ in lines[start + 1 : ends[level]]).strip()
        found_sections.append(Section(level, title, body, start, ends[level]))
        ends[level:] = [start] * (7 - level)
    return found_sections[::-1]


def plain(title: str) -> str:
    """A heading whatever its case, spacing, numbering, emphasis or punctuation."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).casefold())
    return " ".join(words[1:] if len(words) > 1 and words[0].isdigit() else words)


def section(text: str, title: str) -> Section | None:
    """A remark may follow the title, as in `Architecture Updates (none)`."""
    wanted = plain(title)
    found = [it for it in sections(text) if f"{plain(it.title)} ".startswith(f"{wanted} ")]
    return min(found, key=lambda it: (it.level == 1, plain(it.title) != wanted), default=None)


def quoted(text: str) -> str:
    """Someone else's text in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text.strip(chr(10))}\n{fence}"
