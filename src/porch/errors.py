"""The errors that users see."""


class PorchError(Exception):
    """A cause, and the next thing to do about it. Shown without a traceback."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class Refused(PorchError):
    """The request is well formed, but the project's rules or position do not allow it."""


class NotInstalled(PorchError):
    """A program that porch needs is not there."""
