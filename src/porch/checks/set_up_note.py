"""What a worktree's set-up made, so that porch can tell when it has to run again."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from porch.config.model import Config
from porch.files import write_atomic
from porch.repo import snapshot
from porch.repo.git import Git
from porch.toolchains.table import MANIFESTS

# It lies in the worktree's own git directory, so it is removed with the worktree.
_FILE = "porch-prepared"
# An environment may be there before the set-up runs, and may be lost only in part.
_ENVIRONMENT = ("node_modules", ".venv/bin/python", ".venv/pyvenv.cfg", ".venv/porch-paths")
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")


class SetUpNote(NamedTuple):
    root: str
    """Where the worktree was. An environment holds absolute paths, and does not survive a move."""
    made: list[str]
    manifests: str | None
    """The digest of the files that say which packages are needed."""
    settings: str | None = None
    """Those that decide what the set-up does."""

    def holds(self, git: Git, config: Config) -> bool:
        """Say whether the worktree is still as the set-up left it, and as it would leave it."""
        if self.settings not in (None, _settings(config)):
            return False
        if self.root != str(git.root) or self.has_other_manifests(git):
            return False
        return all(_is_there(git.root / path) for path in self.made)

    def has_made(self, path: str) -> bool:
        return any(Path(path).is_relative_to(made) for made in self.made)

    def has_other_manifests(self, git: Git) -> bool:
        return self.manifests is not None and self.manifests != manifests_digest(git)


def exists(git: Git) -> bool:
    return (git.directory / _FILE).exists()


def read(git: Git) -> SetUpNote | None:
    """Return the note, or None if there is none. The first release left an empty one."""
    try:
        return SetUpNote(**json.loads((git.directory / _FILE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write(git: Git, config: Config, *, before: set[str], folders: list[str]) -> None:
    """Note what the set-up has made, given what `untracked` listed before it began."""
    paths = untracked(git) - before
    for folder in {"", *folders}:
        paths.update(str(Path(folder, name)) for name in _ENVIRONMENT)
    earlier = read(git)
    if earlier:
        paths.update(earlier.made)
    made = [path for path in sorted(paths) if _is_there(git.root / path)]
    note = SetUpNote(str(git.root), made, manifests_digest(git), _settings(config))
    write_atomic(git.directory / _FILE, json.dumps(note._asdict()))


def void(git: Git) -> None:
    """Have the set-up run again."""
    note = read(git)
    if note:
        write_atomic(git.directory / _FILE, json.dumps(note._replace(settings="")._asdict()))


def _settings(config: Config) -> str:
    return json.dumps([config.worktree.post_spawn, config.porch.skip_folders])


def untracked(git: Git) -> set[str]:
    """Return what git does not track, be it ignored or not. A whole folder is one entry."""
    exclusions = [f"-x{name}" for name in _CACHES]
    options = ("-z", "--others", "--directory", "--no-empty-directory", *exclusions)
    return {path.rstrip("/") for path in git.fields("ls-files", *options)}


def manifests_digest(git: Git) -> str:
    """Return the digest of the files that say which packages are needed."""
    patterns = [f":(glob)**/{name}" for name in MANIFESTS]
    options = ("-z", "--cached", "--others", "--exclude-standard", "-xnode_modules", "-x.venv")
    chunks = []
    for path in sorted(set(git.fields("ls-files", *options, "--", *patterns))):
        file = git.root / path
        if file.is_file():
            chunks += [os.fsencode(path), b"\0", file.read_bytes(), b"\0"]
    return snapshot.digest(chunks)


def _is_there(path: Path) -> bool:
    # A link may lead to what only a container has.
    if path.is_symlink():
        return True
    if path.is_dir():
        return any(path.iterdir())
    return path.exists()
