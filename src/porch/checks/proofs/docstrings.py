"""Python's docstrings: they may hold tests, and otherwise no test can notice them."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator

_Documented = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def with_doctests_of(code: str, tests: str) -> str:
    """Return one version of a module with the other's doctests, wherever both have the function."""
    if ">>>" not in code + tests:
        return code
    module = _parse(code)
    theirs = dict(_documented(_parse(tests)))
    has_changed = False
    for name, node in list(_documented(module)):
        wanted = _docstring(theirs.get(name, node))
        if _examples(wanted) != _examples(_docstring(node)):
            _set_docstring(node, wanted)
            has_changed = True
    if not has_changed:
        return code
    return ast.unparse(module) + "\n"


def have_same_code(old: bytes, new: bytes) -> bool:
    """Say whether two versions differ only in layout, comments and the prose of docstrings."""
    try:
        return _code_of(old) == _code_of(new)
    except (ValueError, RecursionError):
        return False


def _parse(source: str | bytes) -> ast.Module:
    """Raise ValueError if this Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None


def _code_of(source: bytes) -> str:
    module = _parse(source)
    for _, node in list(_documented(module)):
        _set_docstring(node, _examples(_docstring(node)))
    return ast.dump(module)


def _documented(node: ast.AST, name: str = "") -> Iterator[tuple[str, _Documented]]:
    """Yield all that can have a docstring, each under a name of its own."""
    if isinstance(node, _Documented):
        yield name, node
    # A property and its setter have one name.
    seen: Counter[str] = Counter()
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            own_name = getattr(child, "name", "")
            seen[own_name] += 1
            number = seen[own_name] if own_name else ""
            yield from _documented(child, f"{name}.{own_name}{number}")


def _docstring(node: _Documented) -> str:
    return ast.get_docstring(node, clean=False) or ""


def _examples(docstring: str) -> str:
    """Return a docstring from its first example on."""
    _, prompt, rest = docstring.partition(">>>")
    return prompt + rest


def _set_docstring(node: _Documented, text: str) -> None:
    if ast.get_docstring(node) is not None:
        del node.body[0]
    node.body.insert(0, ast.Expr(ast.Constant(text)))
