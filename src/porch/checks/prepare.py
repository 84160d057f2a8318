"""Makes a fresh worktree runnable: links the user's files, fetches submodules, and installs."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from porch.checks import python_project, venv
from porch.checks.detect import detect
from porch.checks.links import link_files
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.repository import Repository

SETUP_SECONDS = 1800
# It lies in the worktree's own git directory, so it is removed with the worktree.
_PREPARED_FILE = "porch-prepared"
_CREATE_VENV = "python3 -m venv --system-site-packages --without-pip .venv"


def is_prepared(git: Git) -> bool:
    """Return whether `prepare` has run to its end in this worktree."""
    return (git.directory / _PREPARED_FILE).exists()


def prepare(repo: Repository, config: Config, shell: Shell, say: Callable[[str], None]) -> None:
    """Set up the shell's worktree, unless it is set up already or is the main checkout."""
    git = Git(shell.root)
    if is_prepared(git) or shell.root == repo.main:
        return
    link_files(repo, config, shell.root)
    _fetch_submodules(repo, git, shell, say)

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
    (git.directory / _PREPARED_FILE).touch()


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
