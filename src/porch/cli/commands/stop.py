"""`porch stop`."""

import click

from porch.actions.steer import stop
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("stop")
@optional_id
def command(id: str | None) -> None:
    """End a project's run and its agents. Nothing is lost."""
    workspace = open_workspace()
    halt = stop(this_caller(workspace), workspace, id)
    if halt.was_running:
        say(f"Stopped. To go on: porch run {halt.id}")
    else:
        say(f"Project {halt.id} is not running. `porch up` now leaves it alone.")
