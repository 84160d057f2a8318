"""Works out which lines of a Python file hold code, and to which statement each belongs."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_TOKENS_WITHOUT_CODE = (
    tokenize.COMMENT,
    tokenize.NL,
    tokenize.NEWLINE,
    tokenize.INDENT,
    tokenize.DEDENT,
    tokenize.ENDMARKER,
    tokenize.ENCODING,
)
# Some versions of Python compile these to nothing, so that they would never be seen to run.
_WITHOUT_EFFECT = (ast.Global, ast.Nonlocal, ast.Pass, ast.Try, ast.TryStar)

_Node = ast.stmt | ast.ExceptHandler | ast.match_case


class _Span(NamedTuple):
    first: int
    last: int


def statement_by_line(source: bytes) -> dict[int, int] | None:
    """Map each line with code to the first line of its statement. None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        with_tokens = _lines_with_tokens(source)
        spans = list(_spans_below(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return None
    statements: dict[int, int] = {}
    for span in spans:
        # Statements that share a line cannot be told apart, so they count as one.
        first = statements.get(span.first, span.first)
        for line in range(span.first, span.last + 1):
            if line in with_tokens:
                statements[line] = first
    return statements


def _lines_with_tokens(source: bytes) -> set[int]:
    lines: set[int] = set()
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type not in _TOKENS_WITHOUT_CODE:
            lines.update(range(token.start[0], token.end[0] + 1))
    return lines


def _spans_below(parent: ast.AST) -> Iterator[_Span]:
    """Yield the lines of each statement, or of its header if it has a body."""
    for node in _blocks_and_statements(parent):
        if _has_code(node):
            yield _span(node)
        yield from _spans_below(node)


def _blocks_and_statements(parent: ast.AST) -> list[_Node]:
    if isinstance(parent, ast.If) and _is_never_true(parent.test):
        return list(parent.orelse)
    return [node for node in ast.iter_child_nodes(parent) if isinstance(node, _Node)]


def _is_never_true(test: ast.expr) -> bool:
    if isinstance(test, ast.Constant):
        return not test.value
    if isinstance(test, ast.Attribute):
        return test.attr == "TYPE_CHECKING"
    return isinstance(test, ast.Name) and test.id == "TYPE_CHECKING"


def _has_code(node: _Node) -> bool:
    if isinstance(node, ast.Expr):
        # A docstring, or `...`.
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    if isinstance(node, ast.If | ast.While):
        return not isinstance(node.test, ast.Constant)
    return not isinstance(node, _WITHOUT_EFFECT)


def _span(node: _Node) -> _Span:
    if isinstance(node, ast.Match):
        return _Span(node.lineno, _first_line(node.cases[0]) - 1)
    first = _first_line(node)
    body = getattr(node, "body", None)
    if body:
        return _Span(first, max(first, _first_line(body[0]) - 1))
    return _Span(first, getattr(node, "end_lineno", first))


def _first_line(node: _Node) -> int:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno
    decorators = getattr(node, "decorator_list", None)
    if decorators:
        return int(decorators[0].lineno)
    return node.lineno
