"""A pull request's description as text: whose lines are whose, and how it is made to fit."""

import hashlib
import re
from collections.abc import Callable
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.token import Token

from porch import markdown

_BEGIN = "<!-- porch:begin -->"
_BLOCK = re.compile(rf"{_BEGIN}\n(.*?)\n*<!-- porch:end ([0-9a-f]*) -->", re.DOTALL)
_CLOSES = re.compile(
    r"(?i)\b(clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(:?\s+)(?=[\w./-]*#\d|https?://\S+/issues/)"
)
_CODE = re.compile(r"((?<![`\\])`[^`\n]+`(?!`))")
_TICKED = re.compile(r"^(\s*[-*] )\[[xX]\]")


def inline(text: str) -> str:
    """An agent's words on one line, unable to hide what follows, load an image, ping or close anything."""
    pieces = _CODE.split(" ".join(text.split()))
    return "".join(
        it.replace("<!--", "<! --") if index % 2 else _defused(it)
        for index, it in enumerate(pieces)
    )


def prose(text: str) -> str:
    """An agent's Markdown, made as harmless. Its headings go below porch's own."""
    fenced, lines = _fenced_lines(text), text.split("\n")
    for index, line in enumerate(lines):
        if index not in fenced:
            indent = line[: len(line) - len(line.lstrip())]
            line = indent + re.sub(r"^#{1,3}(?=\s|$)", "####", inline(line))
            line = re.sub(r"^( {0,3})(=+|-+)$", r"\n\1---", line)
        lines[index] = line.replace("<!-- porch", "<! -- porch")
    return _closed("\n".join(lines).strip("\n"))


def code(text: str) -> str:
    text = " ".join(text.split()).replace("<!--", "<! --")
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def folded(summary: str, lines: list[str], visible: int = 15) -> str:
    text = "\n".join(lines)
    return (
        text
        if len(lines) <= visible
        else f"<details>\n<summary>{summary}</summary>\n\n{text}\n\n</details>"
    )


def without_empty_sections(text: str) -> str:
    lines = text.split("\n")
    empty = {it.start for it in markdown.sections(text) if not it.body and it.level <= 3}
    return re.sub(
        r"\n{3,}", "\n\n", "\n".join(it for index, it in enumerate(lines) if index not in empty)
    ).strip()


def fitted(render: Callable[[Callable[[str], str]], str], existing: str, limit: int) -> str:
    """porch's text, short enough to go into `existing`. `render` passes each part through what it is given."""
    most = limit
    while (
        len(merged_into(existing, text := render(partial(_shortened, most=most)))) > limit
        and most > 200
    ):
        most = most * 3 // 4
    return text


def merged_into(existing: str, ours: str) -> str:
    """Replace porch's block. Lines that a person wrote stay: those inside the block move below it."""
    existing = existing.replace("\r\n", "\n")
    found = _BLOCK.search(existing)
    added: list[str] = []
    lines = ours.split("\n")
    fingerprints = "".join(dict.fromkeys(map(_fingerprint, lines)))
    if found:
        known = set(re.findall("......", found[2]))
        old = found[1].split("\n")
        added = [line for line in old if line.strip() and _fingerprint(line) not in known]
        ticked = {_fingerprint(line): line for line in old if _TICKED.match(line)}
        lines = [ticked.get(_fingerprint(line), line) for line in lines]
    block = "\n".join([_BEGIN, *lines, "", f"<!-- porch:end {fingerprints} -->"])
    before, after = (
        (existing[: found.start()], existing[found.end() :]) if found else (existing, "")
    )
    return "\n\n".join(it for it in (before.strip(), block, "\n".join(added), after.strip()) if it)


def _blocks(text: str) -> list[Token]:
    return MarkdownIt("commonmark", {"html": False}).parse(text)


def _fenced_lines(text: str) -> set[int]:
    return {
        line
        for block in _blocks(text)
        if block.type == "fence" and block.map
        for line in range(*block.map)
    }


def _closed(text: str) -> str:
    """With a code fence that was left open closed."""
    last = _blocks(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _defused(text: str) -> str:
    text = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", text).replace("![", "!&#91;")
    return _CLOSES.sub("\\1\\2issue ", re.sub(r"(?<![\w/])@(?=\w)", "@&#8203;", text))


def _shortened(part: str, most: int) -> str:
    if len(part) <= most:
        return part
    kept = part[:most].rpartition("\n")[0] or part[:most]
    note = f"\n_{part[len(kept) :].count(chr(10))} more lines do not fit here. The branch has all of it._"
    return "\n".join(
        [_closed(kept), note, *(["\n</details>"] if part.startswith("<details>") else [])]
    )


def _fingerprint(line: str) -> str:
    return hashlib.sha256(_TICKED.sub(r"\1[ ]", line).strip().encode(errors="replace")).hexdigest()[
        :6
    ]
