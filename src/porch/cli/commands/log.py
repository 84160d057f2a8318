"""`porch log`."""

import click

from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace
from porch.cli.output import say
from porch.views.log import log_lines


@click.command("log")
@optional_id
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the run ends.")
def command(id: str | None, follow: bool) -> None:
    """What the agents and checks did, line by line."""
    for line in log_lines(open_workspace(), id, follow=follow):
        say(line)
