"""Makes the mutants of a Python file: copies that each differ from it by one small mistake."""

import ast
from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

_OTHER_COMPARISON: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DELETABLE = (ast.Expr, ast.AugAssign, ast.Raise, ast.Delete, ast.Break, ast.Continue)
_ONLY_FOR_TYPES = ("annotation", "returns", "bases")


@dataclass(frozen=True)
class Mutant:
    name: str
    """Says what was changed, and stays the same while other code is edited."""
    path: str
    source: str
    lines: range
    """A test can notice the change only if it runs one of these lines."""
    function: str | None
    """The qualified name of the function that holds the change, if one does."""


@dataclass(frozen=True)
class _Place:
    """A node of the syntax tree, with what surrounds it."""

    node: ast.AST
    parent: ast.AST
    field: str
    lines: range
    scope: str
    """The qualified name of the enclosing class or outermost function."""
    function: ast.FunctionDef | ast.AsyncFunctionDef | None


def mutants_of(path: str, source: str) -> Iterator[Mutant]:
    """Yield every mutant of a file, in the order of its lines."""
    tree = ast.parse(source)
    times_seen: Counter[str] = Counter()
    for place in list(_places(tree, range(0), "", None)):
        for replacement in _replacements(place):
            name = f"{place.scope or 'module'}: {_brief(place.node)} -> {_brief(replacement)}"
            times_seen[name] += 1
            if times_seen[name] > 1:
                name += f" ({times_seen[name]})"
            function = None
            if place.function:
                function = place.scope
            mutated = _source_with(tree, place, replacement)
            yield Mutant(name, path, mutated, place.lines, function)


def _places(
    parent: ast.AST,
    lines: range,
    scope: str,
    function: ast.FunctionDef | ast.AsyncFunctionDef | None,
) -> Iterator[_Place]:
    """Yield each node under `parent` that can affect what the program does."""
    for field, value in ast.iter_fields(parent):
        if field in _ONLY_FOR_TYPES:
            continue
        inner_scope, inner_function = scope, function
        if field == "body" and not function and isinstance(parent, (ast.ClassDef, *_FUNCTIONS)):
            inner_scope = f"{scope}.{parent.name}".lstrip(".")
            if isinstance(parent, _FUNCTIONS):
                inner_function = parent

        children = value
        if not isinstance(value, list):
            children = [value]
        for node in children:
            if not isinstance(node, ast.AST) or _is_inert(node):
                continue
            inner_lines = lines
            if isinstance(node, ast.stmt):
                inner_lines = _own_lines(node)
            yield _Place(node, parent, field, inner_lines, inner_scope, inner_function)
            yield from _places(node, inner_lines, inner_scope, inner_function)


def _is_inert(node: ast.AST) -> bool:
    """Whether this is a docstring, a `...` or the list in `__all__`."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"


def _own_lines(statement: ast.stmt) -> range:
    """Return the lines of a statement, less those of the block that it opens."""
    body = getattr(statement, "body", None)
    if body:
        return range(statement.lineno, max(body[0].lineno, statement.lineno + 1))
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def _replacements(place: _Place) -> Iterator[ast.AST]:
    """Yield each wrong thing that could stand in a node's place."""
    node = place.node
    is_condition = place.field == "ifs" or (
        place.field == "test" and isinstance(place.parent, ast.If | ast.IfExp)
    )
    if is_condition:
        yield ast.Constant(True)
        yield ast.Constant(False)

    if isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            changed = copy(node)
            changed.ops = list(node.ops)
            changed.ops[index] = _OTHER_COMPARISON[type(operator)]()
            yield changed
    elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        yield ast.BoolOp(ast.Or(), node.values)
    elif isinstance(node, ast.BoolOp):
        yield ast.BoolOp(ast.And(), node.values)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield node.operand
    elif isinstance(node, ast.Constant):
        yield from _other_constants(node.value)
    elif isinstance(node, ast.Return):
        yield from _other_returns(node, place)
    elif _can_be_deleted(place):
        yield ast.Pass()


def _other_constants(value: object) -> Iterator[ast.Constant]:
    if isinstance(value, bool):
        yield ast.Constant(not value)
    elif isinstance(value, int | float):
        yield ast.Constant(value + 1)
    elif isinstance(value, str):
        yield ast.Constant(f"XX{value}")


def _other_returns(node: ast.Return, place: _Place) -> Iterator[ast.stmt]:
    returns_none = node.value is None or ast.unparse(node.value) == "None"
    if returns_none:
        yield ast.Pass()
        return
    if isinstance(node.value, ast.Constant):
        # The constant has a mutant of its own.
        return
    annotation = place.function and place.function.returns
    if annotation and ast.unparse(annotation) == "bool":
        yield ast.Return(ast.Constant(True))
        yield ast.Return(ast.Constant(False))
    else:
        yield ast.Return(ast.Constant(None))


def _can_be_deleted(place: _Place) -> bool:
    """Whether to try the code without a statement.

    A name's only assignment is left in, since any test that comes by would die of a NameError.
    """
    node = place.node
    if place.function is None:
        return False
    if not isinstance(node, ast.Assign):
        return isinstance(node, _DELETABLE)

    target = node.targets[0]
    if isinstance(target, ast.Tuple):
        target = target.elts[0]
    if not isinstance(target, ast.Name):
        return True
    for other in ast.walk(place.function):
        if isinstance(other, ast.arg) and other.arg == target.id:
            return True
        if isinstance(other, ast.Name) and other.id == target.id and other.lineno < node.lineno:
            return True
    return False


def _source_with(tree: ast.Module, place: _Place, replacement: ast.AST) -> str:
    """Return the source of the tree with one node replaced. The tree is left as it was."""
    original = getattr(place.parent, place.field)
    changed: object = replacement
    if isinstance(original, list):
        nodes = list(original)
        nodes[nodes.index(place.node)] = replacement
        changed = nodes
    setattr(place.parent, place.field, changed)
    source = ast.unparse(tree)
    setattr(place.parent, place.field, original)
    return source


def _brief(node: ast.AST) -> str:
    text = " ".join(ast.unparse(node).split())
    if len(text) > 60:
        return f"{text[:57]}..."
    return text
