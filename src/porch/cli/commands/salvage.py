"""`porch salvage`."""

import click

from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace
from porch.cli.output import say
from porch.views.salvage import KEPT_DAYS, list_saves


@click.command("salvage")
@optional_id
def command(id: str | None) -> None:
    """What porch has removed or undone, and how to get it back."""
    found = list_saves(open_workspace(), id)
    for one in found:
        save = one.save
        say(f"{save.made_at:%Y-%m-%d %H:%M} UTC, project {one.id}: {save.reason}", bold=True)
        for part in one.parts:
            say(f"  {part.what}")
            say(f"    {part.command}")
        say()
    if found:
        say(f"Each save is kept for {KEPT_DAYS} days.")
    else:
        say(f"Nothing is saved. What porch removes or undoes is kept for {KEPT_DAYS} days.")
