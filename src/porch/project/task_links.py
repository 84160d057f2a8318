"""Finds the links, addresses and paths in the text of a task. It looks at no file."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote

from porch import lazy

_ADDRESS = r"(?i)\b(?:https?|ftp)://[^\s<>\"'`)\]]+"
_HAS_SCHEME = r"(?i)[a-z][a-z0-9+.-]*:|//"
_FILE_SCHEME = r"(?i)^file://(localhost)?"
# Between these, a path may have spaces. The last is a link that Markdown refuses for them.
_QUOTED = (r"`([^`\n]+)`", r'"([^"\n]+)"', r"(?<!\w)'([^'\n]+)'", r"\]\(([^()\n]+)\)")
# A terminal puts a backslash before each space of a file that is dragged into it.
_WORD = r"(?:\\.|[^\s`\"'<>()\[\]{}|,;=*“”])+"
_LINE_NUMBERS = r"(:\d+){1,2}$"
_MAX_PATH_LENGTH = 1024


class Mention(NamedTuple):
    path: str
    is_link: bool
    """False for a word that only looks like a path."""


class TaskLinks(NamedTuple):
    addresses: list[str]
    mentions: list[Mention]
    """The links come first."""


def find(text: str) -> TaskLinks:
    addresses = []
    is_link_by_path = {}
    for target in _link_targets(text):
        target = re.sub(_FILE_SCHEME, "", target)
        path = unquote(re.split("[#?]", target)[0])
        if re.match(_ADDRESS, target):
            addresses.append(target)
        elif path and not re.match(_HAS_SCHEME, target):
            is_link_by_path[path] = True

    for address in re.findall(_ADDRESS, text):
        addresses.append(address.rstrip(".,;:!?*"))
    for path in _plain_paths(re.sub(_ADDRESS, " ", text)):
        is_link_by_path.setdefault(path, False)

    mentions = []
    for path, is_link in is_link_by_path.items():
        if len(path) <= _MAX_PATH_LENGTH and "\0" not in path:
            mentions.append(Mention(path, is_link))
    return TaskLinks(list(dict.fromkeys(addresses)), mentions)


def _link_targets(text: str) -> Iterator[str]:
    """Yield where each link and image leads, in Markdown and in HTML."""
    parser = lazy.markdown_it.MarkdownIt("commonmark")
    # Nothing is rendered, so a `file:` link is harmless, and a target can stay as it was typed.
    vars(parser).update(validateLink=bool, normalizeLink=str)
    for block in parser.parse(text):
        for token in (block, *(block.children or ())):
            if token.type == "link_open":
                yield str(token.attrs["href"])
            elif token.type == "image":
                yield str(token.attrs["src"])
            elif token.type in ("html_block", "html_inline"):
                yield from _HtmlTargets(token.content).found


class _HtmlTargets(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[str] = []
        # The parser raises at a `<![` that begins no section it knows, and none holds a link.
        self.feed(html.replace("<![", ""))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name in ("src", "href") and value:
                self.found.append(value)


def _plain_paths(text: str) -> Iterator[str]:
    for pattern in _QUOTED:
        yield from re.findall(pattern, text)
    # Only an ASCII space ends a word: macOS has another kind in the name of each screenshot.
    for word in re.findall(_WORD, text, re.ASCII):
        path = re.sub(r"\\(.)", r"\1", word).rstrip(".:!?")
        path = re.sub(_LINE_NUMBERS, "", path)
        if re.match(_FILE_SCHEME, path):
            path = unquote(re.sub(_FILE_SCHEME, "", path))
        if "/" in path or "." in path:
            yield path
