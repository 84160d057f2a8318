"""Reads and writes `status.yaml`. Comments, unknown keys and line ends stay as they are."""

import re
from contextlib import suppress
from typing import Any

from porch.errors import PorchError
from porch.files import decode
from porch.parsing import YAML_ERRORS, describe_yaml_error, parse_yaml
from porch.status import yaml_edit
from porch.status.model import Status
from porch.validation import validate

# Codev expects its first keys in every record. Any other is written only if it is not the default.
_KEYS = list(Status.model_fields)
_REQUIRED_KEYS = _KEYS[: _KEYS.index("updated_at") + 1]

_BYTE_ORDER_MARK = "\ufeff".encode()

# By source. A waiting run and the web page read the same records over and over.
_last_parsed: dict[str, tuple[bytes, Status]] = {}


def parse_status(data: bytes, source: object) -> Status:
    """Return the record in `data`. Errors name `source` as its file.

    The result is shared between callers, so copy it before changing it.
    """
    name = str(source)
    if name in _last_parsed:
        last_data, status = _last_parsed[name]
        if last_data == data:
            return status
    text = decode(data, name)
    status = validate(Status, parse_yaml(text, name), name, text)
    _last_parsed[name] = (data, status)
    return status


def render_status(
    status: Status, previous: bytes | None = None, source: object = "the record"
) -> bytes:
    """Return a record's file. Given the `previous` one, only the lines that differ are changed."""
    new = _values(status)
    if previous is None:
        return yaml_edit.dump(new).encode()
    text = decode(previous, source)
    old = _values(parse_status(previous, source))
    # Codev reads an unquoted id as a number, and fails. As a changed value it gets its quotes.
    if not re.search(r"""(?m)^id: ["'A-Za-z]""", text):
        old["id"] = None

    # Key by key is quick, and right unless keys depend on each other, as with an alias.
    # Reading the result back shows whether it is.
    with suppress(PorchError, *YAML_ERRORS):
        data = _encode_like(previous, yaml_edit.edit_by_key(text, old, new))
        if _values(parse_status(data, source)) == new:
            return data
    try:
        data = _encode_like(previous, yaml_edit.edit(text, old, new))
    except YAML_ERRORS as error:
        # The parser that keeps comments is stricter than the one that only reads.
        message = describe_yaml_error(error, source, text)
        raise PorchError(message, "Correct it, so that porch can write the record.") from None
    parse_status(data, source)  # Nothing is written that would not open again.
    return data


def _values(status: Status) -> dict[str, Any]:
    """Return the keys and values that a record's file is to have."""
    required = status.model_dump(include=set(_REQUIRED_KEYS), exclude_none=True)
    optional = status.model_dump(exclude=set(_REQUIRED_KEYS), exclude_defaults=True)
    return {key: required.get(key) for key in _REQUIRED_KEYS} | optional


def _encode_like(previous: bytes, text: str) -> bytes:
    """Encode text with the line ends, and any byte order mark, that `previous` has."""
    if b"\r\n" in previous:
        text = text.replace("\n", "\r\n")
    if previous.startswith(_BYTE_ORDER_MARK):
        return _BYTE_ORDER_MARK + text.encode()
    return text.encode()
