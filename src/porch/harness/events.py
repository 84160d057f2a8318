"""What providers share in reading a CLI's JSON lines."""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from porch.harness.base import Action, Event

Provider = TypeVar("Provider")

_SUBJECTS = (
    "command",
    "cmd",
    "file_path",
    "filePath",
    "target_file",
    "pattern",
    "path",
    "url",
    "query",
)
_ACTION_LENGTH = 160


def json_lines(
    read: Callable[[Provider, dict[str, Any]], Iterable[Event]],
) -> Callable[[Provider, str], Iterable[Event]]:
    """Makes `Harness.read` from a reader of JSON objects. Lines of any other shape hold no events."""

    @functools.wraps(read)
    def read_line(self: Provider, line: str) -> Iterable[Event]:
        try:
            return list(read(self, json.loads(line)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return []

    return read_line


def action(tool: str, arguments: object = None) -> Action:
    """A tool's name and what it is aimed at, as one short line that is safe to print."""
    if isinstance(arguments, dict):
        arguments = next(
            (arguments[key] for key in (*_SUBJECTS, "description") if arguments.get(key)), ""
        )
    words = f"{tool} {arguments or ''}"[: 4 * _ACTION_LENGTH].split()
    text = "".join(filter(str.isprintable, " ".join(words)))
    return Action(text if len(text) <= _ACTION_LENGTH else text[: _ACTION_LENGTH - 1] + "…")
