"""`porch next`."""

import click

from porch.actions.next_tasks import next_tasks
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import print_json
from porch.errors import PorchError


@click.command("next")
@optional_id
def command(id: str | None) -> int:
    """Print what to do next, as JSON."""
    try:
        workspace = open_workspace(json=True)
        answer = next_tasks(this_caller(workspace), workspace, id)
    except PorchError as error:
        # Programs written for Codev's porch read an error from standard output.
        failure = {"status": "error", "phase": "unknown", "iteration": 0, "error": str(error)}
        print_json(failure, indent=2)
        raise
    print_json(answer.as_json(), indent=2)
    return 1 if answer.outcome == "error" else 0
