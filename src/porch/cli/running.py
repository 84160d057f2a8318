"""`porch run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.cli.arguments import complete_id, text_or_stdin
from porch.cli.output import at_terminal, open_workspace, say

if TYPE_CHECKING:
    from porch.driver.project import Project
    from porch.driver.run import Order


@click.command()
@click.argument("targets", nargs=-1, metavar="[ID | TASK]", shell_complete=complete_id)
@click.option("--protocol", "-p", metavar="P", help="pir (the default), air, bugfix, spir, aspir or your own.")
@click.option("--task", metavar="TEXT", help="What to do, instead of reading issue ID. - reads standard input.")
@click.option("--task-file", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The task, in a file.")
@click.option("--harness", metavar="H", help="The agent CLI to build with. The project remembers it.")
@click.option("--builder-cmd", metavar="COMMAND", help="The builder's command, with your own flags.")
@click.option("--base", metavar="B", help="The branch to work from. The default is the main checkout's.")
@click.option("--wait", is_flag=True, help="Stay at each gate until someone decides.")
@click.option("--detach", is_flag=True, help="Run in the background, waiting at gates.")
@click.option("--budget", type=click.FloatRange(0, min_open=True), metavar="USD", help="Cap the project's cost.")
def run(
    targets: tuple[str, ...],
    protocol: str | None,
    task: str | None,
    task_file: Path | None,
    harness: str | None,
    builder_cmd: str | None,
    base: str | None,
    wait: bool,
    detach: bool,
    budget: float | None,
) -> int:
    """Start or continue a project, with agents that porch launches.

    \b
    porch run "Add a --verbose flag"    a task in your own words
    porch run 42                        issue 42, or project 42 if there is one
    """
    from porch.cli import attending
    from porch.driver import run as driving
    from porch.driver.agents import Choice
    from porch.files import read_text

    if task is not None and task_file:
        raise click.UsageError("Give --task or --task-file, not both.")
    if len(targets) > 1:
        raise click.UsageError('Give one project. Put a task in quotes: porch run "do this".')
    words = read_text(task_file) if task_file else task and text_or_stdin(task)
    order = driving.Order(protocol, words, base, budget, Choice(harness, builder_cmd))
    project = driving.find_or_start(open_workspace(changing="run", running=True), next(iter(targets), None), order)
    status = project.found.status
    say(f"{status.protocol.upper()} {project.id}: {status.subject or status.title}", bold=True)
    if project.has_worktree:
        say(f"In {project.root}")
    if detach:
        return _detach(project, order)
    attend = attending.ask if at_terminal() else attending.stay if wait else attending.leave
    need = driving.run(project, order, attend)
    return attending.conclude(project.reread(), need)


def _detach(project: "Project", order: "Order") -> int:
    from porch import process
    from porch.driver import guard
    from porch.errors import PorchError

    with guard.exclusively(project):
        pass  # Refuses here, in front of the person, if the project is already being run.
    options = {
        "--harness": order.choice.harness,
        "--builder-cmd": order.choice.command,
        "--budget": order.budget_usd,
    }
    argv = [sys.executable, "-P", "-m", "porch", "run", project.id, "--wait"]
    argv += [f"{flag}={value}" for flag, value in options.items() if value]
    path = project.private / "detached.txt"
    with path.open("wb") as output:
        child = process.detach(argv, cwd=project.repo.main, output=output)
    while child.poll() is None and not project.running:
        process.pause(0.02)
    if child.poll():
        raise PorchError(f"The background run ended at once:\n{path.read_text(errors='replace')}")
    say(
        f"Running in the background. Follow it with `porch log {project.id} -f`; end it with `porch stop {project.id}`."
    )
    return 0
