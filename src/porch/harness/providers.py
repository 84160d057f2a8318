"""The harnesses that porch has code for: the built-in ones, and plug-ins. Each loads on use."""

import functools
from typing import TYPE_CHECKING

from porch import lazy
from porch.errors import PorchError
from porch.harness.markers import MARKERS

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from porch.harness.base import Harness

BUILT_IN = {
    "claude": "porch.harness.claude:Claude",
    "codex": "porch.harness.codex:Codex",
    "gemini": "porch.harness.gemini:Gemini",
    "opencode": "porch.harness.opencode:OpenCode",
    "grok": "porch.harness.grok:Grok",
}
"""In order of preference. A harness's name is also its executable's."""

_loaded_plug_ins: "dict[str, Harness]" = {}


def names() -> list[str]:
    """The names of the built-in harnesses, then of the plug-ins."""
    return list(dict.fromkeys([*BUILT_IN, *_entry_points()]))


def exists(name: str) -> bool:
    """Whether a built-in harness or a plug-in has this name."""
    # Looking for plug-ins reads the metadata of every installed package, so it comes last.
    return name in BUILT_IN or name in _entry_points()


def load(name: str) -> "Harness":
    """The provider of a harness that exists. A plug-in cannot replace a built-in one."""
    if name in BUILT_IN:
        return _load_built_in(name)
    if name not in _loaded_plug_ins:
        _loaded_plug_ins[name] = _load_plug_in(name)
    return _loaded_plug_ins[name]


def markers() -> set[str]:
    """The variables by which any known CLI recognises that it runs inside another agent."""
    found: set[str] = set()
    for name in BUILT_IN:
        found.update(MARKERS[name])
    # A plug-in that nobody has asked for stays unloaded, so a broken one stops nothing else.
    for plug_in in list(_loaded_plug_ins.values()):
        found.update(plug_in.markers)
    return found


@functools.cache
def _load_built_in(name: str) -> "Harness":
    harness: Harness = lazy.load(BUILT_IN[name])()
    return harness


def _load_plug_in(name: str) -> "Harness":
    entry = _entry_points()[name]
    try:
        harness: Harness = entry.load()()
        if harness.name != name:
            raise ValueError(f"it calls itself {harness.name!r}")
        # Every later launch reads the markers, so bad ones must fail here, with the plug-in's name.
        iter(harness.markers)
    except Exception as error:
        raise PorchError(
            f"The harness plug-in {name!r} ({entry.value}) cannot be loaded: {error!r}.",
            "Update or uninstall the package that provides it.",
        ) from None
    return harness


@functools.cache
def _entry_points() -> "dict[str, EntryPoint]":
    entry_points = lazy.load("importlib.metadata:entry_points")
    return {entry.name: entry for entry in entry_points(group="porch.harnesses")}
