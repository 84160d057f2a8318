"""Loads the parts of porch whose libraries are optional."""

from typing import Any

from porch import lazy
from porch.errors import NotInstalled


def load_extra(place: str, extra: str, needed_by: str = "This") -> Any:
    """Return `module:attribute`, or say which of porch's extras must be installed for it."""
    try:
        return lazy.load(place)
    except ModuleNotFoundError as error:
        raise NotInstalled(
            f"{needed_by} needs {error.name}, which is not installed.",
            f"Install porch with its {extra} extra: "
            f"`pip install '.[{extra}]'` in porch's own checkout.",
        ) from None
