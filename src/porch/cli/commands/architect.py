"""`porch architect`."""

import click

from porch.actions import architect
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import print_json, say
from porch.project.workspace import Workspace
from porch.views.architect import planned_launch


@click.command("architect")
@click.option("--name", default="main", metavar="N", help="Which architect. The default is main.")
@click.option(
    "--architect-cmd", metavar="COMMAND", help="The agent CLI's command, with your own flags."
)
@click.option("--detach", is_flag=True, help="Keep it alive in tmux, in the background.")
@click.option("--stop", is_flag=True, help="End one that is kept in the background.")
@click.option(
    "--dry-run", is_flag=True, help="Print what would be started, as JSON, and change nothing."
)
@click.option("--keep", is_flag=True, hidden=True)
def command(
    name: str, architect_cmd: str | None, detach: bool, stop: bool, dry_run: bool, keep: bool
) -> int:
    """Plan and run projects with an interactive agent.

    If that architect is in the background, this attaches to it.
    """
    if stop and (detach or dry_run):
        raise click.UsageError("--stop goes with --name alone.")
    workspace = open_workspace(json=dry_run)
    if dry_run:
        _print_plan(workspace, name, architect_cmd)
        return 0
    caller = this_caller(workspace)
    if keep:
        return architect.keep_architect(caller, workspace, name, architect_cmd)
    if stop:
        was_kept = architect.stop_architect(caller, workspace, name)
        say(f"The architect {name} {'has ended' if was_kept else 'is not in the background'}.")
        return 0
    if not detach:
        return architect.start_architect(caller, workspace, name, architect_cmd)

    is_new = architect.detach_architect(caller, workspace, name, architect_cmd)
    again = "porch architect" if name == "main" else f"porch architect --name {name}"
    say(f"The architect {name} is {'now' if is_new else 'already'} in the background.")
    say(f"To talk to it, and to answer any question that its CLI starts with: {again}")
    say(f"To end it: {again} --stop")
    return 0


def _print_plan(workspace: Workspace, name: str, command: str | None) -> None:
    harness, launch = planned_launch(workspace, name, command)
    files = {str(path): text for path, text in launch.files.items()}
    plan = {"harness": harness, "argv": launch.argv, "env": launch.env, "files": files}
    print_json(plan, indent=2)
