"""Reading the files that people write, with errors that name the place; and writing files whole."""

import io
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from porch.errors import PorchError, suggestion

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 200_000

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_PACKAGE = Path(__file__).parent
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent
"""Holds `protocols/` and `codev/`: inside the wheel, or at the top of a source checkout."""


def decode(data: bytes, source: object) -> str:
    """UTF-8 text, less a byte order mark, with any line ends read as newlines."""
    if len(data) > MAX_BYTES:
        raise PorchError(
            f"{source} is larger than the limit of {MAX_BYTES >> 20} MiB.", "Make it smaller."
        )
    try:
        return io.StringIO(data.decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PorchError(
            f"{source}:{line}: this is not UTF-8 text.", "Save the file as UTF-8."
        ) from None


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return decode(file.read(MAX_BYTES + 1), path)


def write_atomic(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """After a kill or a full disk, `path` holds all of the old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.porch-tmp")
    try:
        with temporary.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise PorchError(
            f"Cannot write {path}: {error.strerror}.", "Put that right and try again."
        ) from None
    finally:
        temporary.unlink(missing_ok=True)


def parse_json(text: str, source: object) -> Any:
    _refuse_conflict(text, source)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise PorchError(
            f"{source}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.",
            "Correct it. JSON allows no comments and no trailing commas.",
        ) from None
    except RecursionError:
        raise PorchError(f"{source} is nested too deeply.", "Flatten it.") from None


class _AsWritten(SafeConstructor):
    """Leaves numbers and times as text, so that `id: 0087` keeps its zeros. Models convert the rest."""


for _tag in ("int", "float", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(text: str, source: object) -> Any:
    _refuse_conflict(text, source)
    yaml = YAML(typ="safe")
    yaml.Constructor = _AsWritten
    try:
        _refuse_oversized(text, source)
        return yaml.load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}:{mark.line + 1}:{mark.column + 1}" if mark else source
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise PorchError(
            f"{place}: not valid YAML: {problem}.", "Correct it and try again."
        ) from None


def validate(model: type[Model], data: object, source: object, text: str = "") -> Model:
    """`data` as a model. Errors name their line in `text`, or ask `source` if that is a function."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines = []
        for problem in error.errors()[:10]:
            location = problem["loc"]
            place = source(location) if callable(source) else place_of(source, text, location)
            message = problem["msg"].removeprefix("Value error, ") + "."
            if problem["type"] in ("model_type", "dict_type"):
                message = "expected keys and values."
            elif problem["type"] == "extra_forbidden":
                message = f"unknown key. {suggestion(str(location[-1]), _keys(model, location))}"
            lines.append(f"{place}: {'.'.join(map(str, location)) or 'the top level'}: {message}")
        raise PorchError("\n".join(lines), "Correct the file and try again.") from None


def place_of(source: object, text: str, location: Location) -> str:
    """`file:line` of the deepest part of `location` that the text has."""
    try:
        node = YAML(typ="safe").compose(text)
    except YAMLError:
        node = None
    if node is None:
        return str(source)
    line = node.start_mark.line
    for part in location:
        children = {}
        if isinstance(node, nodes.MappingNode):
            children = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, nodes.SequenceNode):
            children = {str(index): (item, item) for index, item in enumerate(node.value)}
        if str(part) in children:
            start, node = children[str(part)]
            line = start.start_mark.line
    return f"{source}:{line + 1}"


def _keys(model: type[BaseModel], location: Location) -> list[str]:
    """The keys that are allowed beside the last part of `location`."""
    schema = model.model_json_schema()
    node: Any = schema
    for part in (None, *location[:-1]):
        if part is not None:
            named = node.get("patternProperties", {}).values()
            entry: Any = (
                node.get("items") or node.get("additionalProperties") or next(iter(named), {})
            )
            node = node.get("properties", {}).get(part) or entry
        node = node.get("anyOf", [node])[0]
        node = schema["$defs"][node["$ref"].split("/")[-1]] if "$ref" in node else node
    return list(node.get("properties", {}))


def _refuse_conflict(text: str, source: object) -> None:
    if marker := _CONFLICT.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise PorchError(
            f"{source}:{line}: a merge conflict marker.", "Resolve the conflict and try again."
        )


def _refuse_oversized(text: str, source: object) -> None:
    """Measure the document with its aliases expanded, before anything expands them."""
    brackets = text.count("[") + text.count("{")
    if (
        len(text) < MAX_VALUES
        and brackets < MAX_DEPTH // 4
        and not re.search(r"\*|\?\s|-\s+-\s| {12}", text)
    ):
        return  # No alias, and no way to nest deeply. Most records end here, and are parsed only once.
    sizes: dict[str, int] = {}
    open_collections: list[tuple[str, int]] = []
    total = 0
    for event in YAML(typ="safe").parse(text):
        if isinstance(event, events.AliasEvent):
            recursive = any(anchor == event.anchor for anchor, _ in open_collections)
            total += MAX_VALUES + 1 if recursive else sizes.get(event.anchor, 1)
        elif isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = open_collections.pop()
            total += 1
            sizes[anchor] = total - start
        else:
            total += 1
        if total > MAX_VALUES or len(open_collections) > MAX_DEPTH:
            raise PorchError(
                f"{source}:{event.start_mark.line + 1}: beyond the limit of {MAX_DEPTH} levels "
                f"or {MAX_VALUES:,} values, aliases included.",
                "Simplify the file.",
            )
