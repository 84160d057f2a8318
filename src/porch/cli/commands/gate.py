"""`porch gate`."""

import click

from porch.actions.hand_in import ask_gate
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_gate_waits
from porch.cli.output import say


@click.command("gate")
@optional_id
def command(id: str | None) -> None:
    """Ask for the phase's gate, once its checks pass."""
    workspace = open_workspace()
    standing = ask_gate(this_caller(workspace), workspace, id)
    if standing.status.waiting_gate():
        say_gate_waits(standing)
    else:
        say(f"No gate needs asking. To go on: porch next {standing.id}")
