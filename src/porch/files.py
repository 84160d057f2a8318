"""Reads the files that people write, with errors that name the place; and writes files whole."""

import io
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import YAMLError

from porch import syntax_errors
from porch.errors import PorchError, suggestion

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 200_000
_MAX_PROBLEMS_SHOWN = 10

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]
"""The keys and indexes that lead from the top of a document to one of its values."""

YAML_ERRORS = (YAMLError, ValueError, LookupError, TypeError, AssertionError, OverflowError)
"""What ruamel raises for bad text. It lets Python's own errors through, as for a bad escape."""

_YAML_TAG = "tag:yaml.org,2002:"
_HALF_A_CHARACTER = "an escape such as \\ud800 stands for only half of a character."
_MAX_JSON_DEPTH = 200
_CONFLICT_MARKER = r"(?m)^(<{7}|>{7})( |$)"
# An alias, or a way to nest without brackets: a complex key, a list in a list, deep indentation.
_ALIAS_OR_NESTING = r"\*|\?\s|-\s+-\s| {12}"


def _bundled_folder() -> Path:
    package = Path(__file__).parent
    if (package / "bundled").is_dir():
        return package / "bundled"
    return package.parent.parent


BUNDLED = _bundled_folder()
"""Holds `protocols/` and `codev/`: inside the wheel, or at the top of a source checkout."""


def decode(data: bytes, source: object) -> str:
    """Return UTF-8 data as text, less a byte order mark, with any line ends read as newlines."""
    if len(data) > MAX_BYTES:
        message = f"{source} is larger than the limit of {MAX_BYTES >> 20} MiB."
        raise PorchError(message, "Make it smaller.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{source}:{line}: this is not UTF-8 text."
        raise PorchError(message, "Save the file as UTF-8.") from None
    return io.StringIO(text, newline=None).read()


def well_formed(text: str) -> str:
    """Return text that can be encoded. An escape such as `\\ud83d` gives half of a character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read_text(path: Path) -> str:
    """Return a file's text, as `decode` reads it."""
    with path.open("rb") as file:
        # One byte over the limit is enough to refuse a file, however large it is.
        return decode(file.read(MAX_BYTES + 1), path)


def write_atomic(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """Write a file. After a kill or a full disk, it holds all the old content or all the new."""
    if isinstance(content, str):
        content = content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, since a rename is atomic only within one file system.
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.porch-tmp")
    try:
        with temporary.open("xb") as file:
            # Before the content, which may be a secret.
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}."
        raise PorchError(message, "Put that right and try again.") from None
    finally:
        temporary.unlink(missing_ok=True)


def parse_json(text: str, source: object, repeated_keys: list[str] | None = None) -> Any:
    """Parse JSON. An error names `source` and the line.

    Of a key that an object has twice, the last counts. Such keys are added to `repeated_keys`.
    """

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values = {}
        for key, value in pairs:
            if key in values and repeated_keys is not None:
                repeated_keys.append(key)
            values[key] = value
        return values

    _refuse_conflict(text, source)
    try:
        data = json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError as error:
        cause = syntax_errors.json_cause(text, error.pos) or error.msg
        raise PorchError(
            f"{source}:{error.lineno}:{error.colno}: not valid JSON: {cause}.",
            "Correct it. JSON allows no comments and no trailing commas.",
        ) from None
    except ValueError:
        # Python refuses to convert a number of thousands of digits.
        longest = max(re.finditer(r"\d+", text), key=lambda digits: len(digits[0]))
        line = text.count("\n", 0, longest.start()) + 1
        message = f"{source}:{line}: a number of {len(longest[0]):,} digits is too long."
        raise PorchError(message, "Shorten it, or put it in quotes.") from None
    except RecursionError:
        raise _nested_too_deeply(source) from None
    _refuse_deep_json(data, source)
    return data


class _ScalarsAsText(SafeConstructor):
    """Leaves numbers and times as text, so that `id: 0087` keeps its zeros. Models convert them."""

    def construct_text(self, node: nodes.Node) -> str:
        return str(self.construct_scalar(node))

    def construct_truth(self, node: nodes.Node) -> bool:
        word = self.construct_scalar(node)
        if word.lower() not in self.bool_values:
            problem = f"the tag !!bool is on {word!r}, which is neither true nor false"
            raise ConstructorError(problem=problem, problem_mark=node.start_mark)
        return bool(self.bool_values[word.lower()])

    def refuse_tag(self, node: nodes.Node) -> NoReturn:
        tag = str(node.tag).replace(_YAML_TAG, "!!")
        problem = f"porch does not read the tag {tag}. If it is part of a value, use quotes"
        raise ConstructorError(problem=problem, problem_mark=node.start_mark)

    def flatten_mapping(self, node: Any) -> Any:
        for key, _ in node.value:
            parts = [key]
            # A flat list can be a key, as a tuple.
            if isinstance(key, nodes.SequenceNode):
                parts = key.value
            if not all(isinstance(part, nodes.ScalarNode) for part in parts):
                problem = "a list or a mapping is used as a key. If it is text, use quotes"
                raise ConstructorError(problem=problem, problem_mark=key.start_mark)
        return super().flatten_mapping(node)


# A bare `=` or `<<` has a tag of its own, though its author means the text.
for _tag in ("str", "int", "float", "timestamp", "value", "merge"):
    _ScalarsAsText.add_constructor(_YAML_TAG + _tag, _ScalarsAsText.construct_text)
_ScalarsAsText.add_constructor(_YAML_TAG + "bool", _ScalarsAsText.construct_truth)
_ScalarsAsText.add_constructor(None, _ScalarsAsText.refuse_tag)


def parse_yaml(text: str, source: object) -> Any:
    """Parse YAML, leaving numbers and times as text. An error names `source` and the line."""
    _refuse_conflict(text, source)
    yaml = YAML(typ="safe")
    yaml.Constructor = _ScalarsAsText
    try:
        # Measuring means parsing twice, which most records can be spared.
        if not _is_plainly_small(text):
            _refuse_oversized(text, source)
        return yaml.load(text)
    except YAML_ERRORS as error:
        message = describe_yaml_error(error, source, text)
        raise PorchError(message, "Correct it and try again.") from None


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


def describe_yaml_error(error: Exception, source: object, text: str) -> str:
    """Return the place and the cause of one of `YAML_ERRORS`."""
    # Only some kinds of YAMLError have a mark and a problem.
    place = str(source)
    problem = getattr(error, "problem", None)
    if not problem:
        problem = str(error).partition("\n")[0]
    if getattr(error, "context", None) == "expected a single document in the stream":
        problem = "a `---` line starts a second document"
    mark = getattr(error, "problem_mark", None)
    if mark:
        place = f"{source}:{mark.line + 1}:{mark.column + 1}"
    if mark and not isinstance(error, ConstructorError):
        cause = syntax_errors.yaml_cause(text, mark.line)
        if cause:
            problem = f"{cause} ({problem})"
    return f"{place}: not valid YAML: {problem}."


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


def _refuse_conflict(text: str, source: object) -> None:
    marker = re.search(_CONFLICT_MARKER, text)
    if marker:
        line = text.count("\n", 0, marker.start()) + 1
        message = f"{source}:{line}: a merge conflict marker."
        raise PorchError(message, "Resolve the conflict and try again.")


def _nested_too_deeply(source: object) -> PorchError:
    return PorchError(f"{source} is nested too deeply.", "Flatten it.")


def _refuse_deep_json(data: object, source: object) -> None:
    """Refuse what would exhaust the stack of any function that walks through it."""
    values = [data]
    for _ in range(_MAX_JSON_DEPTH):
        inner_values: list[object] = []
        for value in values:
            if isinstance(value, dict):
                inner_values += value.values()
            elif isinstance(value, list):
                inner_values += value
        if not inner_values:
            return
        values = inner_values
    raise _nested_too_deeply(source)


def _is_plainly_small(text: str) -> bool:
    """Return whether YAML is short, with no alias and no way to nest deeply."""
    if len(text) >= MAX_VALUES:
        return False
    brackets = text.count("[") + text.count("{")
    if brackets >= MAX_DEPTH // 4:
        return False
    return re.search(_ALIAS_OR_NESTING, text) is None


def _refuse_oversized(text: str, source: object) -> None:
    """Measure the document as if its aliases were expanded, before anything expands them."""
    anchor_sizes: dict[str, int] = {}
    # For each list or mapping that has begun: its anchor, and the total at its start.
    open_collections: list[tuple[str, int]] = []
    total = 0
    for event in YAML(typ="safe").parse(text):
        if isinstance(event, events.AliasEvent):
            open_anchors = [anchor for anchor, _ in open_collections]
            if event.anchor in open_anchors:
                # A collection that holds itself has no end.
                total += MAX_VALUES + 1
            else:
                total += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, total_at_start = open_collections.pop()
            total += 1
            anchor_sizes[anchor] = total - total_at_start
        else:
            total += 1

        if total > MAX_VALUES or len(open_collections) > MAX_DEPTH:
            raise PorchError(
                f"{source}:{event.start_mark.line + 1}: beyond the limit of {MAX_DEPTH} levels "
                f"or {MAX_VALUES:,} values, aliases included.",
                "Simplify the file.",
            )
