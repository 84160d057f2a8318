"""The main checkout's untracked files, such as `.env`, that each worktree links to."""

import re
from pathlib import Path

from porch import globs
from porch.config.model import Config
from porch.errors import PorchError
from porch.repo.layout import BUILDERS
from porch.repo.repository import Repository


def symlinked_files(main: Path, config: Config) -> list[str]:
    """Return the main checkout's files that `worktree.symlinks` names, as relative paths."""
    names = set()
    for pattern in config.worktree.symlinks:
        for path in _glob_inside(main, pattern):
            relative = path.relative_to(main)
            if relative.parts[0] not in (".git", BUILDERS):
                names.add(str(relative))
    return sorted(names)


def _glob_inside(main: Path, pattern: str) -> list[Path]:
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


def link_files(repo: Repository, config: Config, root: Path) -> None:
    """Make the links in the worktree at `root`, and keep them out of git."""
    for name in symlinked_files(repo.main, config):
        link = root / name
        if link.exists() or link.is_symlink():
            continue
        # A folder on the way may itself be a link that leads out of the worktree.
        if not link.parent.is_dir() or not link.parent.resolve().is_relative_to(root):
            continue
        escaped_name = re.sub(r"([][*?\\ ])", r"\\\1", name)
        repo.exclude(f"/{escaped_name}")
        link.symlink_to(repo.main / name)
