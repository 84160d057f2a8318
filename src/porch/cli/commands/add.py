"""`porch add`."""

from collections.abc import Sequence
from pathlib import Path

import click

from porch.actions.add import Added, add
from porch.cli import arguments
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import print_json, say
from porch.run.options import RunOptions
from porch.views import service
from porch.views.status_json import status_json
from porch.views.wording import heading


@click.command("add")
@click.argument("targets", nargs=-1, metavar="[ID | TASK]...", shell_complete=arguments.complete_id)
@click.option(
    "--after",
    multiple=True,
    metavar="ID",
    shell_complete=arguments.complete_id,
    help="Start only once this project has landed. May be repeated.",
)
@click.option("--no-after", is_flag=True, help="Forget what a queued project was behind.")
@arguments.protocol_option
@arguments.task_option
@arguments.task_file_option
@arguments.harness_option
@arguments.base_option
@arguments.budget_option("Cap each project's cost.")
@click.option("--label", metavar="L", help="Queue the open issues that a writer gave this label.")
@arguments.json_flag
def command(
    targets: tuple[str, ...],
    after: tuple[str, ...],
    no_after: bool,
    protocol: str | None,
    task: str | None,
    task_file: Path | None,
    harness: str | None,
    base: str | None,
    budget: float | None,
    label: str | None,
    as_json: bool,
) -> None:
    """Queue projects for `porch up`. Nothing is launched.

    \b
    porch add 41 42 "Add a --verbose flag"    issues and tasks
    porch add 43 --after 42                   once 42 has landed
    """
    has_task = task is not None or task_file is not None
    if has_task and (len(targets) > 1 or label is not None):
        raise click.UsageError("A task is for one project. Give one id, and no --label.")
    if not targets and not has_task and label is None:
        raise click.UsageError('Say what to queue: porch add 42 "a task in quotes".')
    words = arguments.task_words(task, task_file)
    folders = arguments.task_folders(task_file)
    options = RunOptions(protocol, words, base, budget, harness, task_folders=folders)
    workspace = open_workspace(json=as_json)
    chosen: Sequence[str | None] = targets or [None]
    if label is not None:
        chosen = [*targets, *service.issues_for_the_backlog(workspace, label)]
    added = add(this_caller(workspace), workspace, chosen, options, after, forget_earlier=no_after)
    if as_json:
        print_json([status_json(one.standing) for one in added])
        return
    for one in added:
        say(_describe(one))
    if not added:
        say(f"No open issue has the label {label!r} from a writer.")
    has_queue = any(one.standing.state == "queued" for one in added)
    if has_queue and not service.state(workspace).is_up:
        say("To work through the backlog: porch up")


def _describe(added: Added) -> str:
    standing = added.standing
    state = standing.state
    if added.outcome == "already started":
        return f"{heading(standing.status)} (not queued: it is {state})"
    words = "already queued" if added.outcome == "already queued" else "queued"
    if standing.reason:
        words += f" {standing.reason}" if state == "queued" else f", and {state}: {standing.reason}"
    return f"{heading(standing.status)} ({words})"
