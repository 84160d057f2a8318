"""Fills in the shell scripts that acts are made of."""

import re

from benchmarks.simulation.steps import Dice


def fill(template: str, dice: Dice, **names: str) -> str:
    """Put a new token for each `TOKEN`, and a value for each `{name}`. `{n}` is the step's name."""
    script = template.format(n=dice.name, **names)
    return re.sub("TOKEN", lambda _: dice.token(), script)
