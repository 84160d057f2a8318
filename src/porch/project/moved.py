"""Links the projects' worktrees to their repository again, after its folder was moved.

`git worktree repair` also rewrites each worktree that it was not asked about, and in a copy of a
repository those are the original's. So porch writes the two pointers itself.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from porch.checks.links import symlinked_files
from porch.config.model import Config
from porch.files import write_atomic
from porch.project.private import PrivateFiles
from porch.repo import layout, marks, places, submodule_checkouts
from porch.repo.layout import BUILDERS
from porch.repo.marks import Mark
from porch.repo.repository import Repository
from porch.repo.worktrees import worktrees_lock
from porch.status.names import private_name
from porch.status.store import GUARD_FILE


def repair_worktrees(repo: Repository, config: Config) -> list[Path]:
    """Repair each worktree that porch made before the move, and return where those are now."""
    repaired = []
    for git_directory in sorted(repo.common.glob("worktrees/*/")):
        mark = marks.read(git_directory)
        if mark is None or mark.main == str(repo.main):
            continue
        # The worktrees of a bare repository can each be the main checkout of some projects.
        if layout.is_checkout_of(Path(mark.main), repo.common):
            continue
        with worktrees_lock(repo):
            root = _repair(repo, config, git_directory, mark)
        if root:
            repaired.append(root)
    return repaired


def _repair(repo: Repository, config: Config, git_directory: Path, mark: Mark) -> Path | None:
    private = PrivateFiles(repo.private / "projects" / private_name(mark.id))
    old_root = layout.registered_root(git_directory)
    # A run may see the same folder at another path, as from a container.
    if old_root is None or private.is_running:
        return None
    for main, root in _places(repo, old_root, Path(mark.main)):
        old_git_directory = _moved(git_directory, main, Path(mark.main))
        if not _is_worktree_of(root, git_directory, old_git_directory):
            continue
        write_atomic(git_directory / "gitdir", os.fsencode(root / ".git") + b"\n")
        write_atomic(root / ".git", b"gitdir: " + os.fsencode(git_directory) + b"\n")
        submodule_checkouts.reconnect(root, git_directory)
        _move_guard(private, root)
        _move_links(config, root, Path(mark.main), main)
        link = main / BUILDERS / old_root.name
        if link.is_symlink() and link.readlink() == old_root and main == repo.main:
            places.link(repo, link.name, root)
        # Last, so that a repair which is killed is done again.
        marks.write(git_directory, mark._replace(main=str(main)))
        return root
    return None


def _places(repo: Repository, old_root: Path, old_main: Path) -> Iterator[tuple[Path, Path]]:
    """Yield where the main checkout and the worktree may be now."""
    mains = [repo.main]
    if layout.is_bare(repo.common):
        mains += layout.own_worktrees(repo.common)
    for main in mains:
        # Inside the main checkout, or beside it in a folder that was moved as a whole.
        if not old_root.exists():
            yield main, _moved(old_root, old_main, main)
    for main in mains:
        yield main, old_root


def _moved(path: Path, old: Path, new: Path) -> Path:
    """Return the path that lies to `new` as this one lies to `old`."""
    return Path(os.path.normpath(new / os.path.relpath(path, old)))


def _is_worktree_of(root: Path, git_directory: Path, old_git_directory: Path) -> bool:
    if layout.leads_to(root, git_directory):
        return True
    named = layout.named_git_directory(root)
    if named is None or Path(os.path.normpath(named)) != old_git_directory:
        return False
    # If that is still there, this repository is a copy, and the worktree is the original's.
    return not old_git_directory.exists()


def _move_guard(private: PrivateFiles, root: Path) -> None:
    """A guard that a kill left up names the worktree."""
    file = private.folder / GUARD_FILE
    if file.exists():
        guard = json.loads(file.read_bytes())
        guard["root"] = str(root)
        write_atomic(file, json.dumps(guard))


def _move_links(config: Config, root: Path, old_main: Path, main: Path) -> None:
    """Make the links of `worktree.symlinks` lead to the main checkout's files again."""
    for name in symlinked_files(main, config):
        link = root / name
        if not link.is_symlink() or not link.parent.resolve().is_relative_to(root):
            continue
        if link.readlink() == old_main / name:
            link.unlink()
            link.symlink_to(main / name)
