"""Who a process is. An identity is read, never guessed: a wrong one writes to a sibling's memory."""

import os
import re
from pathlib import Path

from porch.errors import PorchError

NAME_VARIABLE = "PORCH_ARCHITECT_NAME"


def is_name(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z0-9-]{0,63}", text))


def checked_name(text: str) -> str:
    if not is_name(text):
        raise PorchError(
            f"{text[:80]!r} cannot be an architect's name.",
            "Use lower-case letters, digits and hyphens, starting with a letter; 64 characters at most.",
        )
    return text


def own_name() -> str | None:
    """A builder inherits the name of the architect that started it, so the role decides."""
    name = os.environ.get(NAME_VARIABLE)
    return (
        checked_name(name)
        if name and os.environ.get("PORCH_ROLE", "") in ("architect", "")
        else None
    )


def whoami(directory: Path) -> dict[str, str]:
    if name := own_name():
        return {"type": "architect", "name": name}
    role = os.environ.get("PORCH_ROLE") or "builder"
    if role == "architect":
        raise PorchError(
            f"This is an architect, but {NAME_VARIABLE} is not set.",
            "Ask the person which one you are.",
        )
    launched_for = os.environ.get("PORCH_PROJECT_ID") if os.environ.get("PORCH_ROLE") else None
    if project := launched_for or _project_of(directory):
        return {"type": role, "project": project}
    raise PorchError(
        "porch cannot tell who you are: it did not start this process, and this is no project's worktree.",
        "Start an architect with `porch architect --name NAME`. If you are an agent, ask the person for your name.",
    )


def _project_of(directory: Path) -> str | None:
    from porch.project import catalog
    from porch.project.workspace import Workspace

    workspace = Workspace(directory)
    if workspace.repo.here == workspace.repo.main:
        return None
    ids = [
        it.status.id
        for it in catalog.everything(workspace)[0]
        if it.owned and it.root == workspace.repo.here
    ]
    return ids[0] if len(ids) == 1 else None
