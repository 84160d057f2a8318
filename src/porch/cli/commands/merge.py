"""`porch merge`."""

import click

from porch.actions.merge import CI_SECONDS, Merge, merge
from porch.actions.train import land
from porch.cli.arguments import any_ids
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.project.workspace import Workspace
from porch.status.names import RECORDS_BRANCH
from porch.views import finishing

_COLOURS = {"landed": "green", "sent back": "yellow", "waiting": "yellow", "refused": "red"}


@click.command("merge")
@any_ids
@click.option("--all", "every", is_flag=True, help="Merge every project that is approved.")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=CI_SECONDS,
    metavar="SECONDS",
    help="How long to wait for CI.",
)
def command(ids: tuple[str, ...], every: bool, timeout: float) -> None:
    """Merge exactly what was approved, once CI is green.

    Several projects are tested together, landed in order, and cleaned up.
    """
    if ids and every:
        raise click.UsageError("Give ids or --all, not both.")
    workspace = open_workspace()
    if every:
        _merge_together(workspace, finishing.ready_to_merge(workspace), timeout)
    elif len(ids) > 1:
        _merge_together(workspace, list(ids), timeout)
    else:
        _merge_one(workspace, next(iter(ids), None), timeout)


def _merge_together(workspace: Workspace, ids: list[str], timeout: float) -> None:
    train = land(this_caller(workspace), workspace, ids, timeout)
    if not train.outcomes:
        say("No project is ready to be merged.")
        return
    width = max(len(outcome.id) for outcome in train.outcomes)
    for outcome in train.outcomes:
        say(f"{outcome.id:{width}}  {outcome.result}", _COLOURS[outcome.result])
        for line in [*outcome.reason.splitlines(), *outcome.hint.splitlines()]:
            say(f"{'':{width}}  {line}")
    landed = [outcome for outcome in train.outcomes if outcome.result == "landed"]
    say(f"{len(landed)} of {len(train.outcomes)} landed.")
    if len(landed) < len(train.outcomes):
        click.get_current_context().exit(1)


def _merge_one(workspace: Workspace, id: str | None, timeout: float) -> None:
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
