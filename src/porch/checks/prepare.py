"""Makes a fresh worktree runnable: links the user's files, fetches submodules, and installs."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from porch.checks import (
    hook_packages,
    node_project,
    post_checkout,
    python_project,
    set_up_note,
    venv,
)
from porch.checks.detect import detect
from porch.checks.links import link_files
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo import shared_hooks
from porch.repo.git import Git
from porch.repo.repository import Repository

SETUP_SECONDS = 1800
_CREATE_VENV = "python3 -m venv --system-site-packages --without-pip .venv"


class ManifestRefused(PorchError):
    """An install that worked has failed since its manifests were edited. A builder can mend it."""


class Listener(NamedTuple):
    """Hears what a set-up does."""

    step: Callable[[str], None]
    hook_failed: Callable[[str, str], None]
    """Given a warning, and the end of the hook's output."""


def is_prepared(git: Git) -> bool:
    """Return whether `prepare` has run to its end in this worktree, and what it made is there."""
    note = set_up_note.read(git)
    if note:
        return note.holds(git)
    # The first release did not note what it made.
    return set_up_note.exists(git) and _has_usual_environment(git.root)


def prepare(
    repo: Repository, config: Config, shell: Shell, project: str, listener: Listener
) -> None:
    """Set up the shell's worktree, unless it is set up already or is the main checkout.

    `project` is the name of the project's private folder.
    """
    git = Git(shell.root)
    if shell.root == repo.main or is_prepared(git):
        return
    commands = _SetUpCommands(repo, shell, project, listener)
    # If an earlier try failed after the hook had run, what that made is the set-up's too.
    before = set_up_note.untracked(git) - post_checkout.made(git)
    earlier = set_up_note.read(git)
    link_files(repo, config, shell.root)
    # A second update would move a submodule away from the commit that the builder chose.
    if not set_up_note.exists(git):
        _fetch_submodules(repo, git, shell, commands.announce)
        commands.run_post_checkout()
    try:
        _install(repo, config, commands)
        has_hook_packages = _install_hook_packages(repo, config, commands)
    except PorchError as error:
        if earlier and earlier.has_other_manifests(git):
            raise ManifestRefused(error.message, error.hint) from None
        raise
    manifests = None
    has_packages = has_hook_packages or (shell.root / "package.json").is_file()
    if config.worktree.post_spawn is None and has_packages:
        manifests = set_up_note.manifests_digest(git)
    set_up_note.write(git, before=before, manifests=manifests)


@dataclass(frozen=True)
class _SetUpCommands:
    """Runs the commands of a set-up. Any of them may install hooks, which is undone."""

    repo: Repository
    shell: Shell
    project: str
    listener: Listener

    def announce(self, command: str) -> None:
        self.listener.step(f"Setting up: {command}")

    def run(self, command: str) -> None:
        if "\n" in command or len(command) >= 80:
            self.announce("installing packages")
        else:
            self.announce(command)
        with self._keeping_hooks() as shell:
            result = shell.run(command, timeout=SETUP_SECONDS)
        if result.status != 0:
            raise PorchError(
                f"Setting up {shell.root} failed at: {command}\n{result.tail}",
                "Put that right, or set worktree.postSpawn in .codev/config.json, and run again.",
            )

    def run_post_checkout(self) -> None:
        if not post_checkout.is_due(self.repo, Git(self.shell.root)):
            return
        self.announce("the post-checkout hook")
        with self._keeping_hooks() as shell:
            result = post_checkout.run(self.repo, shell, SETUP_SECONDS)
        if result.status != 0:
            self.listener.hook_failed(post_checkout.failure(result), result.tail)

    @contextmanager
    def _keeping_hooks(self) -> Iterator[Shell]:
        shell = replace(self.shell, tooling=True)
        # In a sandbox, an installer writes to a copy of the git directory.
        if shell.sandbox:
            yield shell
            return
        say = self.listener.step
        with shared_hooks.setting_up(self.repo, shell.root, self.project, say) as show_life:

            def tick() -> None:
                show_life()
                shell.tick()

            yield replace(shell, tick=tick)


def _install(repo: Repository, config: Config, runner: _SetUpCommands) -> None:
    shell = runner.shell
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
        runner.run(command)


def _install_hook_packages(repo: Repository, config: Config, runner: _SetUpCommands) -> bool:
    """Install the packages in subfolders whose tools the hooks run. Say whether there are any."""
    root = runner.shell.root
    installs = hook_packages.install_commands(repo, root)
    for folder, command in installs.items():
        installed = root / folder / "node_modules"
        # A link there is the user's own packages, which `worktree.symlinks` shares.
        if installed.is_symlink():
            continue
        if config.worktree.post_spawn is None or not installed.exists():
            runner.run(f"cd {shlex.quote(f'./{folder}')} && {command}")
    return bool(installs)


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
