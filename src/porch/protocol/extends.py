"""Reads one protocol file, and merges it onto the protocol that it `extends`."""

from pathlib import Path
from typing import Any, NamedTuple

from porch import lazy
from porch.errors import PorchError
from porch.files import read_text
from porch.parsing import parse_json, parse_yaml
from porch.validation import place_of, refuse_odd_characters

# Other tools' formats, by suffix. A converter is slow to import and seldom needed.
_CONVERTERS = {".json": "porch.protocol.codev:convert"}

Data = dict[str, Any]
"""A protocol, or a part of one, as it was parsed and before it is validated."""


class ProtocolFile(NamedTuple):
    """One file in a chain of `extends`."""

    path: Path
    text: str
    data: Data

    @property
    def from_codev(self) -> bool:
        return self.path.suffix == ".json"


def read_protocol_file(path: Path) -> ProtocolFile:
    """Parse a file, and check only as much of its shape as merging relies on."""
    text = read_text(path)
    if path.suffix in _CONVERTERS:
        convert = lazy.load(_CONVERTERS[path.suffix])
        data = convert(parse_json(text, path), str(path), text)
        refuse_odd_characters(data, path)
        return ProtocolFile(path, text, data)

    data = parse_yaml(text, path)
    if not isinstance(data, dict):
        message = f"{path}:1: expected keys such as `name` and `phases`."
        raise PorchError(message, "See `porch protocol new`.")
    if not _is_list_of_mappings(data.get("phases", [])):
        place = place_of(path, text, ["phases"])
        raise PorchError(f"{place}: phases must be a list.", "Start each phase with `- id: NAME`.")
    return ProtocolFile(path, text, data)


def extend(parent: Data, child: Data) -> Data:
    """Return the protocol that results when `child` extends `parent`. Neither is changed."""
    if not parent:
        return child

    phases = list(parent.get("phases", []))
    for phase in child.get("phases", []):
        _merge_phase(phases, phase)

    # A child must not answer to its parent's names.
    inherited = _without(parent, "name", "aliases")
    merged = _overlay(inherited, child)
    merged["phases"] = phases
    return merged


def _merge_phase(phases: list[Data], phase: Data) -> None:
    """Merge a phase into the one with its id. A new one goes before its `next`, or else last."""
    ids = [existing.get("id") for existing in phases]
    if phase.get("id") in ids:
        index = ids.index(phase.get("id"))
        inherited = phases[index]
        # These are two ways to give one thing, so either replaces both.
        if "prompt" in phase or "instructions" in phase:
            inherited = _without(inherited, "prompt", "instructions")
        phases[index] = _overlay(inherited, phase)
    elif phase.get("next") in ids:
        phases.insert(ids.index(phase["next"]), phase)
    else:
        phases.append(phase)


def _overlay(parent: Data, child: Data) -> Data:
    """Merge mappings at every depth. Any other value of the child's replaces the parent's."""
    merged = dict(parent)
    for key, value in child.items():
        if isinstance(value, dict) and isinstance(parent.get(key), dict):
            merged[key] = _overlay(parent[key], value)
        else:
            merged[key] = value
    return merged


def _without(data: Data, *keys: str) -> Data:
    return {key: value for key, value in data.items() if key not in keys}


def _is_list_of_mappings(value: object) -> bool:
    if not isinstance(value, list):
        return False
    return all(isinstance(item, dict) for item in value)
