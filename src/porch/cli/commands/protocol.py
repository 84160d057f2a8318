"""`porch protocol`."""

from pathlib import Path

import click

from porch.actions.protocols import create_protocol, refresh_protocol
from porch.cli.arguments import required_id
from porch.cli.context import open_workspace, this_caller
from porch.cli.output import complain_of_each, print_json, say
from porch.errors import PorchError
from porch.views import protocols
from porch.views.diagram import mermaid
from porch.views.protocols import ListedProtocol
from porch.views.schema import MODELS, schema_of

name_or_file = click.argument("name", metavar="NAME_OR_FILE")


@click.group("protocol")
def command() -> None:
    """List, show, check, draw and write protocols."""


@command.command("list")
def list_protocols() -> int:
    """The protocols that this repository can use."""
    errors = []
    for listed in protocols.list_protocols(Path.cwd()):
        if isinstance(listed, PorchError):
            errors.append(listed)
        else:
            _print_listed(listed)
    return complain_of_each(errors)


@command.command()
@name_or_file
def show(name: str) -> None:
    """Print a protocol as a project would pin it."""
    say(protocols.pinned_text(Path.cwd(), name).rstrip())


@command.command()
@name_or_file
def check(name: str) -> int:
    """Find mistakes, then explore every path of the machine."""
    proof = protocols.prove(Path.cwd(), name)
    if proof.problems:
        say("\n".join(proof.problems), "red", err=True)
        return 1
    say(f"{proof.protocol.name}: explored {proof.states:,} states.", bold=True)
    say("✓ Every phase is reachable.", "green")
    say("✓ Every loop is bounded or passes a person.", "green")
    say("✓ There is no dead end.", "green")
    for gate, way_round in proof.gates.items():
        if way_round:
            say(f"! {gate} can be avoided: {way_round}", "yellow")
        else:
            say(f"✓ {gate} lies on every path to the end.", "green")
    if not proof.gates:
        say("! There is no gate: a project can finish with no person's approval.", "yellow")
    return 0


@command.command()
@name_or_file
def graph(name: str) -> None:
    """Print a protocol's machine as a Mermaid diagram."""
    say(mermaid(protocols.load_protocol(Path.cwd(), name)))


@command.command()
@click.argument("name")
@click.option("--extends", metavar="P", help="Start from this protocol.")
def new(name: str, extends: str | None) -> None:
    """Write a protocol to start from, in .codev/protocols."""
    workspace = open_workspace()
    path = create_protocol(this_caller(workspace), workspace, name, extends)
    say(f"Wrote {path}\nEdit it, then: porch protocol check {name}")


@command.command()
@click.argument("kind", type=click.Choice(list(MODELS)), default="protocol")
def schema(kind: str) -> None:
    """Print the JSON Schema, for completion in editors."""
    print_json(schema_of(kind), indent=2)


@command.command()
@required_id
def refresh(id: str) -> None:
    """Move a running project onto its protocol's current definition."""
    workspace = open_workspace()
    standing = refresh_protocol(this_caller(workspace), workspace, id)
    say(f"Project {standing.id} now follows the current {standing.status.protocol}.")


def _print_listed(listed: ListedProtocol) -> None:
    phases = []
    for phase in listed.protocol.phases:
        phases.append(f"{phase.id} [{phase.gate}]" if phase.gate else phase.id)
    line = f"{listed.name:12}{' → '.join(phases)}"
    if not listed.is_shipped:
        line += " (this repository's)"
    say(line)
    if listed.protocol.description:
        say(f"{'':12}{listed.protocol.description}")
