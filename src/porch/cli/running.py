"""`porch run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.cli.arguments import complete_id, text_or_stdin
from porch.cli.output import at_terminal, open_workspace, say

if TYPE_CHECKING:
    from porch.project.project import Project
    from porch.project.workspace import Workspace
    from porch.run.run import RunOptions
    from porch.service.server import Server

DEFAULT_JOBS = 4


@click.command()
@click.argument("targets", nargs=-1, metavar="[ID... | TASK]", shell_complete=complete_id)
@click.option(
    "--protocol", "-p", metavar="P", help="pir (the default), air, bugfix, spir, aspir or your own."
)
@click.option(
    "--task",
    metavar="TEXT",
    help="What to do, instead of reading issue ID. - reads standard input.",
)
@click.option(
    "--task-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The task, in a file.",
)
@click.option(
    "--harness", metavar="H", help="The agent CLI to build with. The project remembers it."
)
@click.option(
    "--builder-cmd", metavar="COMMAND", help="The builder's command, with your own flags."
)
@click.option(
    "--base", metavar="B", help="The branch to work from. The default is the main checkout's."
)
@click.option("--wait", is_flag=True, help="Stay at each gate until someone decides.")
@click.option("--detach", is_flag=True, help="Run in the background, waiting at gates.")
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="USD",
    help="Cap the project's cost.",
)
@click.option("--label", metavar="L", help="Run every open issue that has this label.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    default=DEFAULT_JOBS,
    metavar="N",
    help="Projects at a time (4).",
)
@click.option(
    "--temporal",
    is_flag=False,
    flag_value="",
    metavar="[ADDRESS]",
    help="Hand the work to `porch worker`s. off takes a project back.",
)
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
    from porch.agents.launch import Choice
    from porch.cli import attending
    from porch.files import read_text
    from porch.run import run as driving

    if task is not None and task_file:
        raise click.UsageError("Give --task or --task-file, not both.")
    several = len(targets) > 1 or label is not None
    if several and (task is not None or task_file):
        raise click.UsageError("A task is for one project. Give one id, and no --label.")
    words = read_text(task_file) if task_file else task and text_or_stdin(task)
    order = driving.RunOptions(protocol, words, base, budget, Choice(harness, builder_cmd))
    workspace = open_workspace(changing="run", running=True)
    server = None if temporal in (None, "off") else _reach(workspace, temporal)
    ids = _ids(workspace, targets, label) if several else []
    if several and not ids:
        say(f"No open issue has the label {label!r}.")
        return 0
    target = next(iter(targets), None)
    if server:
        return _submit(server, [*ids] or [target], order, wait)
    if temporal == "off":
        _take_back(workspace, [*ids] or [target])
    if several:
        return (
            _detach_several(workspace, ids, order, jobs)
            if detach
            else _several(workspace, ids, order, jobs, wait)
        )
    project = driving.find_or_start(workspace, target, order)
    if project.found.status.temporal and _goes_on(
        project := project.current(workspace, project.id)
    ):
        return _submit(_reach(workspace, None), [project.id], order, wait)
    status = project.found.status
    say(f"{status.protocol.upper()} {project.id}: {status.subject or status.title}", bold=True)
    if project.has_worktree:
        say(f"In {project.root}")
    if detach:
        return _detach(project, order)
    attend = attending.ask if at_terminal() else attending.stay if wait else attending.leave
    need = driving.run(project, order, attend)
    return attending.conclude(project.reread(), need)


def _goes_on(project: "Project") -> bool:
    from porch.service import handover

    return project.found.status.temporal and not handover.is_over(project)


def _reach(workspace: "Workspace", address: str | None) -> "Server":
    """Before anything is made: the server answers, and projects that other clones started are known here."""
    from porch.cli import working
    from porch.project import remote_sync as shared

    server = working.server_for(workspace, address)
    server.require()
    shared.fetch_all(workspace, [])
    return server


def _submit(server: "Server", targets: list[str | None], order: "RunOptions", wait: bool) -> int:
    from porch.cli import working

    return working.submit(server, targets, order, wait=wait)


def _take_back(workspace: "Workspace", targets: list[str | None]) -> None:
    from porch.project.project import Project
    from porch.service import handover

    for target in targets:
        project = Project.current(workspace, target and target.removeprefix("#"))
        if project.found.status.temporal and project.found.owned:
            handover.take_back(project)


def _ids(workspace: "Workspace", targets: tuple[str, ...], label: str | None) -> list[str]:
    """Each names an issue or a project that exists, so that loose words start nothing."""
    from porch.errors import PorchError
    from porch.project import start
    from porch.status.names import canonical, is_id

    def is_known(id: str) -> bool:
        try:
            return is_id(id) and (id.isdigit() or bool(start.existing(workspace, id)))
        except PorchError:
            return True  # A damaged record fails alone, when its turn comes.

    ids = [target.removeprefix("#") for target in targets]
    if loose := [id for id in ids if not is_known(id)]:
        raise click.UsageError(
            f'{loose[0]!r} is no issue or project. Put a task in quotes: porch run "do this".'
        )
    if label is not None and not label.strip():
        raise click.UsageError("The label is empty.")
    ids += map(str, workspace.forge.issues(label) if label else [])
    return list({canonical(id): id for id in ids}.values())


def _several(
    workspace: "Workspace", ids: list[str], order: "RunOptions", jobs: int, wait: bool
) -> int:
    from porch.cli import board
    from porch.service.local import Fleet, Row

    rows = [Row(id) for id in ids]
    try:
        with (board.table if sys.stdout.isatty() else board.lines)(rows) as tell:
            Fleet(workspace.repo.here, rows, order, jobs, wait, tell).run()
    finally:
        board.sum_up(rows)
    return int(any(row.went_wrong for row in rows))


def _detach_several(workspace: "Workspace", ids: list[str], order: "RunOptions", jobs: int) -> int:
    import tempfile

    from porch import process

    options = _options(order) | {"--jobs": jobs, "--protocol": order.protocol, "--base": order.base}
    workspace.repo.private.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(
        prefix="run-", suffix=".txt", dir=workspace.repo.private, delete=False
    ) as output:
        child = process.detach(_waiting_run(ids, options), cwd=workspace.repo.main, output=output)
    say(
        f"Running in the background, as process {child.pid}. See `porch list`, and its output in {output.name}"
    )
    return 0


def _options(order: "RunOptions") -> dict[str, object]:
    return {
        "--harness": order.choice.harness,
        "--builder-cmd": order.choice.command,
        "--budget": order.budget_usd,
    }


def _waiting_run(ids: list[str], options: dict[str, object]) -> list[str]:
    flags = [f"{flag}={value}" for flag, value in options.items() if value]
    return [sys.executable, "-P", "-m", "porch", "run", *ids, "--wait", *flags]


def _detach(project: "Project", order: "RunOptions") -> int:
    from porch import process
    from porch.errors import PorchError
    from porch.project import guard

    with guard.exclusively(project):
        pass  # Refuses here, in front of the person, if the project is already being run.
    path = project.private / "detached.txt"
    with path.open("wb") as output:
        child = process.detach(
            _waiting_run([project.id], _options(order)), cwd=project.repo.main, output=output
        )
    while child.poll() is None and not project.running:
        process.pause(0.02)
    if child.poll():
        raise PorchError(f"The background run ended at once:\n{path.read_text(errors='replace')}")
    say(
        f"Running in the background. Follow it with `porch log {project.id} -f`; end it with `porch stop {project.id}`."
    )
    return 0
