"""`porch merge`."""

import click

from porch.actions.merge import Merge, merge
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.status.names import RECORDS_BRANCH


@click.command("merge")
@optional_id
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=1800,
    metavar="SECONDS",
    help="How long to wait for CI.",
)
def command(id: str | None, timeout: float) -> None:
    """Merge exactly what was approved, once CI is green."""
    workspace = open_workspace()
    result = merge(this_caller(workspace), workspace, id, timeout)
    standing = result.standing
    say(describe_merge(result), "green")
    if standing.state == "waiting":
        gate = standing.status.waiting_gate()
        say(f"When you have verified it: porch approve {standing.id} {gate}")
    elif standing.next_command == "cleanup":
        say(f"To remove its worktree: porch cleanup {standing.id}")


def describe_merge(result: Merge) -> str:
    standing = result.standing
    pull = result.pull
    if pull and pull.number:
        return f"Merged #{pull.number} into {pull.base}."
    if pull:
        return f"Merged {pull.branch} into {pull.base}."
    if result.outcome == "archived":
        return f"The finished record of project {standing.id} is on {RECORDS_BRANCH}."
    if result.outcome == "verifying":
        gate = standing.position.gate_name
        return f"The work is merged. {gate} is next: `porch run {standing.id}`."
    if result.outcome == "already in base":
        return f"Project {standing.id} is already in {standing.landed_in}."
    return f"Project {standing.id} is already merged into {standing.landed_in}."
