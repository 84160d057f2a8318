"""The reading commands, for programs. Each returns what the command prints with `--json`."""

from os import PathLike
from pathlib import Path
from typing import Any

from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.views import audits, projects
from porch.views.status_json import status_json

__all__ = ["PorchError", "audit_project", "pending_gates", "project_status"]


def project_status(id: str, directory: str | PathLike[str] = ".") -> dict[str, Any]:
    return status_json(projects.standing(Workspace(Path(directory)), id, ask_remote=False))


def pending_gates(directory: str | PathLike[str] = ".") -> list[dict[str, Any]]:
    pending = projects.pending(Workspace(Path(directory)), ask_remote=False)
    if pending.errors:
        raise pending.errors[0]
    return [gate._asdict() for gate in pending.gates]


def audit_project(
    id: str, directory: str | PathLike[str] = ".", *, base: str | None = None
) -> dict[str, Any]:
    """One entry of the command's `projects`. The record holds if its `gaps` are empty."""
    return audits.audit_project(Workspace(Path(directory)), id, base).as_json()
