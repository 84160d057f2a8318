"""Makes a fresh worktree runnable."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from porch import globs
from porch.checks import python
from porch.checks.detect import detect
from porch.checks.shell import Shell
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.repository import Repository

SETUP_SECONDS = 1800
_MARK = "porch-prepared"


def linked(main: Path, config: Config) -> list[str]:
    """Return the main checkout's files that `worktree.symlinks` names, as relative paths."""
    names = set()
    for pattern in config.worktree.symlinks:
        for path in _find(main, pattern):
            relative = path.relative_to(main)
            if relative.parts[0] not in (".git", ".builders"):
                names.add(str(relative))
    return sorted(names)


def _find(main: Path, pattern: str) -> list[Path]:
    found: list[Path] = []
    alternatives = globs.expand_braces(pattern)
    for glob in alternatives:
        parts = Path(glob).parts
        if not parts or glob.startswith("/") or ".." in parts:
            raise PorchError(
                f"worktree.symlinks: {pattern!r} is not inside the repository.", "Correct it."
            )
        try:
            found += main.glob(glob)
        except ValueError as error:
            # `{**/a,b}` is a valid glob only once its braces are expanded.
            if glob == pattern and len(alternatives) > 1:
                continue
            raise PorchError(f"worktree.symlinks: {pattern!r}: {error}.", "Correct it.") from None
    return found


def is_prepared(git: Git) -> bool:
    return (git.directory / _MARK).exists()


def prepare(repo: Repository, config: Config, shell: Shell, say: Callable[[str], None]) -> None:
    """Does nothing the second time. The mark goes with the worktree."""
    git = Git(shell.root)
    if is_prepared(git) or shell.root == repo.main:
        return
    _link(repo, config, shell.root)
    if (shell.root / ".gitmodules").is_file() and (
        not shell.sandbox or _may_fetch_submodules(repo, git, say)
    ):
        say("git submodule update --init --recursive")
        with repo.git.changing():  # This part writes the configuration that all worktrees share.
            git("submodule", "--quiet", "init")
        git("submodule", "update", "--quiet", "--init", "--recursive", timeout=SETUP_SECONDS)
    ecosystems = detect(shell.root)
    commands = [it.setup for it in ecosystems if it.setup]
    own_manager = any(it.tool in ("uv", "poetry") for it in ecosystems)
    first: list[str] = []
    if (
        python.is_project(shell.root)
        and not own_manager
        and not (shell.root / ".venv").is_symlink()
    ):
        borrows = not shell.sandbox or shell.sandbox.provider.has_host_tools
        if shell.sandbox:
            # Any that is there came from inside, and a link in it would carry porch's writes out.
            shutil.rmtree(shell.root / ".venv", ignore_errors=True)
            (shell.root / ".venv").mkdir()
        if borrows:
            python.make_environment(shell.root, repo.main)
        else:
            python.note_paths(shell.root, [])
            first = ["python3 -m venv --system-site-packages --without-pip .venv"]
        commands += filter(None, [python.install_command(shell.root, repo.main, borrows=borrows)])
    repo.exclude(*(f"/{name}" for name in (".venv",) if (shell.root / name).exists()))
    for command in [
        *first,
        *(commands if config.worktree.post_spawn is None else config.worktree.post_spawn),
    ]:
        say(command if "\n" not in command and len(command) < 80 else "installing packages")
        ran = replace(shell, tooling=True).run(command, timeout=SETUP_SECONDS)
        if ran.status != 0:
            raise PorchError(
                f"Setting up {shell.root} failed at: {command}\n{ran.tail}",
                "Put that right, or set worktree.postSpawn in .codev/config.json, and run again.",
            )
    (git.directory / _MARK).touch()


def _link(repo: Repository, config: Config, root: Path) -> None:
    for name in linked(repo.main, config):
        link = root / name
        within = link.parent.is_dir() and link.parent.resolve().is_relative_to(root)
        if within and not link.exists() and not link.is_symlink():
            repo.exclude("/" + re.sub(r"([][*?\\ ])", r"\\\1", name))
            link.symlink_to(repo.main / name)


def _may_fetch_submodules(repo: Repository, git: Git, say: Callable[[str], None]) -> bool:
    """The fetch runs outside the sandbox, with the user's credentials, so no agent may have had a say in it."""
    if any(git.root.glob("*/**/.git")):
        return False
    if (git.root / ".gitmodules").read_bytes() != repo.git.blob("HEAD", ".gitmodules"):
        say("no submodules are fetched, since .gitmodules differs from the main checkout's")
        return False
    return True
