"""What providers share in reading a CLI's JSON lines."""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from porch.files import well_formed
from porch.harness.base import (
    Action,
    Event,
    Fault,
    Retrying,
    Said,
    Spent,
    Started,
    TokenCount,
    Using,
)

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
_MODEL_NAME_LENGTH = 200
_SAVED_LINE_BYTES = 16 * 1024 * 1024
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
        return _events_in(line, functools.partial(read, self))

    return read_line


def saved_events(path: Path, read: Callable[[dict[str, Any]], Iterable[Event]]) -> Iterator[Event]:
    """The events in a file of JSON lines that a CLI has saved. An unreadable one has none."""
    # In a sandbox the agent can put a link or a pipe in the file's place.
    if path.is_symlink() or not path.is_file():
        return
    try:
        with path.open("rb") as file:
            while line := file.readline(_SAVED_LINE_BYTES):
                yield from _events_in(line.decode(errors="replace"), read)
    except OSError:
        return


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


def token_count(usage: Mapping[str, int | None], model: str | None = None) -> TokenCount:
    """Read a `usage` object of the form that Anthropic's API has."""
    return TokenCount(
        input=usage.get("input_tokens") or 0,
        output=usage.get("output_tokens") or 0,
        cache_read=usage.get("cache_read_input_tokens") or 0,
        cache_write=usage.get("cache_creation_input_tokens") or 0,
        model=model,
    )


def total_tokens(usage: Mapping[str, int | None]) -> int:
    """All the tokens in a `usage` object of the form that Anthropic's API has."""
    return token_count(usage).total


def _events_in(line: str, read: Callable[[dict[str, Any]], Iterable[Event]]) -> list[Event]:
    if "{" not in line:
        return []
    try:
        # The reader is a generator, so only a list makes it raise in here.
        events = list(read(json.loads(line)))
        return [_with_well_formed_message(event) for event in events if _has_usable_values(event)]
    except _ODD_LINE_ERRORS:
        # CLIs print warnings among their events, and change the events between versions.
        return []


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
        case Using():
            return _is_model_name(event.model)
        case Spent():
            if not isinstance(event.call, str | None):
                return False
            if not all(_is_usable_count(count) for count in event.counts):
                return False
            tokens = event.tokens or 0
            usd = event.usd or 0
            if not isinstance(tokens, int) or not isinstance(usd, int | float):
                return False
            # NaN fails these comparisons too.
            return abs(tokens) < _MAX_FIGURE and abs(usd) < _MAX_FIGURE
    return True


def _is_model_name(name: object) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= _MODEL_NAME_LENGTH


def _is_usable_count(count: TokenCount) -> bool:
    if count.model is not None and not _is_model_name(count.model):
        return False
    figures = (count.input, count.output, count.cache_read, count.cache_write)
    return all(isinstance(figure, int) and abs(figure) < _MAX_FIGURE for figure in figures)


def _with_well_formed_message(event: Event) -> Event:
    """Make a fault's message fit to be written in the record."""
    if isinstance(event, Retrying):
        return Retrying(replace(event.fault, message=well_formed(event.fault.message)))
    if isinstance(event, Fault):
        return replace(event, message=well_formed(event.message))
    return event
