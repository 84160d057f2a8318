"""The architect's commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.cli.arguments import json_flag, text_or_stdin
from porch.cli.output import emit, open_workspace, say
from porch.errors import PorchError

if TYPE_CHECKING:
    from porch.architect.memory import Memory
    from porch.project.workspace import Workspace


@click.command()
@click.option("--name", default="main", metavar="N", help="Which architect. The default is main.")
@click.option(
    "--architect-cmd", metavar="COMMAND", help="The agent CLI's command, with your own flags."
)
@click.option(
    "--dry-run", is_flag=True, help="Print what would be started, as JSON, and change nothing."
)
def architect(name: str, architect_cmd: str | None, dry_run: bool) -> int:
    """Plan and run projects with an interactive agent."""
    from porch.architect.launch import Architect

    workspace = open_workspace(json=dry_run)
    if not dry_run:
        workspace.refuse_agents("architect")
        status = Architect(workspace, name, architect_cmd).start()
        if status not in (0, 130):
            raise PorchError(
                f"The architect's CLI exited with status {status}.", "See `porch doctor`."
            )
        return status
    chosen = Architect(workspace, name, architect_cmd)
    launch = chosen.plan()
    files = {str(path): text for path, text in launch.files.items()}
    emit(
        {"harness": chosen.agent.name, "argv": launch.argv, "env": launch.env, "files": files},
        indent=2,
    )
    return 0


@click.command()
@json_flag()
def whoami(as_json: bool) -> None:
    """Which architect this is, or which project's builder."""
    from porch.architect import identity

    who = identity.whoami(Path.cwd())
    if as_json:
        emit(who)
    else:
        say("\n".join(f"{key}: {value}" for key, value in who.items()))


@click.group()
def memory() -> None:
    """Show or save what an architect remembers."""


@memory.command()
@click.argument("name", required=False)
def show(name: str | None) -> None:
    """The banner, the current state and the latest entry."""
    notes = _memory(open_workspace(), name)
    say(notes.recall() or f"{notes.path.name} is empty.")


@memory.command()
@click.argument("name", required=False)
@click.option(
    "--log", "entry", required=True, metavar="TEXT", help="What has changed since the last save."
)
def save(name: str | None, entry: str) -> None:
    """Replace the current state with standard input, and add a dated entry."""
    from porch.architect.memory import fits_screen

    workspace = open_workspace()
    workspace.refuse_agents("memory save")
    notes = _memory(workspace, name)
    if sys.stdin.isatty():
        say("Type the current state, and end it with Ctrl-D.", err=True)
    text = notes.save(text_or_stdin("-"), entry)
    archived = (
        f" What it no longer holds is in {notes.archive.name}." if notes.archive.exists() else ""
    )
    say(f"Saved {notes.path.relative_to(workspace.repo.main)}.{archived}")
    if not fits_screen(text):
        workspace.warn(
            "It is longer than one screen. Shorten the state, or edit the file's other sections."
        )


def _memory(workspace: "Workspace", name: str | None) -> "Memory":
    from porch.architect import identity
    from porch.architect.memory import Memory, existing

    name = identity.own_name() if name is None else name
    if name is None:
        raise PorchError(
            f"porch cannot tell whose memory you mean. {existing(workspace.repo)}", "Give the name."
        )
    return Memory(workspace.repo, name)
