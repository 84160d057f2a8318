"""`porch container`: a harness's image, and its CLI inside one."""

import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from porch.cli.output import say
from porch.errors import PorchError

if TYPE_CHECKING:
    from porch.config.model import Config
    from porch.harness.base import Agent, Package
    from porch.repo.repository import Repository


def _common(command: Callable[..., Any]) -> Callable[..., Any]:
    dry_run = click.option(
        "--dry-run", is_flag=True, help="Print the commands, and run none. Needs no engine."
    )
    return click.argument("harness")(dry_run(command))


@click.group()
def container() -> None:
    """Build a harness's image, or use its CLI in a container."""


@container.command()
@_common
def build(harness: str, dry_run: bool) -> None:
    """Add HARNESS's CLI to sandbox.image, which is pulled if it is not here."""
    _make(harness, dry_run=dry_run, update=False)


@container.command()
@_common
def update(harness: str, dry_run: bool) -> None:
    """Fetch HARNESS's CLI again, and rebuild its layer alone."""
    _make(harness, dry_run=dry_run, update=True)


@container.command(context_settings={"ignore_unknown_options": True})
@_common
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
    from porch import process
    from porch.files import write_atomic
    from porch.harness import launcher
    from porch.sandbox.policy import Sandbox, SandboxRequest

    repo, config = _project(directory)
    agent, _ = _harness(harness, config)
    main, root = (repo.main, repo.here) if repo else (directory, directory)
    if Path.home().resolve().is_relative_to(root):
        raise PorchError(f"{root} holds your whole home directory.", "Name a project with --dir.")
    sandbox = Sandbox(
        config.sandbox.model_copy(update={"kind": "container"}), main, repo.common if repo else None
    )
    with tempfile.TemporaryDirectory(prefix="porch-") as name:
        folder = Path(name).resolve()
        launch = launcher.bare(agent, list(arguments), folder)
        for path, content in launch.files.items():
            write_atomic(path, content)
        cwd = str(directory.relative_to(root))
        errand = SandboxRequest(
            launch.argv, root, launch.env, cwd, agent, list(launch.files), terminal=True
        )
        if dry_run:
            say(shlex.join(sandbox.preview(errand)))
            return 0
        with sandbox.enter(errand) as (argv, env):
            return process.interact(argv, cwd=root, env=env)


@container.command()
@_common
def stop(harness: str, dry_run: bool) -> None:
    """End HARNESS's running containers. Its home stays."""
    from porch.sandbox import leases

    agent, _ = _harness(harness, _project(Path.cwd())[1])
    removers = leases.removers(agent.name)
    if dry_run:
        say("\n".join(map(shlex.join, removers)) or f"No container of {harness} is running.")
        return
    leases.stop(removers)
    say(
        f"Stopped {len(removers)} of {harness}."
        if removers
        else f"No container of {harness} is running."
    )


def _make(harness: str, *, dry_run: bool, update: bool) -> None:
    from porch.config.model import HarnessSetting
    from porch.sandbox import leases
    from porch.sandbox.container import Container
    from porch.sandbox.images import Image

    _, config = _project(Path.cwd())
    version = config.harness.get(harness, HarnessSetting()).version
    image = Image(Container(config.sandbox), harness, _harness(harness, config)[1], version)
    if dry_run:
        say(image.describe(update=update))
    else:
        leases.sweep()
        say(f"{image.name} has {image.make(say, update=update)}.")


def _project(directory: Path) -> "tuple[Repository | None, Config]":
    """A directory that is in no repository is a project too."""
    from porch.config.layers import load_config
    from porch.repo.repository import Repository

    repo = (
        Repository(directory)
        if any((it / ".git").exists() for it in (directory, *directory.parents))
        else None
    )
    return repo, load_config(repo.main if repo else directory)


def _harness(name: str, config: "Config") -> "tuple[Agent, Package]":
    from porch.harness import registry

    agent = registry.named(name, config)
    footprint = agent.harness.capabilities.footprint
    if not footprint or not footprint.package:
        hint = f"Images are for {', '.join(registry.BUILT_IN)}. Any other harness runs in sandbox.image itself."
        raise PorchError(f"The harness {name} has no image of its own.", hint)
    return agent, footprint.package
