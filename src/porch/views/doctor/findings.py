"""What the doctor reports."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from porch.errors import PorchError

Level = Literal["ok", "note", "warning", "error"]


class Diagnosis(NamedTuple):
    topic: str
    level: Level
    """`error` is only for what would stop a run of the default protocol."""
    text: str
    hint: str = ""


def attempt(topic: str, level: Level, look: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
    """Yield what a generator finds. If it fails, that is one more finding, at this level."""
    try:
        yield from look
    except (PorchError, OSError) as error:
        yield failure(topic, level, error)


def failure(topic: str, level: Level, error: PorchError | OSError) -> Diagnosis:
    if isinstance(error, PorchError):
        return Diagnosis(topic, level, error.message, error.hint)
    return Diagnosis(topic, level, str(error))
