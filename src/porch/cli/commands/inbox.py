"""`porch inbox`."""

import click

from porch.actions.architect import read_inbox
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("inbox")
@click.argument("name", required=False)
@click.option("--wait", is_flag=True, help="Wait until there is news.")
def command(name: str | None, wait: bool) -> None:
    """Take an architect's news: its projects' moves, and its messages."""
    workspace = open_workspace()
    inbox = read_inbox(this_caller(workspace), workspace, name, wait=wait)
    for line in inbox.lines:
        say(f"[porch] {line}")
    if inbox.is_typed:
        say("porch types the news whenever this architect is idle, so there is no need to wait.")
    elif not inbox.lines:
        say("No news.")
