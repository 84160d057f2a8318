"""`porch dev`."""

import click

from porch.actions.dev import run_dev_command
from porch.cli.arguments import optional_id
from porch.cli.context import open_workspace, this_caller


@click.command("dev")
@optional_id
def command(id: str | None) -> int:
    """Start worktree.devCommand in a project's worktree."""
    workspace = open_workspace()
    return run_dev_command(this_caller(workspace), workspace, id)
