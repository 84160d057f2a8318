"""Finds the settings that porch ignores, though their author seems to have meant them for it.

Codev's tools share the file, so an unknown key cannot be an error. One that is nearly a real
key, or is a real key in the wrong place, gets a warning.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

from porch import lazy
from porch.config.model import Config
from porch.config.sections import Section

KnownNames = Mapping[str, Callable[[], Collection[str]]]
"""For a setting whose keys are names, such as `byProtocol`, a function that lists the real ones."""

# Keys of Codev's other tools, by the key of the section that holds them.
_CODEV_KEYS = {
    "": ("consult", "dashboard", "framework", "roles", "templates", "terminal"),
    "porch": ("autoOpenArtifacts",),
    "shell": ("shell",),
    "harness": ("roleScriptFragment", "roleScriptEnv"),
    "worktree": ("devUrls",),
}
_ARTIFACTS_KEYS = ("backend", "command", "scope")
_REVIEW_TYPES = ("spec", "plan", "impl", "pr")
_MIN_SIMILARITY = 0.85
# Many short words are one letter apart, so these must be in the right place or spelt right.
_SHORT_KEY = 4


class _Key(NamedTuple):
    """What a real key holds."""

    section: type[Section] | None
    """The model of its value, or of each of its entries. None for a plain value."""
    has_names: bool
    """Whether it holds entries that the user names."""


class Slip(NamedTuple):
    """A key that has no effect, and the one that seems meant. Both are paths with dots."""

    written: str
    meant: str
    has_dots: bool = False
    """Whether the dots were typed into one key, where each level needs an object."""

    def __str__(self) -> str:
        meant = self.meant
        if self.has_dots:
            meant = "..."
            for part in reversed(self.meant.split(".")):
                meant = f'{{"{part}": {meant}}}'
        return f"{self.written!r} is not a setting, and has no effect. Did you mean {meant!r}?"


def ignored_keys(data: object, names: KnownNames) -> list[Slip]:
    """Return each such key in one file's settings."""
    names = {"modelsByType": lambda: _REVIEW_TYPES, **names}
    return list(_in_section(data, Config, "", "", names))


def _in_section(
    data: object, section: type[Section], path: str, section_key: str, names: KnownNames
) -> Iterator[Slip]:
    """`path` is empty at the top, and otherwise ends with a dot."""
    if not isinstance(data, dict):
        return
    real_keys = _keys_of(section)
    for key, value in data.items():
        if key in real_keys:
            yield from _in_value(value, real_keys[key], path, key, names)
            continue
        if key in _CODEV_KEYS.get(section_key, ()):
            continue
        meant = _nearest(key, real_keys)
        if meant:
            yield Slip(path + key, path + meant)
            continue
        # Any other key of `forge` is a variable for the user's own commands.
        if section_key == "forge" and not isinstance(value, dict):
            continue
        meant = _real_place(key)
        if meant:
            yield Slip(path + key, meant, has_dots="." in key)


def _in_value(value: object, real: _Key, path: str, key: str, names: KnownNames) -> Iterator[Slip]:
    if not isinstance(value, dict):
        return
    path = f"{path}{key}."
    if key == "artifacts":
        yield from _misspelt(value, _ARTIFACTS_KEYS, path)
    if key in names:
        yield from _misspelt(value, names[key](), path)
    if real.section is None:
        return
    if not real.has_names:
        yield from _in_section(value, real.section, path, key, names)
        return
    for name, entry in value.items():
        yield from _in_section(entry, real.section, f"{path}{name}.", key, names)


def _misspelt(keys: Collection[str], real_keys: Collection[str], path: str) -> Iterator[Slip]:
    for key in keys:
        if key in real_keys:
            continue
        meant = _nearest(key, real_keys)
        if meant:
            yield Slip(path + key, path + meant)


@cache
def _keys_of(section: type[Section]) -> dict[str, _Key]:
    keys = {}
    for name, field in section.model_fields.items():
        has_names = get_origin(field.annotation) is dict
        keys[field.alias or name] = _Key(_section_in(field.annotation), has_names)
    return keys


def _section_in(annotation: Any) -> type[Section] | None:
    """Return the model that a type is, or that it holds."""
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Section):
            return candidate
    return None


def _real_place(key: str) -> str | None:
    """Return where a key belongs, if it is a real one from elsewhere, or a path with dots."""
    first, dot, rest = key.partition(".")
    places = _places()
    meant = _nearest(first, places)
    if meant is None or (len(meant) <= _SHORT_KEY and meant != first):
        return None
    return places[meant] + dot + rest


@cache
def _places() -> dict[str, str]:
    """Map each key that has a fixed place to its path. The one nearest the top wins."""
    places: dict[str, str] = {}
    sections: list[tuple[str, type[Section]]] = [("", Config)]
    for path, section in sections:
        for key, real in _keys_of(section).items():
            places.setdefault(key, path + key)
            # The keys of a rule have no fixed place, since the rules are a list.
            if real.section and not real.has_names and key != "policy":
                sections.append((f"{path}{key}.", real.section))
    return places


def _nearest(key: str, real_keys: Collection[str]) -> str | None:
    """Return the real key that differs only in case, in separators, or by a slip."""
    by_letters = {_letters(real): real for real in real_keys}
    letters = _letters(key)
    if letters in by_letters:
        return by_letters[letters]
    for real_letters, real in by_letters.items():
        if _is_one_slip(letters, real_letters):
            return real
    similar = lazy.difflib.get_close_matches(letters, by_letters, n=1, cutoff=_MIN_SIMILARITY)
    if similar:
        return by_letters[similar[0]]
    return None


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key)).lower()


def _is_one_slip(typed: str, real: str) -> bool:
    """Say whether a letter was added, left out, replaced, or swapped with the next."""
    same = 0
    while same < min(len(typed), len(real)) and typed[same] == real[same]:
        same += 1
    typed, real = typed[same:], real[same:]
    is_swapped = typed[:2] == real[:2][::-1] and typed[2:] == real[2:]
    return is_swapped or typed[1:] == real or typed == real[1:] or typed[1:] == real[1:]
