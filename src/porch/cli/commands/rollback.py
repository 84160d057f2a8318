"""`porch rollback`."""

import click

from porch.actions.decide import roll_back
from porch.cli.arguments import required_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_what_follows
from porch.cli.output import say


@click.command("rollback")
@required_id
@click.argument("phase")
def command(id: str, phase: str) -> None:
    """Go back to an earlier phase. The files stay as they are."""
    workspace = open_workspace()
    decision = roll_back(this_caller(workspace), workspace, id, phase)
    back = f"Project {decision.standing.id} is back in {phase}."
    say(f"{back} Its gates from there on will be asked again.")
    say_what_follows(decision)
