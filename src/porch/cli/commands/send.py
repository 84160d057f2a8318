"""`porch send`."""

import click

from porch.actions.architect import Posted, send_to_architect
from porch.actions.steer import send
from porch.cli.arguments import required_id, text_or_stdin
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.views.projects import names_project_or_issue


@click.command("send")
@required_id
@click.argument("text")
@click.option("--interrupt", is_flag=True, help="End the builder's turn now, and go on with this.")
def command(id: str, text: str, interrupt: bool) -> None:
    """Tell the builder something, or answer it. - reads standard input.

    As the ID, architect or architect:NAME tells an architect.
    """
    workspace = open_workspace()
    caller = this_caller(workspace)
    word, _, name = id.partition(":")
    if word == "architect" and not names_project_or_issue(workspace, id):
        if interrupt:
            raise click.UsageError("--interrupt is for builders.")
        _say_when_heard(send_to_architect(caller, workspace, name or None, text_or_stdin(text)))
        return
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


def _say_when_heard(posted: Posted) -> None:
    architect = f"The architect {posted.name}"
    if posted.is_typed_to:
        say(f"Sent. {architect} hears it once it is idle, and no one types in its terminal.")
    elif posted.is_running:
        say(f"Kept. {architect} is not in tmux, so it hears this through `porch inbox`.")
    else:
        say(f"Kept. {architect} is not running, and hears it when it next does.")
        if posted.last_words:
            say(f"porch has given up restarting it. The reason is in {posted.last_words}")
