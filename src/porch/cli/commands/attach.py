"""`porch attach`."""

import click

from porch.actions.run import run
from porch.actions.steer import attach
from porch.cli.arguments import optional_id
from porch.cli.attendants import Terminal
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_how_run_ended
from porch.cli.output import say
from porch.run.options import RunOptions


@click.command("attach")
@optional_id
def command(id: str | None) -> int:
    """Take over the builder's conversation in its own interface."""
    workspace = open_workspace(running=True)
    caller = this_caller(workspace)
    halt = attach(caller, workspace, id)
    if not halt.was_running:
        say(f"Back in porch. To go on: porch run {halt.id}")
        return 0
    standing = run(caller, workspace, halt.id, RunOptions(), Terminal(caller, workspace))
    return say_how_run_ended(standing)
