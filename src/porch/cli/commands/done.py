"""`porch done`."""

import click

from porch.actions import hand_in
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_gate_waits
from porch.cli.output import say
from porch.project.standing import Standing


@click.command("done")
@optional_id
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Only record this pull request.")
@click.option("--branch", metavar="B", help="Its branch.")
@click.option(
    "--merged",
    type=click.IntRange(1),
    metavar="N",
    help="Only record that this pull request is merged.",
)
def command(id: str | None, pr: int | None, branch: str | None, merged: int | None) -> None:
    """Say that the work is done: run the checks, and take a step."""
    if bool(pr) != bool(branch) or (pr and merged):
        raise click.UsageError("--pr goes with --branch, and not with --merged.")
    workspace = open_workspace()
    caller = this_caller(workspace)
    if pr and branch:
        hand_in.record_pull_request(caller, workspace, id, pr, branch)
        say(f"Recorded PR #{pr}.")
    elif merged:
        hand_in.record_merge(caller, workspace, id, merged)
        say(f"Recorded that PR #{merged} is merged.")
    else:
        _say_where(hand_in.done(caller, workspace, id))


def _say_where(standing: Standing) -> None:
    id = standing.id
    if standing.state in ("finished", "abandoned"):
        say(f"Project {id} is {standing.state}.", "green")
    elif standing.status.waiting_gate():
        say_gate_waits(standing)
    elif standing.position.step == "review":
        say(f"Project {id} awaits its review. To go on: porch next {id}", "green")
    else:
        say(f"Project {id} is in {standing.status.step_name}. To go on: porch next {id}", "green")
