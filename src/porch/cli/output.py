"""Printing. All text passes through `clean`, so an agent or an issue cannot drive the terminal."""

import json
import os
import sys
from collections.abc import Sequence

import click

from porch.errors import PorchError
from porch.visible import uncoloured, visible


def clean(text: str) -> str:
    return visible(uncoloured(text))


def say(
    text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False
) -> None:
    echo_styled(click.style(clean(text), fg=colour, bold=bold or None), err=err)


def echo_styled(text: str, *, err: bool = False) -> None:
    """Print text that is already clean, with its colours if the terminal wants them."""
    if os.environ.get("NO_COLOR"):
        text = click.unstyle(text)
    click.echo(text, err=err)


def print_json(data: object, *, indent: int | None = None, cacheable: bool = False) -> None:
    """A `cacheable` answer holds until a file changes, and may be given again without the work."""
    if indent:
        text = json.dumps(data, indent=indent)
    else:
        text = json.dumps(data, separators=(",", ":"))
    click.echo(text)
    cache = click.get_current_context().obj
    if cacheable and cache:
        cache.keep(text)


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], colours: Sequence[str | None] = ()
) -> None:
    """`colours` has one entry for each row, if it is given."""
    lines = aligned([header, *rows])
    say(lines[0])
    for index, line in enumerate(lines[1:]):
        say(line, colours[index] if colours else None)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return each row as one line, with the columns lined up."""
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return lines


def complain(error: PorchError) -> None:
    say(f"porch: {error.message}", "red", err=True)
    if error.hint:
        say(error.hint, err=True)


def complain_of_each(errors: Sequence[PorchError]) -> int:
    """Return the exit status of a command that went on despite these errors."""
    for error in errors:
        complain(error)
    return 1 if errors else 0


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
