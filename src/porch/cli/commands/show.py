"""`porch show`."""

import click

from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace
from porch.cli.gate_text import show_gate
from porch.views.gate import gate_summary


@click.command("show")
@optional_id
def command(id: str | None) -> None:
    """What the waiting gate asks you to judge."""
    show_gate(gate_summary(open_workspace(), id))
