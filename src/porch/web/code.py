"""Lines of code, highlighted."""

from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from porch.web.text import marked

MAX_LINE = 1000
"""Longer lines are generated or minified, and make some lexers crawl."""


class Span(NamedTuple):
    """A run of text in one colour."""

    css_class: str
    """Empty for plain text."""
    text: str


_CSS_CLASSES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "constant",
    Token.Name.Builtin: "constant",
    Token.Name.Variable: "constant",
    Token.Name.Tag: "name",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
    Token.Generic.Heading: "name",
    Token.Generic.Subheading: "name",
}


# Pygments tries each of its lexers' patterns in turn, which is slow for a patch of many files.
@lru_cache(maxsize=1024)
def lexer_for_file(name: str) -> Lexer | None:
    """Return the lexer for a file's name, if Pygments has one."""
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None


@lru_cache(maxsize=64)
def lexer_for_language(name: str) -> Lexer | None:
    """Return the lexer for the language of a code fence, if Pygments has one."""
    try:
        return get_lexer_by_name(name)
    except ClassNotFound:
        return None


def highlight(lines: list[str], lexer: Lexer | None) -> list[list[Span]]:
    """Split each line into coloured spans. Lines that cannot be coloured come back plain."""
    plain = [[Span("", line)] for line in lines]
    if lexer is None:
        return plain
    if any(len(line) > MAX_LINE for line in lines):
        return plain

    coloured = _lex(lines, lexer)
    # Some lexers drop or rewrite text, and the reader must get the lines as they are.
    if [_text_of(spans) for spans in coloured] != lines:
        return plain
    return coloured


def html(spans: list[Span], changed: range = range(0)) -> Markup:
    """Render one line. `changed` is the columns in which it differs from its other version."""
    parts = []
    column = 0
    for css_class, text in spans:
        # The changed part can begin or end inside a span, which is then cut in up to three.
        start = max(changed.start - column, 0)
        stop = max(changed.stop - column, 0)
        parts.append(_span_html(css_class, text[:start]))
        parts.append(_span_html(f"{css_class} differs".strip(), text[start:stop]))
        parts.append(_span_html(css_class, text[stop:]))
        column += len(text)
    return Markup("".join(parts))


def _lex(lines: list[str], lexer: Lexer) -> list[list[Span]]:
    # The lines are lexed together, since a string or a comment can run over several.
    source = "\n".join(lines) + "\n"
    finished_lines = []
    current_line: list[Span] = []
    for _, token_type, text in lexer.get_tokens_unprocessed(source):
        css_class = _css_class(token_type)
        first, *others = text.split("\n")
        current_line.append(Span(css_class, first))
        for other in others:
            finished_lines.append(current_line)
            current_line = [Span(css_class, other)]
    return finished_lines


def _text_of(spans: list[Span]) -> str:
    return "".join(span.text for span in spans)


def _span_html(css_classes: str, text: str) -> str:
    if not text:
        return ""
    if not css_classes:
        return marked(text)
    return f'<span class="{css_classes}">{marked(text)}</span>'


@lru_cache(maxsize=256)
def _css_class(token_type: _TokenType) -> str:
    """Return the class of a token type, or else of the nearest more general type that has one."""
    if token_type in _CSS_CLASSES:
        return _CSS_CLASSES[token_type]
    if token_type.parent:
        return _css_class(token_type.parent)
    return ""
