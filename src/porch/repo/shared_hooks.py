"""Puts the user's hooks back after an installer in a worktree has rewritten them.

All checkouts share one hooks folder and one `core.hooksPath`, and an `npm install` in any of them
may rewrite both. So porch keeps a copy. A change is an installer's if it came while a set-up
command ran, or if it names a worktree that porch will remove. Any other change is the user's, and
goes into the copy.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from porch.errors import first_few
from porch.files import write_atomic
from porch.locks import is_held, locked
from porch.repo import hooks_copy
from porch.repo.discard import discard
from porch.repo.git import Git, GitError
from porch.repo.hooks_copy import HookFile, SharedHooks
from porch.repo.repository import Repository
from porch.repo.salvage import Unsaved
from porch.repo.settings import read_if_any

# A set-up command goes on for a moment after the last sign of life of a porch that is killed.
_GRACE_SECONDS = 2

Say = Callable[[str], None]


def put_back(repo: Repository, project: str, say: Say) -> SharedHooks:
    """Undo what installers have done, and return the hooks as the user has them.

    `project` is the name of the private folder of the project under which the undone is saved.
    """
    with _lock(repo):
        return _put_back(repo, project, say)


@contextmanager
def setting_up(
    repo: Repository, root: Path, project: str, say: Say
) -> Iterator[Callable[[], None]]:
    """Undo what the block does to the shared hooks. After a kill, the next `put_back` does it.

    The block calls the function that it is given again and again, as a sign of life.
    """
    marker = _markers(repo) / os.urandom(8).hex()
    with ExitStack() as running:
        with _lock(repo):
            _put_back(repo, project, say)
            write_atomic(marker, os.fsencode(root))
            running.enter_context(locked(marker))
        try:
            yield marker.touch
        finally:
            with _lock(repo):
                marker.touch()
                running.close()
                _put_back(repo, project, say)


def _lock(repo: Repository) -> AbstractContextManager[object]:
    return locked(repo.private / "shared-hooks.lock")


def _markers(repo: Repository) -> Path:
    """Return the folder with a file for each set-up command, which is locked while that runs."""
    return repo.private / "setting-up"


def _put_back(repo: Repository, project: str, say: Say) -> SharedHooks:
    markers = list(_markers(repo).glob("[0-9a-f]*"))
    running = [marker for marker in markers if is_held(marker)]
    ended = [marker for marker in markers if marker not in running]

    copy = hooks_copy.load(repo)
    present = hooks_copy.read_present(repo)
    if copy and copy != present:
        damage = _Damage(repo, copy, running, ended)
        undo = _Undo(repo, copy, damage.files(), damage.has_hooks_path(), bool(running))
        if undo.names():
            names = first_few(undo.names())
            discard(repo.git, project, f"what an installer made of {names} was undone", undo)
            say(f"An installer in a worktree changed {names}. Your own is put back.")
            present = hooks_copy.read_present(repo)
    for marker in ended:
        marker.unlink()

    # Whatever else has changed may be the doing of a set-up that still runs.
    if copy and running:
        return copy
    if copy != present:
        hooks_copy.store(repo, present)
    return present


class _Damage:
    """Tells which of the differences from the copy are an installer's."""

    def __init__(
        self, repo: Repository, copy: SharedHooks, running: list[Path], ended: list[Path]
    ) -> None:
        self._repo = repo
        self._copy = copy
        self._is_set_up_running = bool(running)
        self._ends = [marker.stat().st_mtime + _GRACE_SECONDS for marker in ended]
        being_set_up = [Path(os.fsdecode(marker.read_bytes())) for marker in running]
        self._worktrees = set(hooks_copy.own_worktrees(repo)) - set(being_set_up)

    def files(self) -> list[Path]:
        before = self._copy.files
        paths = hooks_copy.shared_files(self._repo, self._copy.folders)
        now = hooks_copy.describe(paths | before.keys())
        changed = {path for path in now if not now[path].is_same(before.get(path))}
        damaged = {path for path in changed if self._file_names_worktree(path, now[path])}

        # pre-commit and lefthook move the hook that they replace to NAME.legacy or NAME.old.
        for path in changed - before.keys():
            original = path.with_suffix("")
            if original in damaged and now[path].is_same(before.get(original)):
                damaged.add(path)

        for path in changed:
            # An installer that still runs would fail if its new file went before its `chmod`.
            must_wait = self._is_set_up_running and path not in before
            if not must_wait and self._changed_during_set_up(path):
                damaged.add(path)
        if self._ends:
            damaged.update(before.keys() - now.keys())
        return sorted(damaged)

    def has_hooks_path(self) -> bool:
        value = hooks_copy.local_hooks_path(self._repo)
        if value == self._copy.hooks_path:
            return False
        if self._names_worktree(os.fsencode(value or "")):
            return True
        return self._changed_during_set_up(self._repo.common / "config")

    def _changed_during_set_up(self, path: Path) -> bool:
        """After a kill, the user may have had days in which to change their hooks."""
        return any(path.lstat().st_ctime <= end for end in self._ends)

    def _file_names_worktree(self, path: Path, file: HookFile) -> bool:
        if file.link:
            return self._names_worktree(os.fsencode(os.path.realpath(path)))
        return self._names_worktree(read_if_any(path) or b"")

    def _names_worktree(self, text: bytes) -> bool:
        for root in self._worktrees:
            if re.search(re.escape(os.fsencode(root)) + rb"(?![\w.-])", text):
                return True
        return False


class _Undo(NamedTuple):
    """For `discard`: files, and perhaps `core.hooksPath`, that go back to what the copy has."""

    repo: Repository
    copy: SharedHooks
    paths: list[Path]
    with_hooks_path: bool
    is_set_up_running: bool

    def names(self) -> list[str]:
        names = [self._name(path) for path in self.paths]
        if self.with_hooks_path:
            names.append("core.hooksPath")
        return names

    def add_losses(self, git: Git, losses: Unsaved) -> None:
        paths = list(self.paths)
        if self.with_hooks_path:
            paths.append(self.repo.common / "config")
        for path in paths:
            if os.path.lexists(path):
                losses.copies[self._name(path)] = path

    def carry_out(self, git: Git) -> None:
        for path in self.paths:
            self._restore_file(path)
        if not self.with_hooks_path:
            return
        try:
            self._restore_hooks_path(git)
        except GitError:
            # Another installer may hold the lock on git's settings. Its end brings the next try.
            if not self.is_set_up_running:
                raise

    def _restore_file(self, path: Path) -> None:
        file = self.copy.files.get(path)
        if file is None:
            path.unlink(missing_ok=True)
        elif file.link:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(file.link)
        else:
            write_atomic(path, hooks_copy.content_of(self.repo, file), mode=file.mode)

    def _restore_hooks_path(self, git: Git) -> None:
        value = self.copy.hooks_path
        if value is None:
            git("config", "--local", "--unset-all", "core.hooksPath")
        else:
            git("config", "--local", "--replace-all", "--", "core.hooksPath", value)

    def _name(self, path: Path) -> str:
        if path.is_relative_to(self.repo.main):
            return str(path.relative_to(self.repo.main))
        return str(path.relative_to("/"))
