"""What porch has saved before removing or undoing it, and the commands that bring it back."""

import shlex
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from porch.errors import first_few
from porch.project.workspace import Workspace
from porch.repo import git_crypt, salvage, unsaved
from porch.repo.git import Git
from porch.repo.salvage import KEPT_DAYS as KEPT_DAYS
from porch.repo.salvage import Save
from porch.status.names import private_name

_MOST_FILES_IN_A_COMMAND = 10


class Part(NamedTuple):
    what: str
    command: str
    """For a shell. It overwrites no file that has been written since."""


class Salvage(NamedTuple):
    id: str
    save: Save
    parts: list[Part]


def list_saves(workspace: Workspace, id: str | None) -> list[Salvage]:
    """Return the saves of one project, or of all, oldest first. The project may be long gone."""
    project = None if id is None else private_name(id)
    saves = salvage.saves(workspace.repo.git, project)
    return [Salvage(unquote(save.project), save, _parts(workspace, save)) for save in saves]


def summary(save: Save) -> str:
    names = [f"commit {commit[:10]}" for commit in save.commits]
    names += [f"the repository {path}" for path in save.repositories]
    return first_few([*names, *save.files, *save.copies])


def _parts(workspace: Workspace, save: Save) -> list[Part]:
    main = workspace.repo.main
    # Beside the repository, where no tool of the repository's meets it.
    fresh_folder = main.parent / f"{main.name}-salvage-{save.name}"
    parts = []
    for commit in save.commits:
        subject = workspace.repo.git("rev-list", "-1", "--no-commit-header", "--format=%s", commit)
        command = _git(main, "branch", f"salvage-{commit[:10]}", commit)
        parts.append(Part(f"commit {commit[:10]} ({subject}) and those before it", command))
    if save.files:
        parts.append(Part(first_few(save.files), _restore_files(main, save, fresh_folder)))
    if save.copies:
        parts.append(Part(first_few(save.copies), _restore_copies(save, fresh_folder)))
    for number, path in enumerate(save.repositories, 1):
        clone = Path(f"{fresh_folder}-repository-{number}")
        command = _restore_repository(save.repository(path), clone)
        parts.append(Part(f"the repository {path}, all of which is in that .git folder", command))
    return parts


def _restore_files(main: Path, save: Save, fresh_folder: Path) -> str:
    is_few = len(save.files) <= _MOST_FILES_IN_A_COMMAND
    if is_few and _has_room_for(save.root, save.files):
        restore = ("restore", f"--source={save.ref}", "--")
        return _git(save.root, "--literal-pathspecs", *restore, *save.files)
    # A new worktree has none of git-crypt's keys, so the files that need one stay encrypted.
    as_stored = []
    for name in git_crypt.filters(Git(main)):
        as_stored += ["-c", f"filter.{name}.smudge=cat", "-c", f"filter.{name}.clean=cat"]
    return _git(main, *as_stored, "worktree", "add", "--detach", str(fresh_folder), save.ref)


def _restore_copies(save: Save, fresh_folder: Path) -> str:
    destination = f"{fresh_folder}-files"
    if _has_room_for(save.root, save.copies):
        destination = str(save.root)
    return shlex.join(["cp", "-R", f"{save.folder}/files/.", destination])


def _restore_repository(saved: Path, clone: Path) -> str:
    commands = [shlex.join(["git", "clone", str(saved), str(clone)])]
    # A clone of a folder has all its objects, but not the stash or the reflog that name them.
    for commit in unsaved.off_branches_in(saved):
        commands.append(_git(clone, "branch", f"salvage-{commit[:10]}", commit))
    return " && ".join(commands)


def _has_room_for(root: Path, paths: list[str]) -> bool:
    """Whether the checkout is still there, and has nothing at these paths."""
    if not (root / ".git").exists():
        return False
    return not any((root / path).is_symlink() or (root / path).exists() for path in paths)


def _git(folder: Path, *arguments: str) -> str:
    return shlex.join(["git", "-C", str(folder), *arguments])
