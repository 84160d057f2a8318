"""Finds the Node packages in subfolders whose tools the user's hooks run."""

import os
import re
from pathlib import Path

from porch.checks import hook_files
from porch.repo import hook_folders
from porch.repo.repository import Repository
from porch.repo.settings import read_if_any
from porch.toolchains.folder import Folder, is_member
from porch.toolchains.node import Package

_FOLDERS_NAMED = (
    # A script's `cd web`, a package manager's option, or lefthook's `root: web/`.
    re.compile(r"""(?:\bcd|\broot:|--prefix|--cwd|--dir|\s-C)[ =]+["']?([^\s"';&|)]+)"""),
    re.compile(r"""([^\s"'=]+?)/node_modules/"""),
)


def install_commands(repo: Repository, top: Folder) -> dict[str, str]:
    """Return the command that installs each such package in the worktree, by its folder."""
    commands = {}
    for name in sorted(_folders_of_hooks(repo)):
        folder = top.below(name)
        # An agent may have put a link in its place.
        if folder.path.resolve() != top.path.resolve() / name:
            continue
        command = Package(folder).install_command()
        if command and not is_member(name, Package(top).member_patterns):
            commands[name] = command
    return commands


def _folders_of_hooks(repo: Repository) -> set[str]:
    """Return the main checkout's packages that hold the hooks, or that the hooks name."""
    hooks_folder = hook_folders.folder_of(repo, repo.git)
    hooks = hook_folders.active_hooks(hooks_folder)
    if not hooks:
        return set()
    scripts = hook_folders.scripts_folder(hooks_folder)
    candidates = [folder for folder in hooks_folder.parents if _is_package(folder)][:1]
    files = [scripts / name for name in hooks] + hook_files.settings_files(repo.main, hooks_folder)
    for file in files:
        text = os.fsdecode(read_if_any(file) or b"")
        if "\0" in text:
            continue  # A compiled program.
        for pattern in _FOLDERS_NAMED:
            candidates += [repo.main / name for name in pattern.findall(text)]

    names = set()
    for candidate in candidates:
        folder = Path(os.path.normpath(candidate))
        if repo.main in folder.parents and _is_package(folder):
            names.add(str(folder.relative_to(repo.main)))
    return names


def _is_package(folder: Path) -> bool:
    # Path.is_file raises for a word that is too long to be a file's name.
    has_manifest = os.path.isfile(folder / "package.json")  # noqa: PTH113
    return has_manifest and "node_modules" not in folder.parts
