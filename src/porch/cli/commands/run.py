"""`porch run`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from porch.actions import detach, run, workers
from porch.actions.caller import Caller, authorize
from porch.actions.run import Attendant
from porch.cli import attendants, board
from porch.cli.arguments import (
    base_option,
    budget_option,
    check_temporal_address,
    complete_id,
    harness_option,
    jobs_option,
    protocol_option,
    task_file_option,
    task_folders,
    task_option,
    task_words,
    temporal_option,
)
from porch.cli.context import open_workspace, this_caller
from porch.cli.hints import say_how_run_ended
from porch.cli.output import at_terminal, complain, say
from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.service.following import follow
from porch.service.jobs import Row, Scheduler
from porch.status.names import canonical
from porch.views import projects
from porch.views.wording import heading


@click.command("run")
@click.argument("targets", nargs=-1, metavar="[ID... | TASK]", shell_complete=complete_id)
@protocol_option
@task_option
@task_file_option
@harness_option
@click.option(
    "--builder-cmd", metavar="COMMAND", help="The builder's command, with your own flags."
)
@base_option
@click.option("--wait", is_flag=True, help="Stay at each gate until someone decides.")
@click.option(
    "--detach", "in_background", is_flag=True, help="Run in the background, waiting at gates."
)
@budget_option("Cap the project's cost.")
@click.option("--label", metavar="L", help="Run every open issue that has this label.")
@jobs_option
@temporal_option("Hand the work to `porch worker`s. off takes a project back.")
def command(
    targets: tuple[str, ...],
    protocol: str | None,
    task: str | None,
    task_file: Path | None,
    harness: str | None,
    builder_cmd: str | None,
    base: str | None,
    wait: bool,
    in_background: bool,
    budget: float | None,
    label: str | None,
    jobs: int,
    temporal: str | None,
) -> int:
    """Start or continue projects, with agents that porch launches.

    \b
    porch run "Add a --verbose flag"    a task in your own words
    porch run 42                        issue 42, or project 42 if there is one
    porch run 41 42 43 --jobs 2         several, side by side
    """
    is_several = len(targets) > 1 or label is not None
    if is_several and (task is not None or task_file):
        raise click.UsageError("A task is for one project. Give one id, and no --label.")
    words = task_words(task, task_file)
    folders = task_folders(task_file)
    options = RunOptions(protocol, words, base, budget, harness, builder_cmd, task_folders=folders)
    workspace = open_workspace(running=True)
    caller = this_caller(workspace)
    authorize(caller, workspace, "run")  # Once, and not for each of several projects.
    to_workers = temporal not in (None, "off")
    if to_workers:
        check_temporal_address(str(temporal))
        workers.reach_workers(caller, workspace, temporal)

    # No target at all means the project that the directory implies.
    chosen: Sequence[str | None] = targets or [None]
    if is_several:
        ids = _ids(workspace, targets, label)
        if not ids:
            say(f"No open issue has the label {label!r}.")
            return 0
        chosen = ids
    if to_workers:
        return _hand_over(caller, workspace, chosen, options, temporal, wait)
    if temporal == "off":
        for target in chosen:
            workers.take_back(caller, workspace, target)

    if not is_several:
        return _run_one(caller, workspace, chosen[0], options, wait, in_background)
    if in_background:
        detached = detach.detach_several(caller, workspace, ids, options, jobs)
        say(
            f"Running in the background, as process {detached.pid}. "
            f"See `porch list`, and its output in {detached.output}"
        )
        return 0
    return _run_several(caller, workspace, ids, options, jobs, wait)


def _ids(workspace: Workspace, targets: tuple[str, ...], label: str | None) -> list[str]:
    """Each target must name an issue or a project, so that loose words start nothing."""
    ids = [target.removeprefix("#") for target in targets]
    for id in ids:
        if not projects.names_project_or_issue(workspace, id):
            hint = 'Put a task in quotes: porch run "do this".'
            raise click.UsageError(f"{id!r} is no issue or project. {hint}")
    if label is not None:
        if not label.strip():
            raise click.UsageError("The label is empty.")
        ids += projects.labelled_issues(workspace, label)
    without_repeats = {canonical(id): id for id in ids}
    return list(without_repeats.values())


def _run_one(
    caller: Caller,
    workspace: Workspace,
    target: str | None,
    options: RunOptions,
    wait: bool,
    in_background: bool,
) -> int:
    standing = run.find_or_start(caller, workspace, target, options)
    id = standing.id
    if standing.on_workers and not standing.is_over:
        workers.reach_workers(caller, workspace, None)
        return _hand_over(caller, workspace, [id], options, None, wait)
    say(heading(standing.status), bold=True)
    if standing.worktree:
        say(f"In {standing.worktree}")
    if in_background:
        detach.detach(caller, workspace, id, options._replace(protocol=None, base=None))
        say(
            f"Running in the background. Follow it with `porch log {id} -f`; "
            f"end it with `porch stop {id}`."
        )
        return 0
    attend: Attendant = attendants.leave
    if at_terminal():
        attend = attendants.Terminal(caller, workspace)
    elif wait:
        attend = attendants.stay
    return say_how_run_ended(run.run(caller, workspace, id, options, attend))


def _run_several(
    caller: Caller, workspace: Workspace, ids: list[str], options: RunOptions, jobs: int, wait: bool
) -> int:
    rows = [Row(id) for id in ids]
    display = board.live_table if sys.stdout.isatty() else board.plain_lines
    try:
        with display(rows) as tell:
            Scheduler(workspace.repo.here, tell, jobs=jobs, wait=wait).run(caller, rows, options)
    finally:
        board.sum_up(rows)
    return 1 if any(row.went_wrong for row in rows) else 0


def _hand_over(
    caller: Caller,
    workspace: Workspace,
    targets: Sequence[str | None],
    options: RunOptions,
    address: str | None,
    wait: bool,
) -> int:
    if options.builder_command:
        message = "--builder-cmd does not reach the workers. Set shell.builder in their clones."
        raise click.UsageError(message)
    handed_over = []
    exit_status = 0
    for target in targets:
        try:
            standing, queue = workers.hand_over(caller, workspace, target, options, address)
        except PorchError as error:
            complain(error)
            exit_status = 1
            continue
        id = standing.id
        if queue:
            say(f"Project {id} is with the workers on {queue}. See `porch status {id}`.")
            handed_over.append(id)
        else:
            say(f"Project {id} is over.")
        if standing.state == "abandoned":
            exit_status = 1
    if wait and not _follow(workspace, handed_over, address):
        exit_status = 1
    return exit_status


def _follow(workspace: Workspace, ids: list[str], address: str | None) -> bool:
    """Print each change until all have ended, and say whether all went well."""
    last_lines: dict[str, str] = {}
    all_went_well = True
    for standing, progress in follow(workspace, ids, address):
        id = standing.id
        line = f"[{id} · {standing.status.step_name}] {standing.state}"
        if standing.reason:
            line += f": {standing.reason}"
        if last_lines.get(id) != line:
            last_lines[id] = line
            say(line)
        if progress == "workflow ended":
            hint = f"See the workers' output, then `porch run {id}`."
            say(f"[{id}] Its workflow has ended. {hint}", "red")
        if progress in ("stuck", "workflow ended"):
            all_went_well = False
    return all_went_well
