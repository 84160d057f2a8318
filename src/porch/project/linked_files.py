"""Notes the files that worktrees link to, such as `.env`, and saves any that is overwritten."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypedDict

from porch.checks.links import symlinked_files
from porch.errors import PorchError, first_few
from porch.project.project import Project
from porch.repo import salvage, snapshot
from porch.repo.settings import read_if_any

MAX_FILES = 1000
MAX_COPIED_BYTES = 16 * 1024**2


class LinkedFile(TypedDict):
    version: str
    """Differs after any edit."""
    content: str | None
    """Its bytes, as Latin-1. None if there was no room for them."""


def note_linked(project: Project) -> dict[str, LinkedFile]:
    """Return each linked file by its path, the smallest first, with copies while there is room."""
    main = project.workspace.repo.main
    stats = {}
    for path in _paths(project):
        try:
            stats[path] = (main / path).stat()
        except OSError:
            continue
    room = MAX_COPIED_BYTES
    noted = {}
    for path in sorted(stats, key=lambda path: stats[path].st_size):
        stat = stats[path]
        room -= stat.st_size
        data = None
        if room >= 0:
            data = read_if_any(main / path)
        if data is None:
            noted[path] = LinkedFile(version=_stamp(stat), content=None)
        else:
            noted[path] = LinkedFile(version=_digest(data), content=data.decode("latin-1"))
    return noted


def linked_changes(project: Project, before: dict[str, LinkedFile], when: str) -> list[str]:
    """Save the earlier content of each linked file that has changed, and describe that."""
    repo = project.workspace.repo
    changed = sorted(path for path in before if _has_changed(repo.main / path, before[path]))
    copies = {}
    for path in changed:
        content = before[path]["content"]
        if content is not None:
            copies[path] = content.encode("latin-1")
    changes = []
    if copies:
        salvage.keep_copies(repo.git, project.private.folder.name, f"changed {when}", copies)
        changes.append(
            f"linked files of the main checkout changed: {first_few(list(copies))} "
            f"(`porch salvage {project.id}` shows how to restore them)"
        )
    too_large = [path for path in changed if path not in copies]
    if too_large:
        names = first_few(too_large)
        changes.append(f"linked files of the main checkout changed, too large to keep: {names}")
    return changes


def _has_changed(file: Path, before: LinkedFile) -> bool:
    if before["content"] is not None:
        data = read_if_any(file)
        return data is None or _digest(data) != before["version"]
    try:
        return _stamp(file.stat()) != before["version"]
    except OSError:
        return True


def _paths(project: Project) -> list[str]:
    main = project.workspace.repo.main
    if project.location.root == main:
        return []
    try:
        linked = symlinked_files(main, project.workspace.config)
    except PorchError:
        return []  # The worktree's set-up reports a bad pattern.
    paths: list[str] = []
    for path in linked:
        if snapshot.generated_part(path):
            continue
        if (main / path).is_dir():
            paths += islice(_files_under(main, path), MAX_FILES)
        else:
            paths.append(path)
    return paths


def _files_under(main: Path, folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(main / folder):
        folders[:] = sorted(name for name in folders if not snapshot.generated_part(name))
        for name in sorted(files):
            yield str(Path(parent, name).relative_to(main))


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_size} {stat.st_mtime_ns}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
