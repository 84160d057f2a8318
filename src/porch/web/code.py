"""Lines of code, highlighted."""

from functools import lru_cache

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from porch.web.text import marked

MAX_LINE = 1000
"""Longer lines are generated or minified, and make some lexers crawl."""

Pieces = list[tuple[str, str]]
"""One line, as runs of text with their classes."""

_CLASSES = {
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


@lru_cache(maxsize=1024)
def lexer_for_file(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None


@lru_cache(maxsize=64)
def lexer_for_language(name: str) -> Lexer | None:
    try:
        return get_lexer_by_name(name)
    except ClassNotFound:
        return None


def highlight(lines: list[str], lexer: Lexer | None) -> list[Pieces]:
    plain = [[("", line)] for line in lines]
    if not lexer or any(len(line) > MAX_LINE for line in lines):
        return plain
    found: list[Pieces] = [[]]
    for _, token, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        first, *others = text.split("\n")
        found[-1].append((_class(token), first))
        found += [[(_class(token), other)] for other in others]
    # Some lexers drop or rewrite text, and the reader must get the lines as they are.
    return found[:-1] if ["".join(text for _, text in it) for it in found[:-1]] == lines else plain


def html(pieces: Pieces, stressed: range = range(0)) -> Markup:
    """`stressed` is the part of the line that differs from its other version."""
    parts, at = [], 0
    for name, text in pieces:
        start, stop = (max(edge - at, 0) for edge in (stressed.start, stressed.stop))
        for classes, run in (
            (name, text[:start]),
            (f"{name} differs", text[start:stop]),
            (name, text[stop:]),
        ):
            if run:
                parts.append(
                    f'<span class="{classes.strip()}">{marked(run)}</span>'
                    if classes
                    else marked(run)
                )
        at += len(text)
    return Markup("".join(parts))


@lru_cache(maxsize=256)
def _class(token: _TokenType) -> str:
    return _CLASSES.get(token) or (_class(token.parent) if token.parent else "")
