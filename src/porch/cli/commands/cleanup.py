"""`porch cleanup`."""

import click

from porch.actions.clean_up import CleanUp, clean_up
from porch.cli.arguments import any_ids
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import complain, say
from porch.errors import PorchError
from porch.views import finishing, salvage


@click.command("cleanup")
@any_ids
@click.option("--merged", is_flag=True, help="Clean up every project that has landed.")
@click.option(
    "--abandon", is_flag=True, help="End an unmerged project. Its branch stays, with the work."
)
def command(ids: tuple[str, ...], merged: bool, abandon: bool) -> None:
    """Remove the worktrees of merged projects."""
    if merged and (ids or abandon):
        raise click.UsageError("--merged takes no id, and no --abandon.")
    if not merged and not ids:
        raise click.UsageError("Give the id of a project, or --merged.")
    workspace = open_workspace()
    caller = this_caller(workspace)
    chosen = list(dict.fromkeys(ids))
    if merged:
        chosen = finishing.ready_to_clean_up(workspace)
    if not chosen:
        say("No merged project has a worktree.")

    has_failed = False
    for id in chosen:
        try:
            _describe(clean_up(caller, workspace, id, abandon=abandon))
        except PorchError as error:
            complain(error)
            has_failed = True
    if has_failed:
        click.get_current_context().exit(1)


def _describe(result: CleanUp) -> None:
    match result.outcome:
        case "branch deleted":
            say(f"Removed {result.root}. {result.branch} is merged and deleted.")
        case "branch kept" if result.saves:
            say(f"Removed {result.root}. {result.branch} stays.")
        case "branch kept":
            say(f"Removed {result.root}. The work is kept on {result.branch}.")
        case "abandoned in place":
            say(f"Project {result.id} is abandoned. Its files stay where they are.")
        case "worktree left":
            say(f"Project {result.id} is over. {result.root} is yours, so it stays.")
        case "no worktree":
            say(f"Project {result.id} has no worktree.")
    for save in result.saves:
        say(f"Saved what no branch has: {salvage.summary(save)}.")
    if result.saves:
        say(f"To get it back: porch salvage {result.id}")
