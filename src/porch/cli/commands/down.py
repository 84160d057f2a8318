"""`porch down`."""

from contextlib import suppress
from pathlib import Path

import click

from porch.actions.up import down
from porch.cli.context import this_caller
from porch.cli.output import say
from porch.errors import PorchError
from porch.project.workspace import Workspace


@click.command("down")
def command() -> None:
    """End the service and its agents. Nothing is lost."""
    workspace = None
    with suppress(PorchError):
        workspace = Workspace(Path.cwd())
    if down(this_caller(workspace), Path.cwd()):
        say("The service is down. `porch up` goes on from here.")
    else:
        say("The service is not up.")
