"""`porch show`."""

import click

from porch.cli.arguments import json_flag, optional_id
from porch.cli.context import open_workspace
from porch.cli.gate_text import show_gate
from porch.cli.output import print_json
from porch.views.gate import gate_summary
from porch.views.gate_json import gate_json


@click.command("show")
@optional_id
@json_flag
def command(id: str | None, as_json: bool) -> None:
    """What the waiting gate asks you to judge."""
    summary = gate_summary(open_workspace(json=as_json), id)
    if as_json:
        print_json(gate_json(summary))
    else:
        show_gate(summary)
