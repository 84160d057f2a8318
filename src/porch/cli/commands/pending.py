"""`porch pending`."""

import click

from porch.cli.arguments import json_flag
from porch.cli.context import open_workspace
from porch.cli.output import complain_of_each, print_json, print_table, say
from porch.status.times import milliseconds_since
from porch.views import projects
from porch.views.wording import duration


@click.command("pending")
@json_flag
def command(as_json: bool) -> int:
    """The gates that wait for a person, oldest first, and what is blocked."""
    workspace = open_workspace(json=as_json)
    pending = projects.pending(workspace)
    if as_json:
        cacheable = not pending.errors and not workspace.asked_remote
        print_json([gate._asdict() for gate in pending.gates], cacheable=cacheable)
        return complain_of_each(pending.errors)
    if pending.gates:
        rows = []
        for gate in pending.gates:
            age = duration(milliseconds_since(gate.requested_at) / 1000)
            rows.append((gate.id, gate.risk or "?", gate.gate, age, gate.title))
        print_table(("ID", "RISK", "GATE", "WAITING", "TITLE"), rows)
    for standing in pending.blocked:
        say(f"Project {standing.id} is blocked: {standing.reason}", "red")
    if not pending.gates and not pending.blocked and not pending.errors:
        say("No gate is waiting.")
    return complain_of_each(pending.errors)
