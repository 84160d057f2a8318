"""`porch architect`."""

import click

from porch.actions.architect import start_architect
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import print_json
from porch.views.architect import planned_launch


@click.command("architect")
@click.option("--name", default="main", metavar="N", help="Which architect. The default is main.")
@click.option(
    "--architect-cmd", metavar="COMMAND", help="The agent CLI's command, with your own flags."
)
@click.option(
    "--dry-run", is_flag=True, help="Print what would be started, as JSON, and change nothing."
)
def command(name: str, architect_cmd: str | None, dry_run: bool) -> int:
    """Plan and run projects with an interactive agent."""
    workspace = open_workspace(json=dry_run)
    if not dry_run:
        return start_architect(this_caller(workspace), workspace, name, architect_cmd)
    harness, launch = planned_launch(workspace, name, architect_cmd)
    files = {str(path): text for path, text in launch.files.items()}
    print_json(
        {"harness": harness, "argv": launch.argv, "env": launch.env, "files": files}, indent=2
    )
    return 0
