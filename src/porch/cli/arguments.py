"""Arguments that several commands share, with their shell completion."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from porch.errors import PorchError

Function = TypeVar("Function", bound=Callable[..., Any])


def complete_id(context: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
    from porch.project import catalog
    from porch.project.workspace import Workspace

    try:
        found, _ = catalog.everything(Workspace(Path.cwd()))
    except PorchError:
        return []
    return [it.status.id for it in found if it.status.id.startswith(incomplete)]


def complete_gate(context: click.Context, parameter: click.Parameter, incomplete: str) -> list[str]:
    from porch.project import catalog
    from porch.project.workspace import Workspace

    try:
        gates = catalog.find(Workspace(Path.cwd()), context.params.get("id")).status.gates
    except PorchError:
        return []
    return [name for name, gate in gates.items() if gate.waiting and name.startswith(incomplete)]


def project_id(*, required: bool = False) -> Callable[[Function], Function]:
    return click.argument("id", required=required, shell_complete=complete_id)


def gate_name() -> Callable[[Function], Function]:
    return click.argument("gate", required=False, shell_complete=complete_gate)


def json_flag() -> Callable[[Function], Function]:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else.")


def text_or_stdin(text: str) -> str:
    from porch.files import MAX_BYTES, decode

    return decode(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input") if text == "-" else text
