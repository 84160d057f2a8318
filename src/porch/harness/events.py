"""What providers share in reading a CLI's JSON lines."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from porch.harness.base import Action, Event

Provider = TypeVar("Provider")

# The arguments that say what a tool is aimed at, in every CLI's spelling; the most telling first.
_SUBJECT_KEYS = (
    "command",
    "cmd",
    "file_path",
    "filePath",
    "target_file",
    "pattern",
    "path",
    "url",
    "query",
    "description",
)
_ACTION_LENGTH = 160
# Cached tokens are not part of `input_tokens`.
_TOKEN_KEYS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


def json_lines(
    read: Callable[[Provider, dict[str, Any]], Iterable[Event]],
) -> Callable[[Provider, str], Iterable[Event]]:
    """Make `Harness.read` from a reader of JSON objects. Other lines hold no events."""

    @functools.wraps(read)
    def read_line(self: Provider, line: str) -> Iterable[Event]:
        try:
            # The reader is a generator, so only a list makes it raise in here.
            return list(read(self, json.loads(line)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # CLIs print warnings among their events, and change the events between versions.
            return []

    return read_line


def action(tool: str, arguments: object = None) -> Action:
    """A tool's name and what it is aimed at, as one short line that is safe to print."""
    text = f"{tool} {_subject(arguments)}"
    # A first, rough cut spares the work on an argument that holds a whole file.
    words = text[: 4 * _ACTION_LENGTH].split()
    # Control characters could take over the user's terminal.
    text = "".join(filter(str.isprintable, " ".join(words)))
    if len(text) > _ACTION_LENGTH:
        text = text[: _ACTION_LENGTH - 1] + "…"
    return Action(text)


def total_tokens(usage: Mapping[str, int | None]) -> int:
    """All the tokens in a `usage` object of the form that Anthropic's API has."""
    return sum(usage.get(key) or 0 for key in _TOKEN_KEYS)


def _subject(arguments: object) -> object:
    if not arguments:
        return ""
    if not isinstance(arguments, dict):
        return arguments
    for key in _SUBJECT_KEYS:
        if arguments.get(key):
            return arguments[key]
    return ""
