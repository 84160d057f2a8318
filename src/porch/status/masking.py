"""Keeps secrets out of `status.yaml`."""

from typing import Any, TypeVar

from pydantic import BaseModel

from porch import secret_scan

_Model = TypeVar("_Model", bound=BaseModel)

# The keys that hold what an agent, a person or a program has said.
_PROSE = {
    *("text", "detail", "summary", "answer", "comment", "blocked", "concern", "command"),
    *("subject", "former_subjects", "title", "names", "file", "verify_skip_reason"),
}


def masked(entry: _Model) -> _Model:
    """Return a record, or a part of one, with its secrets masked. Without any, it is unchanged."""
    values = entry.model_dump()
    clean = _masked_value(values, is_prose=False)
    if clean == values:
        return entry
    return type(entry).model_validate(clean)


def _masked_value(value: Any, *, is_prose: bool) -> Any:
    if isinstance(value, dict):
        return {key: _masked_value(item, is_prose=key in _PROSE) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked_value(item, is_prose=is_prose) for item in value]
    if isinstance(value, str) and is_prose:
        return secret_scan.masked(value)
    return value
