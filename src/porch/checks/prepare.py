"""Makes a fresh worktree runnable: links the user's files, fetches submodules, and installs."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from porch.checks import node_project, python_project, set_up_note, venv
from porch.checks.detect import detect
from porch.checks.links import link_files
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.repository import Repository

SETUP_SECONDS = 1800
_CREATE_VENV = "python3 -m venv --system-site-packages --without-pip .venv"


class ManifestRefused(PorchError):
    """An install that worked has failed since its manifests were edited. A builder can mend it."""


def is_prepared(git: Git) -> bool:
    """Return whether `prepare` has run to its end in this worktree, and what it made is there."""
    note = set_up_note.read(git)
    if note:
        return note.holds(git)
    # The first release did not note what it made.
    return set_up_note.exists(git) and _has_usual_environment(git.root)


def prepare(repo: Repository, config: Config, shell: Shell, say: Callable[[str], None]) -> None:
    """Set up the shell's worktree, unless it is set up already or is the main checkout."""
    git = Git(shell.root)
    if shell.root == repo.main or is_prepared(git):
        return
    before = set_up_note.untracked(git)
    earlier = set_up_note.read(git)
    link_files(repo, config, shell.root)
    # A second update would move a submodule away from the commit that the builder chose.
    if not set_up_note.exists(git):
        _fetch_submodules(repo, git, shell, say)
    try:
        _install(repo, config, shell, say)
    except PorchError as error:
        if earlier and earlier.has_other_manifests(git):
            raise ManifestRefused(error.message, error.hint) from None
        raise
    manifests = None
    if config.worktree.post_spawn is None and (shell.root / "package.json").is_file():
        manifests = set_up_note.manifests_digest(git)
    set_up_note.write(git, before=before, manifests=manifests)


def _install(repo: Repository, config: Config, shell: Shell, say: Callable[[str], None]) -> None:
    ecosystems = detect(shell.root)
    venv_commands = []
    install_commands = [commands.setup for commands in ecosystems if commands.setup]
    has_python_manager = any(commands.tool in ("uv", "poetry") for commands in ecosystems)
    if _needs_venv(shell.root) and not has_python_manager:
        # A container has its own Python, which cannot use the packages of the user's.
        borrows = shell.sandbox is None or shell.sandbox.provider.has_host_tools
        if shell.sandbox:
            _empty_venv(shell.root)
        if borrows:
            venv.make_environment(shell.root, repo.main)
        else:
            venv.write_source_folders(shell.root, [])
            venv_commands.append(_CREATE_VENV)
        install_packages = venv.install_command(shell.root, repo.main, borrows=borrows)
        if install_packages:
            install_commands.append(install_packages)
    if (shell.root / ".venv").exists():
        repo.exclude("/.venv")

    if config.worktree.post_spawn is not None:
        install_commands = list(config.worktree.post_spawn)
    for command in venv_commands + install_commands:
        _run_setup_command(shell, command, say)


def _fetch_submodules(repo: Repository, git: Git, shell: Shell, say: Callable[[str], None]) -> None:
    gitmodules = shell.root / ".gitmodules"
    if not gitmodules.is_file():
        return
    # The fetch runs outside the sandbox, with the user's credentials, so no agent may have had
    # a say in it: neither by a repository that it nested here, nor by editing .gitmodules.
    if shell.sandbox:
        if any(shell.root.glob("*/**/.git")):
            return
        if gitmodules.read_bytes() != repo.git.blob("HEAD", ".gitmodules"):
            say("no submodules are fetched, since .gitmodules differs from the main checkout's")
            return
    say("git submodule update --init --recursive")
    # This part writes the configuration that all worktrees share.
    with repo.git.locked():
        git("submodule", "--quiet", "init")
    git("submodule", "update", "--quiet", "--init", "--recursive", timeout=SETUP_SECONDS)


def _has_usual_environment(root: Path) -> bool:
    if _needs_venv(root) and not (root / ".venv").exists():
        return False
    return (root / "node_modules").exists() or not _needs_node_modules(root)


def _needs_node_modules(root: Path) -> bool:
    try:
        package = node_project.read(root)
    except PorchError:
        return False  # The checks will say what is wrong with package.json.
    return package is not None and package.install_command() is not None


def _needs_venv(root: Path) -> bool:
    # A link there is the user's own environment, which `worktree.symlinks` shares.
    return python_project.is_project(root) and not (root / ".venv").is_symlink()


def _empty_venv(root: Path) -> None:
    # What is there came from inside the sandbox, and a link in it would carry porch's writes out.
    shutil.rmtree(root / ".venv", ignore_errors=True)
    (root / ".venv").mkdir()


def _run_setup_command(shell: Shell, command: str, say: Callable[[str], None]) -> None:
    if "\n" in command or len(command) >= 80:
        say("installing packages")
    else:
        say(command)
    result = replace(shell, tooling=True).run(command, timeout=SETUP_SECONDS)
    if result.status != 0:
        raise PorchError(
            f"Setting up {shell.root} failed at: {command}\n{result.tail}",
            "Put that right, or set worktree.postSpawn in .codev/config.json, and run again.",
        )
