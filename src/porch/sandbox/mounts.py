"""The parts of this machine's file system that a sandbox shows, beyond the checkout."""

import os
from collections.abc import Iterable
from pathlib import Path

from porch.config.sandbox import SandboxSetting
from porch.errors import PorchError
from porch.harness.base import Agent, Footprint
from porch.repo.layout import BUILDERS
from porch.sandbox import git_copy
from porch.sandbox.base import HOME, STAGED_SKILLS, Mount, SandboxRequest, outermost


def granted_paths(main: Path, setting: SandboxSetting) -> list[Path]:
    """The paths in `sandbox.read`, made absolute. Raises if one does not exist."""
    paths = []
    for entry in setting.read:
        # Links stay unresolved, so that a path is the same inside as the user wrote it.
        path = Path(os.path.normpath(main / Path(entry).expanduser()))
        if not path.exists():
            raise PorchError(f"sandbox.read: {path} does not exist.", "Correct it.")
        paths.append(path)
    return paths


def refuse_to_show(key_files: list[Path], shown: list[Path]) -> None:
    """Raise if a key with which porch signs is one of the paths that are shown, or lies in one."""
    for key_file in key_files:
        for path in shown:
            if key_file.is_relative_to(path.resolve()):
                raise PorchError(
                    f"The sandbox would show {key_file}, the key that signs evidence or a rule's "
                    f"approvals, in {path}.",
                    "Move the key out of there, such as to ~/.ssh.",
                )


def files_named_by(agent: Agent) -> list[Path]:
    """The files that the agent's command, or an MCP server's, names by an absolute path."""
    words = list(agent.command)
    for server in agent.servers.values():
        if server.command:
            words.append(server.command)
        words += server.args

    files = []
    for word in words:
        # Path.is_file raises for a word that is too long to be a file's name.
        if not word.startswith("/") or not os.path.isfile(word):  # noqa: PTH113
            continue
        # Programs are left to the provider: a container has its own, and one file is seldom enough.
        file = Path(word)
        if not file.is_relative_to("/usr") and not file.is_relative_to("/bin"):
            files.append(file)
    return files


def read_only(paths: Iterable[Path], root: Path, common: Path | None) -> list[Mount]:
    """Mounts for those of the paths that exist, and that the checkout `root` does not show."""
    wanted = set()
    for path in paths:
        if not path.exists():
            continue
        # The git directory may lie in the checkout, but only a copy of it is shown.
        is_in_git_directory = common in path.parents
        # An agent could put a link in place of anything in its checkout, and a mount follows links.
        if is_in_git_directory or not path.is_relative_to(root):
            wanted.add(path)
    return [Mount(path, path) for path in outermost(wanted)]


def for_skills(footprint: Footprint, staged: Path) -> list[Mount]:
    """The staged skills and commands, and an empty folder in the home to copy each kind to."""
    mounts = [Mount(STAGED_SKILLS, staged)]
    # All repositories share the home, so one's skills must not be saved there for the next.
    for folder in (footprint.skills, footprint.commands):
        if folder:
            mounts.append(Mount(HOME / folder, None, writable=True))
    return mounts


def protecting_main(main: Path, main_inside: Path, worktrees: list[Path]) -> list[Mount]:
    """Keep a command in the main checkout from changing porch's settings or the worktrees."""
    mounts = []
    for folder in outermost({main / ".codev", main / BUILDERS, *worktrees}):
        if folder.is_relative_to(main) and folder.is_dir() and not folder.is_symlink():
            mounts.append(Mount(main_inside / folder.relative_to(main), folder))
    return mounts


def for_git(
    request: SandboxRequest, common: Path, targets: set[Path], copy: Path, extras: list[Mount]
) -> list[Mount]:
    """Make a copy of the git directory `common` in `copy`, and mount it at each of `targets`.

    Those of `extras` that lie in the git directory, such as a prompt, show through the copy.
    """
    mounts = git_copy.build(common, request.root, copy)

    extras_in_git = [extra for extra in extras if common in extra.target.parents]
    # A mount point cannot be made later, since the copy is mounted read-only.
    for extra in extras_in_git:
        mount_point = copy / extra.target.relative_to(common)
        mount_point.parent.mkdir(parents=True, exist_ok=True)
        if extra.target.is_dir():
            mount_point.mkdir(exist_ok=True)
        else:
            mount_point.touch()

    for target in sorted(targets):
        mounts.append(Mount(target, copy, writable=request.scratch_git))
        # The extras are mounted under `common` itself already.
        if target == common:
            continue
        for extra in extras_in_git:
            mounts.append(Mount(target / extra.target.relative_to(common), extra.source))
    return mounts
