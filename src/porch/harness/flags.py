"""Reads the user's own command line, so that a provider adds nothing that conflicts with it.

`names` are the spellings of an option, such as `--model` and `-m`. The first word of a command is
its executable, and is never taken for an option.
"""

from collections.abc import Sequence


def has(command: Sequence[str], *names: str) -> bool:
    """Whether the command has any of these options."""
    return any(_attached_value(word, names) is not None for word in command[1:])


def default(command: Sequence[str], value: str | None, *names: str) -> list[str]:
    """The words that set an option to `value`. Empty if there is no value, or it is set already."""
    if not value or has(command, *names):
        return []
    return [names[0], value]


def take(command: Sequence[str], *names: str, values: float = 1) -> tuple[list[str], list[str]]:
    """The command without these options, and their values. Each has up to `values` of them."""
    rest = [command[0]]
    taken = []
    values_to_come = 0.0
    for word in command[1:]:
        attached = _attached_value(word, names)
        if attached:
            taken.append(attached)
            values_to_come = 0
        elif attached is not None:
            values_to_come = values
        elif values_to_come and not _looks_like_option(word):
            taken.append(word)
            values_to_come -= 1
        else:
            rest.append(word)
            values_to_come = 0
    return rest, taken


def without(command: Sequence[str], *names: str, values: float = 1) -> list[str]:
    """The command without these options, each of which has up to `values` values."""
    rest, _ = take(command, *names, values=values)
    return rest


def _looks_like_option(word: str) -> bool:
    # A value may begin with a dash too, as the rule "- be brief" does.
    return word.startswith("-") and " " not in word


def _attached_value(word: str, names: Sequence[str]) -> str | None:
    """The value in `--name=value` or `-nvalue`; empty for the bare option; None for other words."""
    for name in names:
        if not word.startswith(name):
            continue
        remainder = word.removeprefix(name)
        if not remainder or remainder.startswith("="):
            return remainder.removeprefix("=")
        # Only a short option has its value right after it: --model-dir is not --model.
        if len(name) == 2:
            return remainder
    return None
