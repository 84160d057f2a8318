"""`porch send`."""

import click

from porch.actions.steer import send
from porch.cli.arguments import required_id, text_or_stdin
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say


@click.command("send")
@required_id
@click.argument("text")
@click.option("--interrupt", is_flag=True, help="End the builder's turn now, and go on with this.")
def command(id: str, text: str, interrupt: bool) -> None:
    """Tell the builder something, or answer it. - reads standard input."""
    workspace = open_workspace()
    caller = this_caller(workspace)
    decision = send(caller, workspace, id, text_or_stdin(text), interrupt=interrupt)
    standing = decision.standing
    gate = standing.status.waiting_gate()
    if gate:
        say(
            f"Kept for the builder's next turn. {gate} still waits; "
            "`porch reject` asks for a rework."
        )
    elif decision.wake:
        say(decision.wake.message)
        say("A turn that is under way starts again, with this.")
    elif standing.is_running and interrupt:
        say("Sent.")
    elif standing.is_running:
        say("Sent. The builder hears it when its turn ends.")
    elif standing.next_command == "merge":
        say("Kept, but no turn of the builder is due. `porch rollback` reopens the work.")
    elif standing.service_goes_on or standing.state == "queued":
        say("Kept for the builder's next turn.")
    else:
        say(f"Kept for the builder. To go on: porch {standing.next_command} {standing.id}")
