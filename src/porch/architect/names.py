"""Architects' names. A name becomes a file's, so it is kept plain."""

import re

from porch.errors import PorchError

NAME_VARIABLE = "PORCH_ARCHITECT_NAME"


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9-]{0,63}", text))


def checked_name(text: str) -> str:
    if not is_name(text):
        raise PorchError(
            f"{text[:80]!r} cannot be an architect's name.",
            "Use lower-case letters, digits and hyphens, starting with a letter; "
            "64 characters at most.",
        )
    return text
