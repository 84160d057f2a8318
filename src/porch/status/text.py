"""The record as YAML. A change touches only its own lines: comments and unknown keys stay."""

import io
import re
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from porch.errors import PorchError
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


def render_status(
    status: Status, previous: bytes | None = None, source: object = "the record"
) -> bytes:
    """`previous`, with what differs in `status` changed."""
    if previous is None:
        return _dump(_node(_plain(status))).encode()
    text, old, new = (
        decode(previous, source),
        _plain(parse_status(previous, source)),
        _plain(status),
    )
    if not re.search(r"""(?m)^id: ["'A-Za-z]""", text):
        old["id"] = (
            None  # Codev reads an unquoted id as a number, and fails, so it is written again.
        )

    def as_before(text: str) -> bytes:
        ends = text.replace("\n", "\r\n") if b"\r\n" in previous else text
        return (_BOM if previous.startswith(_BOM) else b"") + ends.encode()

    # Key by key is quick, and right unless keys depend on each other, as with an alias. Reading it back tells.
    with suppress(PorchError, YAMLError):
        if _plain(parse_status(data := as_before(_by_key(text, old, new)), source)) == new:
            return data
    return as_before(_rewritten(text, old, new))


def _by_key(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    head, *blocks = re.split(r"(?m)^(?=[A-Za-z_]\w*:\s)", text.removesuffix("\n") + "\n")
    by_key = {block.partition(":")[0]: block for block in blocks}
    for key in (it for it in {**old, **new} if old.get(it, ...) != new.get(it, ...)):
        before, after = ({key: it[key]} if key in it else {} for it in (old, new))
        by_key[key] = _rewritten(by_key.get(key, ""), before, after)
    return head + "".join(by_key.values())


def _rewritten(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    if not new:
        return "".join(line for line in text.splitlines(keepends=True) if line.startswith("#"))
    if not text:
        return _dump(_node(new))
    earlier = old.get("log", [])
    if (
        list(new) == ["log"]
        and earlier
        and new["log"][: len(earlier)] == earlier
        and text.startswith("log:\n  - ")
    ):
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
                node[name] = (
                    _patch(node[name], old[name], value, name) if known else _node(value, name)
                )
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


_Representer.add_representer(
    type(None), lambda it, _: it.represent_scalar("tag:yaml.org,2002:null", "null")
)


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
