"""`porch memory`."""

import sys

import click

from porch.actions.architect import save_memory
from porch.cli.arguments import text_or_stdin
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.views.architect import recall_memory


@click.group("memory")
def command() -> None:
    """Show or save what an architect remembers."""


@command.command()
@click.argument("name", required=False)
def show(name: str | None) -> None:
    """The banner, the current state and the latest entry."""
    recalled = recall_memory(open_workspace(), name)
    say(recalled.text or f"{recalled.path.name} is empty.")


@command.command()
@click.argument("name", required=False)
@click.option(
    "--log", "entry", required=True, metavar="TEXT", help="What has changed since the last save."
)
def save(name: str | None, entry: str) -> None:
    """Replace the current state with standard input, and add a dated entry."""
    workspace = open_workspace()
    saved = save_memory(this_caller(workspace), workspace, name, _read_state, entry)
    text = f"Saved {saved.path.relative_to(workspace.repo.main)}."
    if saved.archive:
        text += f" What it no longer holds is in {saved.archive.name}."
    say(text)
    if not saved.fits_screen:
        workspace.warn(
            "It is longer than one screen. Shorten the state, or edit the file's other sections."
        )


def _read_state() -> str:
    if sys.stdin.isatty():
        say("Type the current state, and end it with Ctrl-D.", err=True)
    return text_or_stdin("-")
