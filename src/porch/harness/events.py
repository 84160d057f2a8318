"""What providers share in reading a CLI's JSON lines."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from porch.files import well_formed
from porch.harness.base import Action, Event, Fault, Retrying, Said, Spent, Started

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
_MAX_FIGURE = 1e15
_ODD_LINE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    OverflowError,
    OSError,
)


def json_lines(
    read: Callable[[Provider, dict[str, Any]], Iterable[Event]],
) -> Callable[[Provider, str], Iterable[Event]]:
    """Make `Harness.read` from a reader of JSON objects. Other lines hold no events."""

    @functools.wraps(read)
    def read_line(self: Provider, line: str) -> Iterable[Event]:
        if "{" not in line:
            return []
        try:
            # The reader is a generator, so only a list makes it raise in here.
            events = list(read(self, json.loads(line)))
            return [
                _with_well_formed_message(event) for event in events if _has_usable_values(event)
            ]
        except _ODD_LINE_ERRORS:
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


def _has_usable_values(event: Event) -> bool:
    """Say whether what an event took from the JSON has the types that the event declares."""
    match event:
        case Said():
            return isinstance(event.text, str)
        case Started():
            return isinstance(event.conversation, str) and event.conversation.isprintable()
        case Spent():
            tokens = event.tokens or 0
            usd = event.usd or 0
            if not isinstance(tokens, int) or not isinstance(usd, int | float):
                return False
            # NaN fails these comparisons too.
            return abs(tokens) < _MAX_FIGURE and abs(usd) < _MAX_FIGURE
    return True


def _with_well_formed_message(event: Event) -> Event:
    """Make a fault's message fit to be written in the record."""
    if isinstance(event, Retrying):
        return Retrying(replace(event.fault, message=well_formed(event.fault.message)))
    if isinstance(event, Fault):
        return replace(event, message=well_formed(event.message))
    return event
