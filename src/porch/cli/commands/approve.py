"""`porch approve`."""

from pathlib import Path

import click

from porch.actions.approve import APPROVAL_FLAG, Confirm, approve
from porch.cli.arguments import key_option, optional_gate, required_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.gate_text import show_gate
from porch.cli.hints import say_what_follows
from porch.cli.output import say
from porch.views.gate import GateSummary


@click.command("approve")
@required_id
@optional_gate
@click.option(
    "--message",
    "-m",
    metavar="TEXT",
    help="What you verified by hand. It reaches the pull request.",
)
@key_option
@click.option(
    "--as-edited", is_flag=True, help="You edited the document, and approve your version."
)
@click.option(
    APPROVAL_FLAG, "explicit", is_flag=True, help="Do not show and ask. Needed without a terminal."
)
def command(
    id: str,
    gate: str | None,
    message: str | None,
    key: Path | None,
    as_edited: bool,
    explicit: bool,
) -> int:
    """Approve the content at a waiting gate."""
    workspace = open_workspace()
    caller = this_caller(workspace)
    confirm: Confirm | None = _show_and_ask
    if explicit:
        caller = caller._replace(channel="flag")
        confirm = None
    approval = approve(
        caller, workspace, id, gate, confirm=confirm, as_edited=as_edited, comment=message, key=key
    )
    decision = approval.decision
    if approval.outcome == "declined":
        rejection = f'porch reject {decision.standing.id} -m "what to change"'
        say(f"Not approved. To ask for changes: {rejection}")
        return 1
    if approval.outcome == "already approved":
        say(f"{decision.gate} is already approved.")
    else:
        say(f"Approved {decision.gate}.", "green")
        say_what_follows(decision)
    return 0


def _show_and_ask(summary: GateSummary) -> bool:
    show_gate(summary)
    return click.confirm(f"Approve {summary.gate}?")
