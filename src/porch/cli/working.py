"""The commands' side of Temporal: `porch worker`, and handing projects to the workers."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from porch.cli.output import complain, open_workspace, say
from porch.errors import NotInstalled, PorchError

if TYPE_CHECKING:
    from porch.project.project import Project
    from porch.project.workspace import Workspace
    from porch.run.run import RunOptions
    from porch.service.server import Server

_FOLLOW_SECONDS = 5


@click.command()
@click.option(
    "--temporal",
    "address",
    metavar="ADDRESS",
    help="HOST:PORT. The default is Temporal's configuration.",
)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=4, metavar="N", help="Projects at a time (4)."
)
def worker(address: str | None, jobs: int) -> int:
    """Work on this repository's projects, as Temporal hands them out."""
    import asyncio

    from porch.cli import board
    from porch.service.local import Row

    server = server_for(open_workspace(changing="worker"), address or "")
    from porch.service.worker import serve

    def ready() -> None:
        say(
            f"Taking steps from the queue {server.queue}, {jobs} at a time. Ctrl-C ends the worker."
        )

    server.require()
    with board.lines([]) as tell:
        asyncio.run(serve(server, jobs, lambda id, notice: tell(Row(id), notice), ready))
    return 130


def server_for(workspace: "Workspace", address: str | None = None) -> "Server":
    from porch.project import remote_sync as shared

    if address and (":" not in address or "/" in address or "@" in address):
        raise click.UsageError("--temporal takes an address in the form HOST:PORT.")
    shared.remote_of(workspace)
    try:
        from porch.service.server import Server
    except ModuleNotFoundError as error:
        hint = "Install porch with its temporal extra: `pip install '.[temporal]'` in porch's own checkout."
        raise NotInstalled(f"This needs {error.name}, which is not installed.", hint) from None
    return Server(workspace, address)


def submit(server: "Server", targets: list[str | None], order: "RunOptions", *, wait: bool) -> int:
    from porch.run import run
    from porch.service import handover

    if order.choice.command:
        raise click.UsageError(
            "--builder-cmd does not reach the workers. Set shell.builder in their clones."
        )
    given, failed = [], False
    for target in targets:
        try:
            project = run.find_or_start(server.workspace, target, replace(order, elsewhere=True))
            if project.found.status.temporal:
                project = project.current(server.workspace, project.id)
            if handover.is_over(project):
                say(f"Project {project.id} is over.")
                failed |= project.found.status.abandoned
                continue
            server.start(project := handover.give(project, order))
        except PorchError as error:
            complain(error)
            failed = True
        else:
            say(
                f"Project {project.id} is with the workers on {server.queue}. See `porch status {project.id}`."
            )
            given.append(project)
    return int((wait and not _follow(server, given)) or failed)


def wake(project: "Project") -> None:
    """After a decision is pushed. It stands whatever happens here."""
    late = f"The workers will see it within {project.config.porch.temporal.poll:g} s."
    try:
        woken = server_for(project.workspace).wake(project)
    except PorchError as error:
        say(f"It is pushed. {error.message.splitlines()[0]} {late}")
    else:
        say(
            "The workers go on."
            if woken
            else f"No workflow is running. To go on: porch run {project.id}"
        )


def _follow(server: "Server", projects: list["Project"]) -> bool:
    """Until each is finished or blocked. Says whether all went well."""
    from porch import process
    from porch.project.project import Project
    from porch.views import overview

    said: dict[str, str] = {}
    ids, fine = [project.id for project in projects], True
    while ids:
        process.pause(min(_FOLLOW_SECONDS, server.workspace.config.porch.temporal.poll))
        for id in list(ids):
            it = overview.standing(Project.current(server.workspace, id))
            line = f"[{id} · {it.status.step_name}] {it.state}" + (
                f": {it.reason}" if it.reason else ""
            )
            if said.get(id) != line:
                said[id] = line
                say(line)
            position = it.project.position(it.status)
            done = it.state == "finished" or (
                position.phase.after_merge and not position.past_merge
            )
            stuck = it.state == "abandoned" or (
                it.state == "blocked" and not it.status.parked_until
            )
            if not done and not stuck and _has_ended(server, it.project):
                say(
                    f"[{id}] Its workflow has ended. See the workers' output, then `porch run {id}`.",
                    "red",
                )
                stuck = True
            if done or stuck:
                ids.remove(id)
                fine &= not stuck
    return fine


def _has_ended(server: "Server", project: "Project") -> bool:
    """Without finishing the project. A server that is out of reach may yet come back."""
    try:
        return (
            not server.is_running(project)
            and not project.current(project.workspace, project.id).load().finished
        )
    except PorchError:
        return False
