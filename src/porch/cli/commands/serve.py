"""`porch serve`."""

from pathlib import Path

import click

from porch.actions.caller import authorize, identify
from porch.cli.arguments import key_option, port_option
from porch.cli.context import open_workspace
from porch.cli.output import say
from porch.extras import load_extra


@click.command("serve")
@port_option
@key_option
def command(port: int, key: Path | None) -> int:
    """Read, decide and merge projects in a browser, until Ctrl-C."""
    workspace = open_workspace()
    caller = identify(workspace, "web")
    authorize(caller, workspace, "serve")  # Now, and not only when a button is pressed.
    serve = load_extra("porch.web.server:serve", "web", needed_by="The page")
    serve(caller, workspace, key, port, announce_page)
    return 130


def announce_page(address: str) -> None:
    # No browser is started, since its arguments would show the secret to every process.
    say(address, bold=True)
    say("Open this address. Whoever has it can decide as you, so give it to no agent.", err=True)
