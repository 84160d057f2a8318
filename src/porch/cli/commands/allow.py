"""`porch allow`."""

import click

from porch.actions.allow import Confirm, allow
from porch.actions.approve import APPROVAL_FLAG
from porch.cli.arguments import required_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_what_follows
from porch.cli.output import say


@click.command("allow")
@required_id
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    APPROVAL_FLAG, "explicit", is_flag=True, help="Do not show and ask. Needed without a terminal."
)
def command(id: str, paths: tuple[str, ...], explicit: bool) -> int:
    """Allow what porch took for a secret, or a large file."""
    workspace = open_workspace()
    caller = this_caller(workspace)
    confirm: Confirm | None = _show_and_ask
    if explicit:
        caller = caller._replace(channel="flag")
        confirm = None
    allowance = allow(caller, workspace, id, paths, confirm=confirm)
    if allowance.decision is None:
        say("Nothing is allowed.")
        return 1
    for description in allowance.allowed:
        say(f"Allowed {description}.", "green")
    say_what_follows(allowance.decision)
    return 0


def _show_and_ask(descriptions: list[str]) -> bool:
    for description in descriptions:
        say(f"Found {description}.")
    return click.confirm("Let that be committed and pushed?")
