"""`porch down`."""

import click

from porch.actions.up import down
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("down")
def command() -> None:
    """End the service and its agents. Nothing is lost."""
    workspace = open_workspace()
    if down(this_caller(workspace), workspace):
        say("The service is down. `porch up` goes on from here.")
    else:
        say("The service is not up.")
