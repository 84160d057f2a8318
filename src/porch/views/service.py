"""How the service stands, and what it would take in."""

import shutil
from typing import NamedTuple

from porch.delivery import issue_notes
from porch.errors import PorchError
from porch.project.service_files import ServiceFiles
from porch.project.workspace import Workspace
from porch.status.model import Status

MIN_FREE_BYTES = 64 * 1024 * 1024


class ServiceState(NamedTuple):
    is_up: bool
    pid: int | None = None
    merges: bool = False
    pauses: tuple[str, ...] = ()
    """Why it launches no agent, or none for some projects."""
    was_cut_off: bool = False
    """Whether the last service has died, and `porch down` has not ended its night."""


def state(workspace: Workspace) -> ServiceState:
    files = ServiceFiles(workspace.repo)
    note = files.read_note()
    if not files.is_up or note is None:
        return ServiceState(files.is_up, was_cut_off=note is not None)
    return ServiceState(True, note.pid, note.merges, tuple(note.pauses))


def full_disk(workspace: Workspace) -> str | None:
    """Say which disk has too little room for a project to go on, if one has."""
    repo = workspace.repo
    for folder in (repo.common, repo.main):
        if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
            return f"the disk of {folder} has under {MIN_FREE_BYTES >> 20} MiB free"
    return None


def is_closed(status: Status) -> bool:
    """Whether the project is blocked because its issue was closed."""
    return status.blocked == issue_notes.closed_reason(status)


def labelled_issues(workspace: Workspace, label: str) -> list[int]:
    if not label.strip():
        raise PorchError("The label is empty.", "Name one.")
    return workspace.forge.issues(label)


def is_for_the_backlog(workspace: Workspace, number: int, label: str) -> bool:
    """An issue's template can label it, whoever has filed it."""
    if workspace.forge.was_labelled_by_writer(number, label):
        return True
    workspace.warn_once(f"Issue {number} is left out: no writer gave it the label {label!r}.")
    return False


def issues_for_the_backlog(workspace: Workspace, label: str) -> list[str]:
    numbers = labelled_issues(workspace, label)
    return [str(number) for number in numbers if is_for_the_backlog(workspace, number, label)]
