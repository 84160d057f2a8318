"""The errors that users see."""

from porch import lazy


class PorchError(Exception):
    """A cause, and the next thing to do about it. Shown without a traceback."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        if self.hint:
            return f"{self.message}\n{self.hint}"
        return self.message


class Refused(PorchError):
    """The request is well formed, but the project's rules or position do not allow it."""


class Busy(Refused):
    """What stands in the way passes by itself, so the same request can succeed later."""


class NotInstalled(PorchError):
    """A program that porch needs is not there."""


class Stopped(PorchError):
    """A person ran `porch stop`."""


class PutOff(Stopped):
    """The service launches no agent for this project now, and will later."""


class UnknownProject(PorchError):
    """No checkout and no branch has a record with this id."""


class Superseded(Refused):
    """Another command moved the project while this one was working."""


def first_few(names: list[str], most: int = 5) -> str:
    """Join names for a message, and say how many are left out."""
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def suggestion(word: str, known: list[str]) -> str:
    """Return a hint for a misspelt word: the closest known word, or else all of them."""
    close = lazy.difflib.get_close_matches(word, known, n=1)
    if close:
        return f"Did you mean {close[0]!r}?"
    if not known:
        return "Known: none."
    return f"Known: {', '.join(known)}."
