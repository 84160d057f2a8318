"""Changes values in YAML text, and keeps its comments, its order and its other keys.

An edit is given the values before and after. A key that is in neither is left alone.
"""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedBase, CommentedMap, CommentedSeq
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

Values = dict[str, Any]

# The list under this key only grows, and is written one item a line.
_LOG = "log"

_INDENT = "  "
_KEY = r"[A-Za-z_][\w-]*:\s"

# Text that no YAML reader, old or new, takes for a number, a time, a boolean or syntax.
_NEEDS_NO_QUOTES = r"(?!(?i:yes|no|on|off|y|n)$)[A-Za-z][\w ./-]*"

_ABSENT = object()


def dump(values: Values) -> str:
    """Return a new document with these values."""
    return _dump(_node(values))


def edit(text: str, old: Values, new: Values) -> str:
    """Return the document with what differs between `old` and `new` changed."""
    document = _yaml().load(text)
    if not old:
        # The text has these keys though they had no value, as when a default is spelled out.
        old = dict.fromkeys(new, _ABSENT)
    return _dump(_patch(document, old, new))


def edit_by_key(text: str, old: Values, new: Values) -> str:
    """Do as `edit` does, but load and dump only the lines of the keys that differ.

    That is several times quicker. It takes the keys to be independent and each to start a line,
    so the caller must check the result.
    """
    header, *blocks = re.split(rf"(?m)^(?={_KEY})", text.removesuffix("\n") + "\n")
    block_of = {block.partition(":")[0]: block for block in blocks}
    for key in old | new:
        before = old.get(key, _ABSENT)
        after = new.get(key, _ABSENT)
        if before != after:
            block_of[key] = _edit_block(block_of.get(key, ""), key, before, after)
    return header + "".join(block_of.values())


def _edit_block(block: str, key: str, before: Any, after: Any) -> str:
    """Return the lines of one key, with its value changed, added or removed."""
    if after is _ABSENT:
        # A comment at the margin is about what follows.
        comments = [line for line in block.splitlines(keepends=True) if line.startswith("#")]
        return "".join(comments)
    if not block:
        return dump({key: after})
    if before is _ABSENT:
        return edit(block, {}, {key: after})
    if key == _LOG and block.startswith(f"{key}:\n{_INDENT}- ") and _has_grown(before, after):
        added = dump({key: after[len(before) :]})
        return block + added.removeprefix(f"{key}:\n")
    if _are_filled_mappings(before, after) and _is_plain_mapping(block, key):
        inner = re.sub(rf"(?m)^{_INDENT}", "", block.removeprefix(f"{key}:\n"))
        edited = edit_by_key(inner, before, after)
        return f"{key}:\n" + re.sub(r"(?m)^(?=.)", _INDENT, edited)
    return edit(block, {key: before}, {key: after})


def _has_grown(before: Any, after: Any) -> bool:
    """Say whether a list still has all its items, and more at the end."""
    if not isinstance(before, list) or not isinstance(after, list):
        return False
    return bool(before) and after[: len(before)] == before


def _are_filled_mappings(before: Any, after: Any) -> bool:
    return all(isinstance(value, dict) and value for value in (before, after))


def _is_plain_mapping(block: str, key: str) -> bool:
    """Say whether a key's lines are a mapping laid out as `dump` does it, with no comment."""
    first, *lines = block.removesuffix("\n").split("\n")
    if first != f"{key}:" or not lines or "#" in block:
        return False
    if lines[0].startswith(f"{_INDENT} "):
        return False
    # Each line starts an inner key, or is indented further and so belongs to one.
    return all(re.match(rf"{_INDENT}({_KEY}| )", f"{line}\n") for line in lines)


def _patch(node: Any, old: Any, new: Any, key: str = "") -> Any:
    """Return a loaded node with the new value: the same node where it can be, for its comments."""
    if old == new:
        return node
    if isinstance(node, dict) and isinstance(new, dict) and old and new:
        _patch_mapping(node, old, new)
        return node
    if isinstance(node, list) and isinstance(new, list) and old and len(old) <= len(new):
        _patch_list(node, old, new, key)
        return node
    return _node(new, key)


def _patch_mapping(node: dict[str, Any], old: Values, new: Values) -> None:
    for key in old.keys() - new.keys():
        node.pop(key, None)
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if key in old and key in node:
            node[key] = _patch(node[key], old[key], value, key)
        else:
            node[key] = _node(value, key)


def _patch_list(node: list[Any], old: list[Any], new: list[Any], key: str) -> None:
    for index, item in enumerate(old):
        if item != new[index]:
            node[index] = _patch(node[index], item, new[index])
    node.extend(_node(new[len(old) :], key))


def _node(value: Any, key: str = "") -> Any:
    """Return a value as a node that carries the style in which it is to be written."""
    if isinstance(value, dict):
        return CommentedMap({name: _node(item, name) for name, item in value.items()})
    if isinstance(value, list):
        items = CommentedSeq(_node(item) for item in value)
        for item in items:
            if key == _LOG and isinstance(item, CommentedBase):
                item.fa.set_flow_style()
        return items
    if not isinstance(value, str):
        return value
    # Only double quotes can hold a newline or a control character on one line.
    if not value.isprintable():
        return DoubleQuotedScalarString(value)
    if not re.fullmatch(_NEEDS_NO_QUOTES, value):
        return SingleQuotedScalarString(value)
    return value


class _AsTyped(str):
    """A number or a time in the text that it was typed as, which need not be a valid one."""

    tag: str
    style: str | None


class _Constructor(RoundTripConstructor):
    """Converts no number and no time. `2026-13-45` opens as text, so it must be written back."""

    def construct_as_typed(self, node: Any) -> _AsTyped:
        value = _AsTyped(self.construct_scalar(node))
        value.tag = node.tag
        value.style = node.style
        return value


for _tag in ("int", "float", "timestamp", "value", "merge"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_as_typed)


class _Representer(RoundTripRepresenter):
    """Writes None as `null`, as Codev does. ruamel would write nothing."""

    def represent_null(self, _value: None) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:null", "null")

    def represent_as_typed(self, value: _AsTyped) -> Any:
        return self.represent_scalar(value.tag, str(value), style=value.style)


_Representer.add_representer(_AsTyped, _Representer.represent_as_typed)
_Representer.add_representer(type(None), _Representer.represent_null)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Constructor = _Constructor
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    # No line is ever folded.
    yaml.width = 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(document: Any) -> str:
    text = io.StringIO()
    _yaml().dump(document, text)
    return text.getvalue()
