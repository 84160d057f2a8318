"""Markdown, laid out so that it hides nothing, with the source lines of each part.

The next agent reads the source, so whatever the layout left out would be approved unseen. Raw HTML,
comments, entities and link definitions stay text; links show their targets; images are links.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from porch.visible import visible
from porch.web import code
from porch.web.text import marked

MAX_COLUMNS = 8

# The characters that the layout may swallow, since they are Markdown's own.
_SYNTAX = frozenset(" \t\n#*_`~<>|-+=:.()[]\\\"'")
_TASK_BOX = re.compile(r"\[([ xX])\] ")
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")


class _Parser(MarkdownIt):
    """Leaves each link's address as it was written, where markdown-it would re-encode it."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable(["reference", "entity", "image"])


class _Margin:
    """What the page adds to a document: buttons for comments, and remarks on its lines."""

    def __init__(self, commentable: bool, remarks: Iterable[tuple[int | None, Markup]]) -> None:
        self._commentable = commentable
        self._remarks = [(line or 0, html) for line, html in remarks]

    def button(self, first_line: int, last_line: int) -> str:
        return _comment_button(first_line, last_line) if self._commentable else ""

    def remarks_up_to(self, last_line: float) -> str:
        """Return those that have not been returned before."""
        due = [html for line, html in self._remarks if line <= last_line]
        self._remarks = [remark for remark in self._remarks if remark[0] > last_line]
        return "".join(due)


def render(
    source: str, *, commentable: bool = True, remarks: Iterable[tuple[int | None, Markup]] = ()
) -> Markup:
    """Render Markdown as HTML. If `commentable`, each part has a button to comment on its lines.

    Each of `remarks` follows the part that has its line. One without a line comes first.
    """
    margin = _Margin(commentable, remarks)
    lines = source.removesuffix("\n").split("\n")
    tokens = _PARSER.parse(source)

    # Where each top-level block starts, in the tokens and in the lines. A block runs to the next,
    # so that every line of the source belongs to one.
    boundaries = [(0, 0)]
    for index, token in enumerate(tokens):
        if token.level == 0 and token.map:
            boundaries.append((index, token.map[0]))
    boundaries.append((len(tokens), len(lines)))

    parts = [margin.remarks_up_to(0)]
    for (first_token, first_line), (end_token, end_line) in pairwise(boundaries):
        block_tokens = tokens[first_token:end_token]
        block_lines = lines[first_line:end_line]
        if _would_hide(block_tokens, block_lines):
            parts += _listing(block_lines, first_line, "", margin)
        else:
            parts += _render_block(block_tokens, margin)
        parts.append(margin.remarks_up_to(end_line))
    parts.append(margin.remarks_up_to(math.inf))
    return Markup("".join(parts))


def _would_hide(tokens: list[Token], source_lines: list[str]) -> bool:
    """Return whether laying out a block would keep any of its source from the reader."""
    # A wide table runs off the page.
    columns = sum(token.type == "th_open" for token in tokens)
    if columns > MAX_COLUMNS:
        return True
    # The parser drops a table's extra cells, and very deep nesting.
    written = Counter("".join(source_lines))
    shown = Counter("".join(_shown_text(tokens)))
    dropped = written - shown
    return not _SYNTAX.issuperset(dropped)


def _shown_text(tokens: list[Token]) -> Iterator[str]:
    """Yield the text that these tokens put on the page."""
    for token in tokens:
        if token.type == "inline":
            yield from _shown_text(token.children or [])
        elif token.type == "link_open":
            # An autolink's address is also its text, and must not count twice.
            if not _is_autolink(token):
                for value in token.attrs.values():
                    yield str(value)
        elif not _is_closing(token):
            yield token.content + token.info


def _render_block(tokens: list[Token], margin: _Margin) -> Iterator[str]:
    # A button waits for the next text, since in a table's row it can stand only inside a cell.
    waiting_button = ""
    last_line = 0
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "inline":
            last_line = end
            yield waiting_button
            if index > 1 and tokens[index - 2].type == "list_item_open":
                yield _take_task_box(token)
            yield from _render_inline(token.children or [])
            waiting_button = ""
        elif token.type in ("fence", "code_block"):
            # A fence's own first line is not part of its content.
            if token.type == "fence":
                start += 1
            lines = token.content.removesuffix("\n").split("\n")
            yield from _listing(lines, start, token.info.strip(), margin)
        elif token.type in ("paragraph_open", "heading_open", "tr_open"):
            waiting_button = margin.button(start + 1, end)
            css_class = token.tag
            # markdown-it hides the paragraphs of a list that has no blank lines.
            if token.hidden:
                css_class = "tight"
            yield f'<{_element(token)} class="line {css_class}">'
        elif token.type == "list_item_open" and token.info:
            # The number as it was written, where a browser would count for itself.
            yield f'<li value="{escape(token.info)}">'
        elif token.type == "paragraph_close":
            yield _bare_tag(token) + margin.remarks_up_to(last_line)
        else:
            yield _bare_tag(token)


def _take_task_box(inline: Token) -> str:
    """If a list's item begins with `[ ]` or `[x]`, take that from its text and draw it."""
    box = _TASK_BOX.match(inline.content)
    if box is None or not inline.children or not inline.children[0].content.startswith(box[0]):
        return ""
    first = inline.children[0]
    first.content = first.content.removeprefix(box[0])
    if box[1] == " ":
        return '<span class="task" role="img" aria-label="To do"></span>'
    return '<span class="task ticked" role="img" aria-label="Done"></span>'


def _render_inline(tokens: list[Token]) -> Iterator[str]:
    open_links = []
    for token in tokens:
        if token.type == "link_open":
            open_links.append(token)
        elif token.type == "link_close":
            yield _link_target(open_links.pop())
        elif token.type == "text":
            # An autolink's text is its address, which is shown when the link closes.
            if open_links and _is_autolink(open_links[-1]):
                continue
            yield marked(token.content)
        elif token.type == "code_inline":
            yield f"<code>{marked(token.content)}</code>"
        elif token.type == "softbreak":
            yield "\n"
        else:
            yield _bare_tag(token)


def web_link(address: str) -> Markup:
    """Render an address as a link if it is the web's, and else as text."""
    if not _WEB_ADDRESS.fullmatch(address):
        return marked(address)
    href = escape(visible(address))
    # The page's own address holds its secret, which no referrer may carry away.
    return Markup(f'<a href="{href}" target="_blank" rel="noreferrer">{marked(address)}</a>')


def _link_target(link: Token) -> str:
    """Render a link's address. Only that can be clicked, so a link leads where it reads."""
    shown: str = web_link(str(link.attrs["href"]))
    if _is_autolink(link):
        return shown

    title = str(link.attrs.get("title", ""))
    if title:
        shown = f"{shown} {marked(title)}"
    return f' <span class="target">({shown})</span>'


def _listing(lines: list[str], lines_before: int, info: str, margin: _Margin) -> Iterator[str]:
    """Render lines as they were written. `info` is what follows a code fence's opening."""
    yield '<div class="listing">'
    lexer = None
    if info:
        yield f'<div class="language">{marked(info)}</div>'
        lexer = code.lexer_for_language(info.split()[0])

    for number, spans in enumerate(code.highlight(lines, lexer), start=lines_before + 1):
        yield f'<div class="line">{margin.button(number, number)}{code.html(spans)}\n</div>'
        yield margin.remarks_up_to(number)
    yield "</div>"


def _comment_button(first_line: int, last_line: int) -> str:
    numbers = str(first_line)
    noun = "line"
    if last_line > first_line:
        numbers = f"{first_line}-{last_line}"
        noun = "lines"
    return (
        f'<button type="button" class="number" tabindex="-1" data-new="{first_line}" '
        f'data-lines="{numbers}" aria-label="Comment on {noun} {numbers}"></button>'
    )


def _bare_tag(token: Token) -> str:
    if _is_closing(token):
        return f"</{_element(token)}>"
    return f"<{_element(token)}>"


def _element(token: Token) -> str:
    """Return the name of the HTML element that stands for a token."""
    if token.tag == "p":
        return "div"
    # A document's headings go below the page's own.
    if token.type.startswith("heading"):
        level = int(token.tag.removeprefix("h"))
        return f"h{min(level + 2, 6)}"
    return token.tag


def _is_closing(token: Token) -> bool:
    return token.nesting < 0


def _is_autolink(link: Token) -> bool:
    """Return whether a link is only an address in angle brackets."""
    return link.info == "auto"
