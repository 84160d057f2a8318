"""`porch reject`."""

import click

from porch.actions.decide import reject
from porch.cli.arguments import optional_gate, required_id, text_or_stdin
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("reject")
@required_id
@optional_gate
@click.option(
    "--message",
    "-m",
    required=True,
    metavar="TEXT",
    help="What should change. - reads standard input.",
)
def command(id: str, gate: str | None, message: str) -> None:
    """Send the work at a waiting gate back, with a comment."""
    workspace = open_workspace()
    decision = reject(this_caller(workspace), workspace, id, gate, text_or_stdin(message))
    standing = decision.standing
    text = f"Rejected {decision.gate}."
    if standing.next_command in ("run", "next") and not standing.on_workers:
        text += f" To have it reworked: porch {standing.next_command} {standing.id}"
    say(text)
    if decision.wake:
        say(decision.wake.message)
