"""`porch container`."""

import shlex
from pathlib import Path

import click

from porch.actions import containers
from porch.cli.context import this_caller, warn_of_settings
from porch.cli.output import say
from porch.views import containers as planned
from porch.views import settings

harness_argument = click.argument("harness")
dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Print the commands, and run none. Needs no engine."
)


@click.group("container")
def command() -> None:
    """Build a harness's image, or use its CLI in a container."""


@command.command()
@harness_argument
@dry_run_flag
def build(harness: str, dry_run: bool) -> None:
    """Add HARNESS's CLI to sandbox.image, which is pulled if it is not here."""
    _build(harness, dry_run=dry_run, update=False)


@command.command()
@harness_argument
@dry_run_flag
def update(harness: str, dry_run: bool) -> None:
    """Fetch HARNESS's CLI again, and rebuild its layer alone."""
    _build(harness, dry_run=dry_run, update=True)


@command.command(context_settings={"ignore_unknown_options": True})
@harness_argument
@dry_run_flag
@click.option(
    "--dir",
    "directory",
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The project. Default: the current one.",
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(harness: str, dry_run: bool, directory: Path, arguments: tuple[str, ...]) -> int:
    """Start HARNESS's own interface on a project. ARGUMENTS, and all after --, go to it."""
    warn_of_settings(settings.ignored_in(directory))
    if dry_run:
        say(shlex.join(planned.run_command(directory, harness, list(arguments))))
        return 0
    return containers.run_in_container(this_caller(None), directory, harness, list(arguments))


@command.command()
@harness_argument
@dry_run_flag
def stop(harness: str, dry_run: bool) -> None:
    """End HARNESS's running containers. Its home stays."""
    none_running = f"No container of {harness} is running."
    if dry_run:
        commands = planned.stop_commands(Path.cwd(), harness)
        say("\n".join(map(shlex.join, commands)) or none_running)
        return
    count = containers.stop_containers(this_caller(None), Path.cwd(), harness)
    say(f"Stopped {count} of {harness}." if count else none_running)


def _build(harness: str, *, dry_run: bool, update: bool) -> None:
    warn_of_settings(settings.ignored_in(Path.cwd()))
    if dry_run:
        say(planned.build_commands(Path.cwd(), harness, update=update))
        return
    image = containers.build_image(this_caller(None), Path.cwd(), harness, say, update=update)
    say(f"{image.name} has {image.cli_version}.")
