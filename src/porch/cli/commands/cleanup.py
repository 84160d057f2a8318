"""`porch cleanup`."""

import click

from porch.actions.clean_up import clean_up
from porch.cli.arguments import required_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import say
from porch.views import salvage


@click.command("cleanup")
@required_id
@click.option(
    "--abandon", is_flag=True, help="End an unmerged project. Its branch stays, with the work."
)
def command(id: str, abandon: bool) -> None:
    """Remove a merged project's worktree."""
    workspace = open_workspace()
    result = clean_up(this_caller(workspace), workspace, id, abandon=abandon)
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
