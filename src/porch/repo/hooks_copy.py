"""porch's private copy of the hooks that all checkouts share, and of `core.hooksPath`."""

import hashlib
import json
import os
import stat
from pathlib import Path
from typing import NamedTuple

from porch.files import write_atomic
from porch.repo import hook_folders, marks
from porch.repo.layout import SCRATCH_PREFIX
from porch.repo.repository import Repository
from porch.repo.settings import expand_home, read_if_any

# While this says that its hooks are installed, lefthook does not install them again.
_LEFTHOOK_CHECKSUM = "info/lefthook.checksum"


class HookFile(NamedTuple):
    link: str | None
    """Where it leads, if it is a symbolic link."""
    mode: int
    digest: str
    """Like `mode`, this is of the file at the end of any link."""

    def is_same(self, other: "HookFile | None") -> bool:
        """What a link leads to is compared as a file of its own."""
        if other and self.link:
            return self.link == other.link
        return self == other


class SharedHooks(NamedTuple):
    hooks_path: str | None
    """The value of `core.hooksPath` in the repository's own settings."""
    folders: list[Path]
    files: dict[Path, HookFile]


def read_present(repo: Repository) -> SharedHooks:
    """Return the shared hooks as they are now."""
    folders = [repo.common / "hooks"]
    configured = hook_folders.configured_path(repo.git.scoped_settings())
    # Any other relative path names a folder of each checkout's own.
    if configured and (expand_home(configured).is_absolute() or configured.startswith(".git/")):
        folder = Path(os.path.normpath(repo.main / expand_home(configured)))
        if not _is_in_own_worktree(repo, folder):
            folders.append(folder)

    paths = shared_files(repo, folders)
    # An installer that writes to a link overwrites the script that it leads to.
    targets = {Path(os.path.realpath(path)) for path in paths if path.is_symlink()}
    paths |= {target for target in targets if not _is_in_own_worktree(repo, target)}
    return SharedHooks(local_hooks_path(repo), folders, describe(paths))


def local_hooks_path(repo: Repository) -> str | None:
    local = [setting for setting in repo.git.scoped_settings() if setting.scope == "local"]
    return hook_folders.configured_path(local)


def shared_files(repo: Repository, folders: list[Path]) -> set[Path]:
    """Return the hooks in these folders, with the scripts in folders such as `pre-commit.d`."""
    paths = {repo.common / _LEFTHOOK_CHECKSUM}
    for folder in folders:
        for path in folder.glob("*"):
            if path.is_dir() and not path.is_symlink():
                paths.update(path.glob("*"))
            elif path.suffix != ".sample":
                paths.add(path)
    return paths


def describe(paths: set[Path]) -> dict[Path, HookFile]:
    """Describe each of these paths that is a file or a link."""
    files = {}
    for path in paths:
        try:
            link = None
            if path.is_symlink():
                link = str(path.readlink())
            if path.is_file():
                mode = stat.S_IMODE(path.stat().st_mode)
                files[path] = HookFile(link, mode, _digest(path.read_bytes()))
            elif link:
                files[path] = HookFile(link, 0, _digest(b""))
        except OSError:
            continue  # An installer has just removed it, or it is another user's.
    return files


def load(repo: Repository) -> SharedHooks | None:
    """Return the copy, if there is one. The caller holds the lock of `shared_hooks.py`."""
    data = read_if_any(_folder(repo) / "list.json")
    if data is None:
        return None
    stored = json.loads(data)
    folders = [repo.main / name for name in stored["folders"]]
    files = {repo.main / name: HookFile(*fields) for name, fields in stored["files"].items()}
    return SharedHooks(stored["hooks_path"], folders, files)


def store(repo: Repository, hooks: SharedHooks) -> None:
    """Make the copy of hooks that have just been read. The caller holds the same lock."""
    contents = _folder(repo) / "contents"
    wanted = {file.digest: path for path, file in hooks.files.items() if not file.link}
    for digest, path in wanted.items():
        if not (contents / digest).exists():
            write_atomic(contents / digest, read_if_any(path) or b"", mode=0o600)
    stored = {
        "hooks_path": hooks.hooks_path,
        "folders": [_name(repo, folder) for folder in hooks.folders],
        "files": {_name(repo, path): file for path, file in hooks.files.items()},
    }
    write_atomic(_folder(repo) / "list.json", json.dumps(stored))
    for old in contents.glob("*"):
        if old.name not in wanted:
            old.unlink()


def content_of(repo: Repository, file: HookFile) -> bytes:
    return (_folder(repo) / "contents" / file.digest).read_bytes()


def own_worktrees(repo: Repository) -> list[Path]:
    """Return the worktrees that porch has made, and will remove."""
    roots = []
    for git_directory, root, _ in repo.registrations():
        is_scratch = root.name.startswith(SCRATCH_PREFIX)
        if is_scratch or root.parent == repo.builders or marks.read(git_directory):
            roots.append(root)
    return roots


def _is_in_own_worktree(repo: Repository, path: Path) -> bool:
    return any(path.is_relative_to(root) for root in own_worktrees(repo))


def _folder(repo: Repository) -> Path:
    return repo.private / "shared-hooks"


def _name(repo: Repository, path: Path) -> str:
    """Return a name for the path that still holds after the repository is moved."""
    if path.is_relative_to(repo.main):
        return str(path.relative_to(repo.main))
    return str(path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
