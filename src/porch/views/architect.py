"""Who a process is, what an architect remembers, and how one would be started."""

from pathlib import Path
from typing import NamedTuple

from porch.architect import identity
from porch.architect.launch import Architect
from porch.harness.base import Launch
from porch.project.workspace import Workspace


class PlannedLaunch(NamedTuple):
    harness: str
    launch: Launch


class Recalled(NamedTuple):
    path: Path
    text: str
    """The banner, the current state and the latest entry. Empty if there are none."""


def whoami(directory: Path) -> dict[str, str]:
    return identity.whoami(directory)


def planned_launch(workspace: Workspace, name: str, command: str | None) -> PlannedLaunch:
    architect = Architect(workspace, name, command)
    return PlannedLaunch(architect.agent.name, architect.plan())


def recall_memory(workspace: Workspace, name: str | None) -> Recalled:
    notes = identity.memory_of(workspace.repo, name)
    return Recalled(notes.path, notes.recall())
