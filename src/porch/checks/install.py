"""Decides which commands install a worktree's packages, and makes its Python environments."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from porch.checks import pip_install, venv
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.toolchains import node, python
from porch.toolchains.base import Part
from porch.toolchains.folder import Folder

_CREATE_VENV = "python3 -m venv --system-site-packages --without-pip .venv"
_INSTALLS = r"\b(install|sync|ci|restore|deps|bundle|yarn|fetch|download)\b"


class Step(NamedTuple):
    command: str
    folder: str = ""
    is_needed: bool = True
    """Whether its failure ends the set-up."""


def steps(
    top: Folder, parts: list[Part], config: Config, shell: Shell, *, is_update: bool
) -> list[Step]:
    """Return what is left to run. `is_update` says that only the manifests call for it."""
    creating = []
    installing = []
    for part in parts:
        is_needed = _is_needed(part, config)
        for command in part.commands_for("setup"):
            installing.append(Step(command.text, command.folder, is_needed))
        folder = top.below(part.folder)
        if not needs_venv(part, top.checkout):
            continue
        # A container has its own Python, which cannot use the packages of the user's.
        borrows = shell.sandbox is None or shell.sandbox.provider.has_host_tools
        if shell.sandbox:
            _empty_venv(folder.path)
        if borrows:
            venv.make_environment(shell.root, shell.main, part.folder)
        else:
            venv.write_source_folders(shell.root, part.folder, [])
            creating.append(Step(_CREATE_VENV, part.folder, is_needed))
        script = pip_install.script(folder, part, borrows=borrows)
        if script:
            installing.append(Step(script, part.folder, is_needed))

    if config.worktree.post_spawn is None:
        return creating + installing
    own = []
    for text in config.worktree.post_spawn:
        # Such as `mkdir out`, which fails when it is repeated, and is no fault of the manifests.
        is_needed = not is_update or re.search(_INSTALLS, text) is not None
        own.append(Step(text, is_needed=is_needed))
    return creating + own


def needs_venv(part: Part, root: Path) -> bool:
    """Say whether porch makes this part's environment, where a package manager does not."""
    if part.ecosystem != python.NAME or part.tool:
        return False
    folder = root / part.folder
    # A link is the user's own environment, which `worktree.symlinks` shares, or an agent's trap.
    return folder.resolve() == root.resolve() / part.folder and not (folder / ".venv").is_symlink()


def _is_needed(part: Part, config: Config) -> bool:
    """A part whose tests porch does not run may be one that no one here can install."""
    tests = config.porch.checks.get("tests")
    if tests and (tests.command or tests.skip or tests.cwd):
        return not part.folder and part.ecosystem in (python.NAME, node.ECOSYSTEM.name)
    return bool(part.commands_for("tests") or part.commands_for("build"))


def _empty_venv(folder: Path) -> None:
    # What is there came from inside the sandbox, and a link in it would carry porch's writes out.
    shutil.rmtree(folder / ".venv", ignore_errors=True)
    (folder / ".venv").mkdir()
