"""The record as YAML. A change touches only its own lines: comments and unknown keys stay."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from porch.files import decode, parse_yaml, validate
from porch.status.model import Status

_ALWAYS = list(Status.model_fields)[: list(Status.model_fields).index("updated_at") + 1]
_PLAIN = re.compile(r"(?!(?i:yes|no|on|off|y|n)$)[A-Za-z][\w ./-]*")
_BOM = "\ufeff".encode()
_latest: dict[str, tuple[bytes, Status]] = {}
"""By source. A waiting run and the page read the same records over and over."""


def parse_status(data: bytes, source: object) -> Status:
    """Shared between callers: copy it before changing it."""
    name = str(source)
    known = _latest.get(name)
    if not known or known[0] != data:
        text = decode(data, name)
        known = _latest[name] = data, validate(Status, parse_yaml(text, name), name, text)
    return known[1]


def render_status(status: Status, previous: bytes | None = None) -> bytes:
    """`previous`, with what differs in `status` changed."""
    if previous is None:
        return _dump(_node(_plain(status))).encode()
    text, new = decode(previous, "the record"), _plain(status)
    old = _plain(parse_status(previous, "the record"))
    if not re.search(r"""(?m)^id: ["'A-Za-z]""", text):
        old["id"] = None  # Codev reads an unquoted id as a number, and fails, so it is written again.
    # Keeping comments is slow, so only the keys that change go through it, where each stands on its own.
    blocks = re.split(r"(?m)^(?=[A-Za-z_]\w*:\s)", text.removesuffix("\n") + "\n")
    keys = [block.partition(":")[0] for block in blocks[1:]]
    if keys != list(parse_yaml(text, "the record")) or re.search(r"(?m)^[.-]{3}|[:-] [&*]\w", text):
        text = _rewritten(text, old, new)
    else:
        by_key = dict(zip(keys, blocks[1:], strict=True))
        for key in (it for it in {**old, **new} if old.get(it, ...) != new.get(it, ...)):
            before, after = ({key: it[key]} if key in it else {} for it in (old, new))
            by_key[key] = _rewritten(by_key.get(key, ""), before, after)
        text = blocks[0] + "".join(by_key.values())
    if b"\r\n" in previous:
        text = text.replace("\n", "\r\n")
    return (_BOM if previous.startswith(_BOM) else b"") + text.encode()


def _rewritten(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    if not new:
        return "".join(line for line in text.splitlines(keepends=True) if line.startswith("#"))
    if not text:
        return _dump(_node(new))
    earlier = old.get("log", [])
    if list(new) == ["log"] and earlier and new["log"][: len(earlier)] == earlier and text.startswith("log:\n  - "):
        return text + _dump(_node({"log": new["log"][len(earlier) :]})).removeprefix("log:\n")
    document = _yaml().load(text)
    return _dump(_patch(document, old or dict.fromkeys(new, ...), new))


def _plain(status: Status) -> dict[str, Any]:
    data = status.model_dump(include=set(_ALWAYS), exclude_none=True)
    rest = status.model_dump(exclude=set(_ALWAYS), exclude_defaults=True)
    return {key: data.get(key) for key in _ALWAYS} | rest


def _patch(node: Any, old: Any, new: Any, key: str = "") -> Any:
    if old == new:
        return node
    if isinstance(node, dict) and isinstance(new, dict) and old and new:
        for name in old.keys() - new.keys():
            node.pop(name, None)
        for name, value in new.items():
            if name not in old or old[name] != value:
                known = name in node and name in old
                node[name] = _patch(node[name], old[name], value, name) if known else _node(value, name)
        return node
    if isinstance(node, list) and isinstance(new, list) and old and len(old) <= len(new):
        for index, item in enumerate(old):
            if item != new[index]:
                node[index] = _patch(node[index], item, new[index])
        node.extend(_node(new[len(old) :], key))
        return node
    return _node(new, key)


def _node(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return CommentedMap({name: _node(item, name) for name, item in value.items()})
    if isinstance(value, list):
        items = CommentedSeq(_node(item) for item in value)
        for item in items if key == "log" else []:
            item.fa.set_flow_style()
        return items
    if isinstance(value, str) and not value.isprintable():
        return DoubleQuotedScalarString(value)
    # Anything that another YAML reader might take for a number, a time, a boolean or syntax.
    if isinstance(value, str) and not _PLAIN.fullmatch(value):
        return SingleQuotedScalarString(value)
    return value


class _Representer(RoundTripRepresenter):
    pass


_Representer.add_representer(type(None), lambda it, _: it.represent_scalar("tag:yaml.org,2002:null", "null"))


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(document: Any) -> str:
    text = io.StringIO()
    _yaml().dump(document, text)
    return text.getvalue()
