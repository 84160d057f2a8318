"""Makes a fresh worktree runnable."""

import re
from collections.abc import Callable
from pathlib import Path

from porch.checks import python
from porch.checks.detect import detect
from porch.checks.shell import Shell
from porch.config import Config
from porch.errors import PorchError
from porch.repo.git import Git
from porch.repo.repository import Repository

SETUP_SECONDS = 1800


def linked(main: Path, config: Config) -> list[str]:
    """The main checkout's untracked files that `worktree.symlinks` names."""
    for pattern in config.worktree.symlinks:
        if not pattern or pattern.startswith("/") or ".." in Path(pattern).parts:
            raise PorchError(f"worktree.symlinks: {pattern!r} is not inside the repository.", "Correct it.")
    found = (path.relative_to(main) for pattern in config.worktree.symlinks for path in main.glob(pattern))
    return sorted({str(path) for path in found if path.parts[0] not in (".git", ".builders")})


def prepare(repo: Repository, config: Config, shell: Shell, say: Callable[[str], None]) -> None:
    """Does nothing the second time. The mark goes with the worktree."""
    git = Git(shell.root)
    mark = git.directory / "porch-prepared"
    if mark.exists() or shell.root == repo.main:
        return
    for name in linked(repo.main, config):
        link = shell.root / name
        if link.parent.is_dir() and not link.exists() and not link.is_symlink():
            repo.exclude("/" + re.sub(r"([][*?\\ ])", r"\\\1", name))
            link.symlink_to(repo.main / name)
    if (shell.root / ".gitmodules").is_file():
        say("git submodule update --init --recursive")
        git("submodule", "update", "--quiet", "--init", "--recursive", timeout=SETUP_SECONDS)
    ecosystems = detect(shell.root)
    commands = [it.setup for it in ecosystems if it.setup]
    own_manager = any(it.tool in ("uv", "poetry") for it in ecosystems)
    if python.is_project(shell.root) and not own_manager and not (shell.root / ".venv").is_symlink():
        python.make_environment(shell.root, repo.main)
        commands += filter(None, [python.install_command(shell.root, repo.main)])
    repo.exclude(*(f"/{name}" for name in (".venv",) if (shell.root / name).exists()))
    for command in commands if config.worktree.post_spawn is None else config.worktree.post_spawn:
        say(command if "\n" not in command and len(command) < 80 else "installing packages")
        ran = shell.run(command, timeout=SETUP_SECONDS)
        if ran.status != 0:
            raise PorchError(
                f"Setting up {shell.root} failed at: {command}\n{ran.tail}",
                "Put that right, or set worktree.postSpawn in .codev/config.json, and run again.",
            )
    mark.touch()
