"""Markdown, laid out so that it hides nothing, with the source lines of each part.

The next agent reads the source, so whatever the layout left out would be approved unseen. Raw HTML,
comments, entities and link definitions stay text; links show their targets; images are links.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from porch.visible import visible
from porch.web import code
from porch.web.text import marked

MAX_COLUMNS = 8

_SYNTAX = frozenset(" \t\n#*_`~<>|-+=:.()[]\\\"'")
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["reference", "entity", "image"])


def render(source: str, *, commentable: bool = True) -> Markup:
    lines, tokens = source.removesuffix("\n").split("\n"), _PARSER.parse(source)
    tops = [(index, it.map[0]) for index, it in enumerate(tokens) if it.level == 0 and it.map]
    parts: list[str] = []
    for (first, start), (last, end) in pairwise([(0, 0), *tops, (len(tokens), len(lines))]):
        block, text = tokens[first:last], lines[start:end]
        parts += (
            _code(text, start, "", commentable)
            if _would_hide(block, text)
            else _blocks(block, commentable)
        )
    return Markup("".join(parts))


def _would_hide(block: list[Token], source: list[str]) -> bool:
    """The parser drops a table's extra cells and very deep nesting, and a wide table runs off the page."""
    dropped = Counter("".join(source)) - Counter("".join(_said(block)))
    return (
        not set(dropped) <= _SYNTAX or sum(token.type == "th_open" for token in block) > MAX_COLUMNS
    )


def _said(tokens: list[Token]) -> Iterator[str]:
    """The text that these tokens put on the page."""
    for token in tokens:
        if token.type == "inline":
            yield from _said(token.children or [])
        elif token.type == "link_open":
            yield "" if token.info == "auto" else "".join(map(str, token.attrs.values()))
        elif token.nesting >= 0:
            yield token.content + token.info


def _blocks(tokens: list[Token], commentable: bool) -> Iterator[str]:
    button = ""
    for token in tokens:
        start, end = token.map or (0, 0)
        tag = "div" if token.tag == "p" else token.tag
        if token.type.startswith("heading"):
            tag = f"h{min(int(tag[1]) + 2, 6)}"  # Below the page's own headings.
        if token.type == "inline":
            yield button + "".join(_inline(token.children or []))
            button = ""
        elif token.type in ("fence", "code_block"):
            text = token.content.removesuffix("\n").split("\n")
            yield from _code(text, start + (token.type == "fence"), token.info.strip(), commentable)
        elif token.type in ("paragraph_open", "heading_open", "tr_open"):
            button = _button(start + 1, end) if commentable else ""
            yield f'<{tag} class="line {"tight" if token.hidden else token.tag}">'
        elif token.type == "list_item_open" and token.info:
            yield f'<li value="{escape(token.info)}">'
        else:
            yield f"</{tag}>" if token.nesting < 0 else f"<{tag}>"


def _inline(tokens: list[Token]) -> Iterator[str]:
    links = []
    for token in tokens:
        if token.type == "link_open":
            links.append(token)
        elif token.type == "link_close":
            yield _target(links.pop())
        elif token.type == "text":
            yield "" if links and links[-1].info == "auto" else marked(token.content)
        elif token.type == "code_inline":
            yield f"<code>{marked(token.content)}</code>"
        elif token.type == "softbreak":
            yield "\n"
        else:
            yield f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


def _target(link: Token) -> str:
    """Only the address itself can be clicked, so a link leads where it reads."""
    address, title = str(link.attrs["href"]), str(link.attrs.get("title", ""))
    shown: str = marked(address)
    if _WEB_ADDRESS.fullmatch(address):
        shown = f'<a href="{escape(visible(address))}" target="_blank" rel="noreferrer">{shown}</a>'
    if link.info == "auto":
        return shown
    return f' <span class="target">({shown}{title and " "}{marked(title)})</span>'


def _code(lines: list[str], start: int, info: str, commentable: bool) -> Iterator[str]:
    yield '<div class="listing">' + (f'<div class="language">{marked(info)}</div>' if info else "")
    lexer = code.lexer_for_language(info.split()[0]) if info else None
    for number, pieces in enumerate(code.highlight(lines, lexer), start + 1):
        yield f'<div class="line">{_button(number, number) if commentable else ""}{code.html(pieces)}\n</div>'
    yield "</div>"


def _button(first: int, last: int) -> str:
    span, noun = (f"{first}-{last}", "lines") if last > first else (str(first), "line")
    return (
        f'<button type="button" class="number" tabindex="-1" data-new="{first}" data-lines="{span}" '
        f'aria-label="Comment on {noun} {span}"></button>'
    )
