"""`porch init`."""

import click

from porch.actions.init import init
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("init")
@click.argument("protocol")
@click.argument("id")
@click.argument("name")
@click.option("--base", metavar="B", help="The branch that the work goes into.")
def command(protocol: str, id: str, name: str, base: str | None) -> None:
    """Start a project in the current checkout."""
    workspace = open_workspace()
    standing, is_new = init(this_caller(workspace), workspace, protocol, id, name, base)
    what = "is created" if is_new else "already exists"
    phase = standing.status.phase
    say(f"Project {standing.id} {what}, in its {phase} phase: {standing.directory}")
    say(f"To see what to do: porch next {standing.id}")
