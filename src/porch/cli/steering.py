"""The commands that keep a person in control of a run."""

import click

from porch.cli.arguments import project_id, text_or_stdin
from porch.cli.output import at_terminal, handed_on, open_workspace, say
from porch.errors import PorchError


@click.command()
@project_id(required=True)
@click.argument("text")
@click.option("--interrupt", is_flag=True, help="End the builder's turn now, and go on with this.")
def send(id: str, text: str, interrupt: bool) -> None:
    """Tell the builder something, or answer it. - reads standard input."""
    from porch.actions import decisions
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="send"), id)
    now = decisions.send(project, text_or_stdin(text), interrupt=interrupt)
    if now.step == "gate":
        say(
            f"Kept for the builder's next turn. {now.gate_name} still waits; `porch reject` asks for a rework."
        )
    elif handed_on(project):
        say("A turn that is under way starts again, with this.")
    elif project.running:
        say("Sent." if interrupt else "Sent. The builder hears it when its turn ends.")
    else:
        say(f"Kept for the builder. To go on: porch run {project.id}")


@click.command()
@project_id()
def attach(id: str | None) -> int:
    """Take over the builder's conversation in its own interface."""
    from porch.actions import decisions
    from porch.agents import attach as attaching
    from porch.cli import attending
    from porch.project.project import Project
    from porch.run import run

    project = Project.open(open_workspace(changing="attach", running=True), id)
    if not at_terminal():
        raise PorchError(
            "`porch attach` needs a terminal.",
            f"To steer without one: porch send {project.id} TEXT",
        )
    if project.found.status.temporal:
        raise PorchError(
            "The conversation is on a worker.",
            f"Bring it here: porch run {project.id} --temporal off",
        )
    was_running = decisions.stop(project)
    attaching.attach(project)
    if not was_running:
        say(f"Back in porch. To go on: porch run {project.id}")
        return 0
    return attending.conclude(project, run.run(project, run.RunOptions(), attending.ask))


@click.command()
@project_id()
def stop(id: str | None) -> None:
    """End a project's run and its agents. Nothing is lost."""
    from porch.actions import decisions
    from porch.project.project import Project

    project = Project.current(open_workspace(changing="stop"), id)
    stopped = False
    if project.found.status.temporal:
        from porch.cli import working

        stopped = working.server_for(project.workspace).stop(project)
    stopped |= decisions.stop(project)
    say(
        f"Stopped. To go on: porch run {project.id}"
        if stopped
        else f"Project {project.id} is not running."
    )


@click.command()
@project_id()
def dev(id: str | None) -> int:
    """Start worktree.devCommand in a project's worktree."""
    from porch.agents import attach as attaching
    from porch.project.project import Project

    return attaching.dev(Project.open(open_workspace(changing="dev"), id))
