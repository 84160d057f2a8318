"""Parses the JSON and YAML that people write, with errors that name the line and the cause."""

import json
import re
from typing import Any, NoReturn

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import YAMLError

from porch import syntax_errors
from porch.errors import PorchError

MAX_DEPTH = 32
MAX_VALUES = 200_000

YAML_ERRORS = (YAMLError, ValueError, LookupError, TypeError, AssertionError, OverflowError)
"""What ruamel raises for bad text. It lets Python's own errors through, as for a bad escape."""

_YAML_TAG = "tag:yaml.org,2002:"
_MAX_JSON_DEPTH = 200
_CONFLICT_MARKER = r"(?m)^(<{7}|>{7})( |$)"
# An alias, or a way to nest without brackets: a complex key, a list in a list, deep indentation.
_ALIAS_OR_NESTING = r"\*|\?\s|-\s+-\s| {12}"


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
