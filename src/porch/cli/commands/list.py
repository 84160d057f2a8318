"""`porch list`."""

import click

from porch.cli.arguments import json_flag
from porch.cli.commands.status import STATE_COLOURS
from porch.cli.context import open_workspace
from porch.cli.output import complain_of_each, print_json, print_table, say
from porch.project.standing import Standing
from porch.views import projects
from porch.views.status_json import status_json

_HEADER = ("ID", "PROTOCOL", "PHASE", "STATE", "TITLE")


@click.command("list")
@json_flag
def command(as_json: bool) -> int:
    """Every project."""
    overview = projects.overview(open_workspace(json=as_json))
    standings = sorted(overview.standings, key=_order)
    if as_json:
        print_json([status_json(standing) for standing in standings])
    elif standings:
        colours = [STATE_COLOURS.get(standing.state) for standing in standings]
        print_table(_HEADER, [_row(standing) for standing in standings], colours)
    elif not overview.errors:
        say('There is no project here yet. Start one with `porch run "what to do"`.')
    return complain_of_each(overview.errors)


def _order(standing: Standing) -> tuple[bool, str]:
    """What needs attention comes last, beside the prompt."""
    is_active = standing.state not in ("finished", "abandoned")
    return is_active, standing.status.updated_at or ""


def _row(standing: Standing) -> tuple[str, ...]:
    status = standing.status
    state = "to merge" if standing.is_unmerged and not status.blocked else standing.state
    return status.id, status.protocol, status.phase, state, status.subject or status.title
