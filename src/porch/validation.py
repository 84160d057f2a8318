"""Checks parsed data against a model, with errors that name the key and its line."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, nodes

from porch.errors import PorchError, suggestion
from porch.files import well_formed
from porch.parsing import YAML_ERRORS

_MAX_PROBLEMS_SHOWN = 10
_HALF_A_CHARACTER = "an escape such as \\ud800 stands for only half of a character."

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]
"""The keys and indexes that lead from the top of a document to one of its values."""


def validate(model: type[Model], data: object, source: object, text: str = "") -> Model:
    """Return `data` as a model, or raise an error that lists what is wrong and where.

    `source` is the name of the file that holds `text`, or a function from a Location to its place.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()[:_MAX_PROBLEMS_SHOWN]

    lines = []
    for problem in problems:
        location = problem["loc"]
        place = source(location) if callable(source) else place_of(source, text, location)
        key = ".".join(str(part) for part in location)
        lines.append(f"{place}: {key or 'the top level'}: {_describe_problem(problem, model)}")
    raise PorchError("\n".join(lines), "Correct the file and try again.")


def refuse_odd_characters(data: object, source: object, path: str = "") -> None:
    """Refuse text that no path, command or file can hold, which an escape in JSON can give."""
    if isinstance(data, dict):
        for key, value in data.items():
            refuse_odd_characters(key, source, path)
            refuse_odd_characters(value, source, f"{path}.{key}".removeprefix("."))
    elif isinstance(data, list):
        for item in data:
            refuse_odd_characters(item, source, path)
    elif isinstance(data, str) and "\0" in data:
        message = f"{source}: {path}: the escape \\u0000 stands for a NUL character."
        raise PorchError(message, "Remove it.")
    elif isinstance(data, str) and well_formed(data) != data:
        raise PorchError(f"{source}: {path}: {_HALF_A_CHARACTER}", "Remove it.")


def place_of(source: object, text: str, location: Location) -> str:
    """Return `file:line` for the deepest part of `location` that the YAML or JSON text has."""
    try:
        node = YAML(typ="safe").compose(text)
    except (*YAML_ERRORS, RecursionError):
        node = None
    if node is None:
        return str(source)

    line = node.start_mark.line
    for part in location:
        children = _children(node)
        # pydantic also puts parts in a location that are not keys, such as a union's member.
        if str(part) in children:
            line, node = children[str(part)]
    return f"{source}:{line + 1}"


def _children(node: nodes.Node) -> dict[str, tuple[int, nodes.Node]]:
    """Map each key or index of a YAML node to the line where it starts, and to its value."""
    children = {}
    if isinstance(node, nodes.MappingNode):
        for key, value in node.value:
            children[str(key.value)] = (key.start_mark.line, value)
    elif isinstance(node, nodes.SequenceNode):
        for index, item in enumerate(node.value):
            children[str(index)] = (item.start_mark.line, item)
    return children


def _describe_problem(problem: ErrorDetails, model: type[BaseModel]) -> str:
    # pydantic's words for these name Python classes, which mean nothing to the file's author.
    if problem["type"] == "model_type" and problem["input"] is None:
        return "expected keys and values, but it is empty."
    if problem["type"] in ("model_type", "dict_type"):
        return "expected keys and values."
    if problem["type"] == "string_pattern_mismatch" and not problem["input"].strip():
        return "it cannot be blank."
    if problem["type"] == "string_pattern_mismatch" and "\0" in problem["input"]:
        return "it cannot hold a NUL character."
    if problem["type"] == "string_unicode":
        return _HALF_A_CHARACTER
    if problem["type"] == "extra_forbidden":
        *parent, key = problem["loc"]
        return f"unknown key. {suggestion(str(key), _allowed_keys(model, parent))}"
    return problem["msg"].removeprefix("Value error, ") + "."


def _allowed_keys(model: type[BaseModel], location: Location) -> list[str]:
    """Return the keys that the model allows in the mapping at `location`."""
    root = model.model_json_schema()
    schema = _follow_reference(root, root)
    for part in location:
        schema = _follow_reference(_child_schema(schema, part), root)
    return list(schema.get("properties", {}))


def _child_schema(schema: dict[str, Any], part: str | int) -> Any:
    """Return the JSON Schema of a model's field, a list's item or a dictionary's value."""
    candidates = [
        schema.get("properties", {}).get(part),
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("patternProperties", {}).values(),
    ]
    for candidate in candidates:
        if candidate:
            return candidate
    return {}


def _follow_reference(schema: dict[str, Any], root: dict[str, Any]) -> Any:
    # An optional value is "any of" its real type and null, in that order.
    if "anyOf" in schema:
        schema = schema["anyOf"][0]
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return root["$defs"][name]
    return schema
