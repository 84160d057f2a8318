"""Makes a fresh worktree runnable: links the user's files, fetches submodules, and installs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from porch.checks import hook_packages, install, post_checkout, set_up_note
from porch.checks.links import link_files
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo import shared_hooks
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.toolchains import node, python
from porch.toolchains.folder import Folder
from porch.toolchains.listing import top_folder
from porch.toolchains.parts import find_parts

SETUP_SECONDS = 1800


class ManifestRefused(PorchError):
    """An install that worked has failed since its manifests were edited. A builder can mend it."""


class Listener(NamedTuple):
    """Hears what a set-up does."""

    step: Callable[[str], None]
    hook_failed: Callable[[str, str], None]
    """Given a warning, and the end of the hook's output."""


def is_prepared(git: Git, config: Config) -> bool:
    """Return whether `prepare` has run to its end in this worktree, and what it made is there."""
    note = set_up_note.read(git)
    if note:
        return note.holds(git, config)
    # The first release did not note what it made.
    return set_up_note.exists(git) and _has_usual_environment(git.root)


def prepare(
    repo: Repository, config: Config, shell: Shell, project: str, listener: Listener
) -> None:
    """Set up the shell's worktree, unless it is set up already or is the main checkout.

    `project` is the name of the project's private folder.
    """
    git = Git(shell.root)
    if shell.root == repo.main or is_prepared(git, config):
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
    is_update = earlier is not None and earlier.has_other_manifests(git)
    top = top_folder(shell.root, repo.main, untracked_too=True)
    try:
        parts = find_parts(top, config.porch.skip_folders)
        steps = install.steps(top, parts, config, shell, is_update=is_update)
        if (shell.root / ".venv").exists():
            repo.exclude("/.venv")
        for step in steps:
            commands.run(step)
        _install_hook_packages(top, config, commands)
    except PorchError as error:
        if is_update:
            raise ManifestRefused(error.message, error.hint) from None
        raise
    set_up_note.write(git, config, before=before, folders=[part.folder for part in parts])


@dataclass(frozen=True)
class _SetUpCommands:
    """Runs the commands of a set-up. Any of them may install hooks, which is undone."""

    repo: Repository
    shell: Shell
    project: str
    listener: Listener
    done: list[install.Step] = field(default_factory=list)

    def announce(self, command: str) -> None:
        self.listener.step(f"Setting up: {command}")

    def run(self, step: install.Step) -> None:
        shown = step.command
        if "\n" in shown or len(shown) >= 80:
            shown = "installing packages"
        if step.folder:
            shown += f" in {step.folder}"
        self.announce(shown)
        with self._keeping_hooks() as shell:
            result = shell.run(step.command, timeout=SETUP_SECONDS, cwd=step.folder)
        if result.status == 0:
            self.done.append(install.Step(step.command, step.folder))
            return
        if not step.is_needed:
            last_line = result.tail.rpartition("\n")[2]
            self.listener.step(f"That failed, and porch goes on without it: {last_line}")
            return
        if result.refusal:
            raise PorchError(f"Setting up failed, since {result.refusal}.", "Then run again.")
        setting = "worktree.postSpawn"
        if step.folder:
            setting += " or porch.skipFolders"
        raise PorchError(
            f"Setting up {shell.root / step.folder} failed at: {step.command}\n{result.tail}",
            f"Put that right, or set {setting} in .codev/config.json, and run again.",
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


def _install_hook_packages(top: Folder, config: Config, runner: _SetUpCommands) -> None:
    """Install the packages in subfolders whose tools the hooks run."""
    for folder, command in hook_packages.install_commands(runner.repo, top).items():
        installed = top.checkout / folder / "node_modules"
        step = install.Step(command, folder)
        # A link there is the user's own packages, which `worktree.symlinks` shares.
        if installed.is_symlink() or step in runner.done:
            continue
        if config.worktree.post_spawn is None or not installed.exists():
            runner.run(step)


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
    if python.is_project(root) and not (root / ".venv").exists():
        return False
    return (root / "node_modules").exists() or not _needs_node_modules(root)


def _needs_node_modules(root: Path) -> bool:
    try:
        return node.Package(Folder(root, root, [])).install_command() is not None
    except PorchError:
        return False  # The checks will say what is wrong with package.json.
