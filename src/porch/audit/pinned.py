"""Verifies that the protocol which a project pinned has the rules of the base's."""

import tempfile
from pathlib import Path

from porch.audit.report import AuditReport
from porch.errors import PorchError
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.loader import Library
from porch.protocol.model import Protocol
from porch.protocol.pin import as_in_edition, rules
from porch.protocol.rewording import with_reworded_prompts
from porch.repo.history import History


def verify(
    project: Project, history: History, state: ProjectState, trusted: str, report: AuditReport
) -> None:
    base = project.location.base
    pin = project.record.pinned_protocol(state.status)
    edition = state.status.edition
    current = _protocol_at(history, trusted, pin.name, edition)
    if current and rules(current) == rules(pin):
        if with_reworded_prompts(current).phases != with_reworded_prompts(pin).phases:
            report.notes.append(f"the pinned prompts differ from those of {pin.name} on {base}")
        return
    at_the_start = _protocol_at(history, state.content.fork, pin.name, edition)
    if at_the_start and rules(at_the_start) == rules(pin):
        report.notes.append(f"{pin.name} has changed on {base} since this project pinned it")
    elif current:
        report.gaps.append(f"the pinned protocol differs from {pin.name} on {base}")
    else:
        report.gaps.append(f"the pinned protocol differs from {pin.name} on {base}, which has none")


def _protocol_at(history: History, commit: str, name: str, edition: int) -> Protocol | None:
    files = history.read_folders(commit, ".codev", "codev/protocols")
    with tempfile.TemporaryDirectory(prefix="porch-") as folder:
        for path, data in files.items():
            if ".." in Path(path).parts:
                continue  # A forged tree can hold such a name.
            file = Path(folder, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        try:
            return as_in_edition(Library(Path(folder)).load(name), edition)
        except PorchError:
            return None
