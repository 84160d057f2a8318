"""What porch says while it works. Whoever opened the workspace decides how to show it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from porch.status.usage import Usage

Tone = Literal["step", "action", "good", "bad", "warning", "output"]


class Notice(NamedTuple):
    tone: Tone
    text: str
    project: str = ""
    """Empty for a notice about the repository."""
    phase: str = ""
    usage: Usage | None = None


Listener = Callable[[Notice], None]


def ignore(notice: Notice) -> None:
    """The listener of a caller that shows nothing."""
