"""Looks into the user's own command line, so that a provider adds nothing that conflicts with it."""

from collections.abc import Sequence


def has(command: Sequence[str], *names: str) -> bool:
    return any(_value(word, names) is not None for word in command[1:])


def default(command: Sequence[str], value: str | None, *names: str) -> list[str]:
    """The first of `names` with `value`, unless there is no value or the user has given that option."""
    return [names[0], value] if value and not has(command, *names) else []


def take(command: Sequence[str], *names: str, values: float = 1) -> tuple[list[str], list[str]]:
    """The command without these options, and their values. Each has up to `values` of them."""
    rest, taken, wanted = [command[0]], [], 0.0
    for word in command[1:]:
        if (attached := _value(word, names)) is not None:
            taken += [attached] if attached else []
            wanted = 0 if attached else values
        elif wanted and not (word.startswith("-") and " " not in word):
            taken.append(word)
            wanted -= 1
        else:
            rest.append(word)
            wanted = 0
    return rest, taken


def without(command: Sequence[str], *names: str, values: float = 1) -> list[str]:
    return take(command, *names, values=values)[0]


def _value(word: str, names: Sequence[str]) -> str | None:
    """None if the word is none of these options; else the value in `--name=value` or `-nvalue`, or ''."""
    for name in names:
        if (
            word == name
            or word.startswith(name + "=")
            or (len(name) == 2 and word.startswith(name))
        ):
            return word[len(name) :].removeprefix("=")
    return None
