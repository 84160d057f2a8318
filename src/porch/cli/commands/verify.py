"""`porch verify`."""

import click

from porch.actions.decide import skip_verification
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("verify")
@optional_id
@click.option(
    "--skip", "reason", required=True, metavar="REASON", help="Why there is nothing to verify."
)
def command(id: str | None, reason: str) -> None:
    """Skip the verification after a merge. Its gate still waits."""
    workspace = open_workspace()
    decision = skip_verification(this_caller(workspace), workspace, id, reason)
    approval = f"porch approve {decision.standing.id} {decision.gate}"
    say(f"Verification is skipped. A person still decides: {approval}")
