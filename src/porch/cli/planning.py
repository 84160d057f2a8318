"""Planner mode: for a person, or an agent that is already running."""

import click

from porch.cli.arguments import project_id
from porch.cli.output import emit, open_workspace, say
from porch.errors import PorchError


@click.command()
@click.argument("protocol")
@click.argument("id")
@click.argument("name")
@click.option("--base", metavar="B", help="The branch that the work goes into.")
def init(protocol: str, id: str, name: str, base: str | None) -> None:
    """Start a project in the current checkout."""
    from porch.project import start

    project, new = start.init(open_workspace(changing="init"), protocol, id, name, base)
    phase = project.found.status.phase
    say(
        f"Project {project.id} {'is created' if new else 'already exists'}, in its {phase} phase: {project.directory}"
    )
    say(f"To see what to do: porch next {project.id}")


@click.command("next")
@project_id()
def next_tasks(id: str | None) -> int:
    """Print what to do next, as JSON."""
    from porch.project.project import Project
    from porch.run import planner
    from porch.views import tasks

    try:
        project = Project.open(open_workspace(changing="next", json=True), id)
        answer = tasks.describe(project, *planner.look_ahead(project))
    except PorchError as error:
        emit({"status": "error", "phase": "unknown", "iteration": 0, "error": str(error)}, indent=2)
        raise
    emit(answer, indent=2)
    return 1 if answer["status"] == "error" else 0


@click.command()
@project_id()
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Only record this pull request.")
@click.option("--branch", metavar="B", help="Its branch.")
@click.option(
    "--merged",
    type=click.IntRange(1),
    metavar="N",
    help="Only record that this pull request is merged.",
)
def done(id: str | None, pr: int | None, branch: str | None, merged: int | None) -> None:
    """Say that the work is done: run the checks, and take a step."""
    from porch.project import checking
    from porch.project.project import Project
    from porch.run import planner

    if bool(pr) != bool(branch) or (pr and merged):
        raise click.UsageError("--pr goes with --branch, and not with --merged.")
    project = Project.open(open_workspace(changing="done"), id)
    if pr and branch:
        planner.record_pull(project, pr, branch)
        say(f"Recorded PR #{pr}.")
    elif merged:
        planner.record_merge(project, merged)
        say(f"Recorded that PR #{merged} is merged.")
    else:
        checking.warn_of_unused(project.workspace, project.position().protocol)
        now = planner.done(project)
        if now.status.finished or now.status.abandoned:
            say(
                f"Project {project.id} is {'finished' if now.status.finished else 'abandoned'}.",
                "green",
            )
        elif now.step == "gate":
            _waiting(project.id, now.gate_name)
        else:
            where = "awaits its review" if now.step == "review" else f"is in {now.status.step_name}"
            say(f"Project {project.id} {where}. To go on: porch next {project.id}", "green")


@click.command()
@project_id()
def gate(id: str | None) -> None:
    """Ask for the phase's gate, once its checks pass."""
    from porch.project.project import Project
    from porch.run import planner

    project = Project.open(open_workspace(changing="gate"), id)
    now = planner.done(project, asking=True)
    if now.step == "gate" and not now.status.finished:
        _waiting(project.id, now.gate_name)
    else:
        say(f"No gate needs asking. To go on: porch next {project.id}")


def _waiting(id: str, gate: str) -> None:
    say(f"{gate} is waiting for a person. Stop here.", "yellow", bold=True)
    say(f"  porch show {id}\n  porch approve {id} {gate}")
