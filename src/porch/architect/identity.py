"""Who a process is. An identity is never guessed: a wrong one writes to a sibling's memory."""

import os
from pathlib import Path

from porch.architect.memory import Memory, describe_architects
from porch.architect.names import NAME_VARIABLE, checked_name
from porch.errors import PorchError
from porch.project import catalog
from porch.project.architect_files import ArchitectFiles
from porch.project.workspace import Workspace
from porch.repo.repository import Repository


def own_name() -> str | None:
    """Return this architect's name, or None if this process is no architect."""
    name = os.environ.get(NAME_VARIABLE)
    # A builder inherits the name of the architect that started it, so the role decides.
    if name and os.environ.get("PORCH_ROLE", "") in ("architect", ""):
        return checked_name(name)
    return None


def whoami(directory: Path) -> dict[str, str]:
    name = own_name()
    if name:
        return {"type": "architect", "name": name}
    role = os.environ.get("PORCH_ROLE")
    if role == "architect":
        raise PorchError(
            f"This is an architect, but {NAME_VARIABLE} is not set.",
            "Ask the person which one you are.",
        )
    launched_for = os.environ.get("PORCH_PROJECT_ID")
    if role and launched_for:
        return {"type": role, "project": launched_for}
    project = _project_of(directory)
    if project:
        return {"type": role or "builder", "project": project}
    raise PorchError(
        "porch cannot tell who you are: it did not start this process, "
        "and this is no project's worktree.",
        "Start an architect with `porch architect --name NAME`. "
        "If you are an agent, ask the person for your name.",
    )


def memory_of(repo: Repository, name: str | None) -> Memory:
    """Return the memory of the named architect, or else of the one that this process is."""
    if name is None:
        name = own_name()
    if name is None:
        message = f"porch cannot tell whose memory you mean. {describe_architects(repo)}"
        raise PorchError(message, "Give the name.")
    return Memory(repo, name)


def addressee(repo: Repository, name: str | None) -> ArchitectFiles:
    """Return the named architect. With no name, that is the only one that there is, or `main`."""
    names = sorted(path.parent.name for path in repo.private.glob("architects/*/*.lock"))
    names = list(dict.fromkeys(names))
    if name is None:
        name = names[0] if len(names) == 1 else "main"
    if name not in names:
        hint = "Start one with `porch architect`."
        if names:
            hint = f"Write architect:NAME, with one of {', '.join(names)}."
        raise PorchError(f"No architect named {name!r} has run here.", hint)
    return ArchitectFiles(repo, name)


def _project_of(directory: Path) -> str | None:
    workspace = Workspace(directory)
    copies = catalog.in_this_worktree(workspace, catalog.find_all(workspace).copies)
    if len(copies) == 1:
        return copies[0].status.id
    return None
