"""The reading commands, for programs. Each returns what the command prints with `--json`."""

from os import PathLike
from pathlib import Path
from typing import Any

from porch.audit import audit as auditing
from porch.errors import PorchError
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.views import overview

__all__ = ["PorchError", "audit_project", "pending_gates", "project_status"]


def project_status(id: str, directory: str | PathLike[str] = ".") -> dict[str, Any]:
    return overview.as_json(overview.standing(Project.read(Workspace(Path(directory)), id)))


def pending_gates(directory: str | PathLike[str] = ".") -> list[dict[str, Any]]:
    listed, errors = overview.standings(Workspace(Path(directory)), only_asking=True)
    if errors:
        raise errors[0]
    return overview.pending(listed)


def audit_project(
    id: str, directory: str | PathLike[str] = ".", *, base: str | None = None
) -> dict[str, Any]:
    """One entry of the command's `projects`. The record holds if its `gaps` are empty."""
    return auditing.audit(Project.read(Workspace(Path(directory)), id), base).as_json()
