"""Starting an architect, saving its memory, and installing its skills."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from porch.actions.caller import Caller, action
from porch.architect import memory, skills
from porch.architect.identity import memory_of
from porch.architect.launch import Architect
from porch.errors import PorchError
from porch.project.workspace import Workspace

_INTERRUPTED = 130


class SavedMemory(NamedTuple):
    path: Path
    archive: Path | None
    """The file with what the memory no longer holds, if there is one."""
    fits_screen: bool


class InstalledSkill(NamedTuple):
    path: Path
    """Relative to the main checkout."""
    before: skills.State


@action("architect")
def start_architect(caller: Caller, workspace: Workspace, name: str, command: str | None) -> int:
    """Lend the terminal to an architect, and return its exit status if it ends in the usual way."""
    status = Architect(workspace, name, command).start()
    if status not in (0, _INTERRUPTED):
        message = f"The architect's CLI exited with status {status}."
        raise PorchError(message, "See `porch doctor`.")
    return status


@action("memory save")
def save_memory(
    caller: Caller,
    workspace: Workspace,
    name: str | None,
    read_state: Callable[[], str],
    entry: str,
) -> SavedMemory:
    """`read_state` is called only once it is known whose memory this is."""
    notes = memory_of(workspace.repo, name)
    text = notes.save(read_state(), entry)
    archive = notes.archive if notes.archive.exists() else None
    return SavedMemory(notes.path, archive, memory.fits_screen(text))


@action("adopt")
def install_skills(caller: Caller, workspace: Workspace) -> list[InstalledSkill]:
    main = workspace.repo.main
    memory.keep_out_of_git(workspace.repo)
    copies = skills.adopt(main, workspace.config)
    return [InstalledSkill(copy.path.relative_to(main), copy.state) for copy in copies]
