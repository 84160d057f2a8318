"""`porch protocol`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from porch.cli.arguments import project_id
from porch.cli.output import complain, emit, open_workspace, say
from porch.errors import PorchError

if TYPE_CHECKING:
    from porch.protocol.loader import Library


@click.group()
def protocol() -> None:
    """List, show, check, draw and write protocols."""


@protocol.command("list")
def list_protocols() -> int:
    """The protocols that this repository can use."""
    library, failed = _library(), False
    for name in library.names():
        try:
            found = library.load(name)
        except PorchError as error:
            complain(error)
            failed = True
            continue
        own = (
            ""
            if library.path(name).is_relative_to(library.roots[-1] / "protocols")
            else " (this repository's)"
        )
        say(
            f"{name:12}{' → '.join(it.id + (f' [{it.gate}]' if it.gate else '') for it in found.phases)}{own}"
        )
        say(f"{'':12}{found.description}") if found.description else None
    return int(failed)


@protocol.command()
@click.argument("name", metavar="NAME_OR_FILE")
def show(name: str) -> None:
    """Print a protocol as a project would pin it."""
    from porch.protocol.pin import dump_protocol

    library = _library()
    say(dump_protocol(library.load_file(_path(library, name))).rstrip())


@protocol.command()
@click.argument("name", metavar="NAME_OR_FILE")
def check(name: str) -> int:
    """Find mistakes, then explore every path of the machine."""
    from porch.views.authoring import prove

    library = _library()
    proof = prove(library, _path(library, name))
    for problem in proof.problems:
        say(problem, "red", err=True)
    if proof.problems:
        return 1
    say(f"{proof.protocol.name}: explored {proof.states:,} states.", bold=True)
    say(
        "✓ Every phase is reachable.\n✓ Every loop is bounded or passes a person.\n✓ There is no dead end.",
        "green",
    )
    for gate, path in proof.gates.items():
        say(f"! {gate} can be avoided: {path}", "yellow") if path else say(
            f"✓ {gate} lies on every path to the end.", "green"
        )
    if not proof.gates:
        say("! There is no gate: a project can finish with no person's approval.", "yellow")
    return 0


@protocol.command()
@click.argument("name", metavar="NAME_OR_FILE")
def graph(name: str) -> None:
    """Print a protocol's machine as a Mermaid diagram."""
    from porch.views.authoring import mermaid

    library = _library()
    say(mermaid(library.load_file(_path(library, name))))


@protocol.command()
@click.argument("name")
@click.option("--extends", metavar="P", help="Start from this protocol.")
def new(name: str, extends: str | None) -> None:
    """Write a protocol to start from, in .codev/protocols."""
    from porch.views.authoring import create

    workspace = open_workspace()
    workspace.refuse_agents("protocol new")
    say(
        f"Wrote {create(workspace.library, name, extends)}\nEdit it, then: porch protocol check {name}"
    )


@protocol.command()
@click.argument("kind", type=click.Choice(["protocol", "status", "config"]), default="protocol")
def schema(kind: str) -> None:
    """Print the JSON Schema, for completion in editors."""
    from porch.views.schema import schema_of

    emit(schema_of(kind), indent=2)


@protocol.command()
@project_id(required=True)
def refresh(id: str) -> None:
    """Move a running project onto its protocol's current definition."""
    from porch.project import guard, start
    from porch.project.project import Project

    project = Project.open(open_workspace(changing="protocol refresh"), id)
    guard.wait_until_idle(project)
    start.change_protocol(project, None)
    say(f"Project {project.id} now follows the current {project.load().protocol}.")


def _library() -> "Library":
    """Outside a repository, the shipped protocols."""
    from porch.protocol.loader import Library
    from porch.repo.repository import Repository

    try:
        return Library(Repository(Path.cwd()).main)
    except PorchError:
        return Library(None)


def _path(library: "Library", name: str) -> Path:
    path = Path(name)
    if "/" not in name and path.suffix not in (".yaml", ".yml", ".json"):
        return library.path(name)
    return (next(path.glob("protocol.*"), path) if path.is_dir() else path).resolve()
