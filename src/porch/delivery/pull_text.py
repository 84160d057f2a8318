"""Edits the text of a pull request's description, which porch shares with agents and people."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from porch import markdown, markdown_parsers

_BEGIN = "<!-- porch:begin -->"
_END = r"<!-- porch:end ([0-9a-f]*) -->"
_FINGERPRINT_LENGTH = 6
_SHORTEST_PART = 200
# porch's own headings take the levels above this one.
_TOP_AGENT_HEADING = "####"

_CLOSING_KEYWORD = (
    r"(?i)\b(clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?)(:?\s+)"
    r"(?=[\w./-]*#\d|https?://\S+/issues/)"
)
_CODE_SPAN = r"((?<![`\\])`[^`\n]+`(?!`))"
_TICKED_BOX = r"^(\s*[-*] )\[[xX]\]"

Shorten = Callable[[str], str]


class _Description(NamedTuple):
    """An existing description, split around porch's block."""

    before: str
    block_lines: list[str]
    fingerprints: set[str]
    """Those of the lines that porch wrote in the block."""
    after: str


def inline(text: str) -> str:
    """Return an agent's words on one line, made harmless.

    They cannot hide what follows, load an image, mention a person or close an issue.
    """
    pieces = []
    # The pattern is one group, so every second piece is a code span.
    for index, piece in enumerate(re.split(_CODE_SPAN, " ".join(text.split()))):
        if index % 2:
            pieces.append(_without_comment_openers(piece))
        else:
            pieces.append(_defused(piece))
    return "".join(pieces)


def prose(text: str) -> str:
    """Return an agent's Markdown, as harmless as `inline`, with its headings below porch's."""
    fenced_lines = _fenced_lines(text)
    lines = []
    for number, line in enumerate(text.split("\n")):
        if number not in fenced_lines:
            indent = line.removesuffix(line.lstrip())
            line = indent + inline(line)
        # Even in a fence, porch's markers would be taken for the ends of its block.
        lines.append(line.replace("<!-- porch", "<! -- porch"))
    demoted = _with_headings_demoted("\n".join(lines))
    return _with_fence_closed(demoted.strip("\n"))


def code(text: str) -> str:
    """Return the text as a code span on one line."""
    text = _without_comment_openers(" ".join(text.split()))
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (markdown.longest_backtick_run(text) + 1)
    return f"{ticks} {text} {ticks}"


def folded(summary: str, lines: list[str], visible: int = 15) -> str:
    """Join the lines, and fold them away under the summary if there are more than `visible`."""
    text = "\n".join(lines)
    if len(lines) <= visible:
        return text
    return f"<details>\n<summary>{summary}</summary>\n\n{text}\n\n</details>"


def without_empty_sections(text: str) -> str:
    """Return the text without those of porch's headings that have nothing under them."""
    empty_headings = set()
    for section in markdown.sections(text):
        if not section.body and section.level < len(_TOP_AGENT_HEADING):
            empty_headings.add(section.start)
    lines = [line for number, line in enumerate(text.split("\n")) if number not in empty_headings]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def fitted(render: Callable[[Shorten], str], existing: str, limit: int) -> str:
    """Return porch's text, shortened until it fits into the `existing` description.

    `render` makes the text, and passes each part of it through the function that it is given.
    """
    part_limit = limit
    while True:
        text = render(partial(_shortened, limit=part_limit))
        if len(merged_into(existing, text)) <= limit or part_limit <= _SHORTEST_PART:
            return text
        part_limit = part_limit * 3 // 4


def merged_into(existing: str, ours: str) -> str:
    """Return the description with `ours` as porch's block.

    What a person wrote stays: boxes stay ticked, and lines added inside the block move below it.
    """
    old = _split(existing.replace("\r\n", "\n"))
    added_lines = []
    ticked_lines = {}
    for line in old.block_lines:
        fingerprint = _fingerprint(line)
        if line.strip() and fingerprint not in old.fingerprints:
            added_lines.append(line)
        if re.match(_TICKED_BOX, line):
            ticked_lines[fingerprint] = line

    lines = []
    fingerprints = []
    for line in ours.split("\n"):
        fingerprint = _fingerprint(line)
        fingerprints.append(fingerprint)
        lines.append(ticked_lines.get(fingerprint, line))
    distinct_fingerprints = "".join(dict.fromkeys(fingerprints))
    block = "\n".join([_BEGIN, *lines, "", f"<!-- porch:end {distinct_fingerprints} -->"])

    parts = [old.before.strip(), block, "\n".join(added_lines), old.after.strip()]
    return "\n\n".join(part for part in parts if part)


def _split(description: str) -> _Description:
    before, _, rest = description.partition(f"{_BEGIN}\n")
    end = re.search(_END, rest)
    if not end:
        return _Description(description, [], set(), "")
    block_lines = rest[: end.start()].split("\n")
    fingerprints = set(re.findall("." * _FINGERPRINT_LENGTH, end[1]))
    return _Description(before, block_lines, fingerprints, rest[end.end() :])


def _fingerprint(line: str) -> str:
    """Return a short digest of a line, which ticking its box does not change."""
    unticked = re.sub(_TICKED_BOX, r"\1[ ]", line).strip()
    digest = hashlib.sha256(unticked.encode(errors="replace")).hexdigest()
    return digest[:_FINGERPRINT_LENGTH]


def _fenced_lines(text: str) -> set[int]:
    lines: set[int] = set()
    for token in markdown_parsers.as_rendered(text):
        if token.type == "fence" and token.map:
            lines.update(range(*token.map))
    return lines


def _with_headings_demoted(text: str) -> str:
    lines = text.split("\n")
    for token in markdown_parsers.as_rendered(text):
        if token.type != "heading_open" or not token.map:
            continue
        last = token.map[1] - 1
        if token.markup in ("=", "-"):
            # An underline has no lower level, so a blank line turns it into a rule.
            margin = lines[last].partition(token.markup)[0]
            lines[last] = f"{margin.rstrip()}\n{margin}---"
        elif len(token.markup) < len(_TOP_AGENT_HEADING):
            lines[last] = lines[last].replace(token.markup, _TOP_AGENT_HEADING, 1)
    return "\n".join(lines)


def _with_fence_closed(text: str) -> str:
    """Close a code fence that would otherwise swallow whatever is put after the text."""
    last = markdown_parsers.as_rendered(f"{text}\n\nwhat follows")[-1]
    if last.type == "fence":
        return f"{text}\n{last.markup}"
    return text


def _without_comment_openers(text: str) -> str:
    return text.replace("<!--", "<! --")


def _defused(text: str) -> str:
    without_html = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", text)
    without_images = without_html.replace("![", "!&#91;")
    # A space of no width keeps `@name` readable, and notifies nobody.
    without_mentions = re.sub(r"(?<![\w/])@(?=\w)", "@&#8203;", without_images)
    return re.sub(_CLOSING_KEYWORD, r"\1\2issue ", without_mentions)


def _shortened(part: str, limit: int) -> str:
    """Cut a part to about `limit` characters, at the end of a line where there is one."""
    if len(part) <= limit:
        return part
    kept = part[:limit].rpartition("\n")[0]
    if not kept:
        kept = part[:limit]
    lost_lines = part.count("\n", len(kept))
    note = f"_{lost_lines} more lines do not fit here. The branch has all of it._"
    paragraphs = [_with_fence_closed(kept), note]
    if part.startswith("<details>"):
        paragraphs.append("</details>")
    return "\n\n".join(paragraphs)
