"""Finds how much of a batch can land, with few runs of the checks. It does no I/O."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Passes = Callable[[int, bool], bool]
"""Tests the base with its first so many members. The flag is set for a second try."""


class Verdict(NamedTuple):
    passing: int
    """How many members, from the first on, have passed together."""
    blame: Literal["next member", "base"] | None = None


def search(count: int, passes: Passes) -> Verdict:
    """Halve a batch of `count` members. Nothing is blamed unless it has failed twice."""
    if passes(count, False) or passes(count, True):
        return Verdict(count)

    passing = 0
    failing = [count]  # The shortest is last.
    while True:
        shortest = failing[-1]
        if shortest > passing + 1:
            middle = (passing + shortest) // 2
            if passes(middle, False):
                passing = middle
            else:
                failing.append(middle)
        elif shortest < count and passes(shortest, True):
            passing = failing.pop()  # That failure was flaky, so the search goes on behind it.
        else:
            break

    if passing == 0 and not passes(0, False) and not passes(0, True):
        return Verdict(0, "base")
    return Verdict(passing, "next member")
