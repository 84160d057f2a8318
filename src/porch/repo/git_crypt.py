"""Makes git-crypt work in a linked worktree, and keeps what it protects out of git in the clear.

git-crypt looks for its keys in the checkout's own git directory, and a new worktree's has none.
"""

import os
from collections.abc import Collection
from pathlib import Path

from porch.errors import Refused, first_few
from porch.repo import diffs
from porch.repo.git import Git
from porch.repo.operands import nul_separated
from porch.repo.settings import read_if_any

_NAME = "git-crypt"
_HEADER = b"\0GITCRYPT\0"


def filters(git: Git) -> list[str]:
    """Return the filters that git-crypt has set up, one for each key. Locked, it has none."""
    names = []
    for key in git.settings():
        if key.startswith(f"filter.{_NAME}") and key.endswith(".clean"):
            names.append(key.removeprefix("filter.").removesuffix(".clean"))
    return names


def key_folder(main: Git) -> Path | None:
    """Return the folder in which the main checkout has keys, or None if it has none."""
    for git_directory in (main.directory, main.common_directory):
        if any((git_directory / _NAME).glob("keys/*")):
            return (git_directory / _NAME).resolve()
    return None


def share_keys(folder: Path, worktree: Git) -> None:
    """Give a worktree a link to the keys. A copy would outlast `git-crypt lock`."""
    link = worktree.directory.resolve() / _NAME
    if link.exists():
        return
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(folder, link.parent))


def has_shared_keys(worktree: Git) -> bool:
    """Say whether a worktree was given the keys, and so has its secrets in the clear."""
    return (worktree.directory / _NAME).is_symlink()


def protected(git: Git, paths: Collection[str]) -> dict[str, str]:
    """Return the filter of each of these paths that git-crypt is meant to encrypt."""
    if not _is_mentioned(git.root, paths):
        return {}
    output = git("check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths))
    fields = output.split("\0")[:-1]
    pairs = zip(fields[::3], fields[2::3], strict=True)
    return {path: name for path, name in pairs if name.startswith(_NAME)}


def still_encrypted(git: Git) -> list[str]:
    """Return the files that were checked out while their key was locked, and now have it."""
    unlocked = filters(git)
    paths = []
    for path, name in protected(git, git.fields("ls-files", "-z")).items():
        if name in unlocked and _is_encrypted(git.root / path):
            paths.append(path)
    return paths


def require_keys(git: Git, paths: Collection[str]) -> None:
    """Refuse files that git would store in the clear, since their key is locked."""
    exposed = []
    for path, name in protected(git, paths).items():
        file = git.root / path
        if name in filters(git) or file.is_symlink() or not file.is_file():
            continue
        if not _is_encrypted(file):
            exposed.append(path)
    if exposed:
        raise Refused(
            f"git-crypt is locked, so git would not encrypt {first_few(sorted(exposed))}.",
            "Run `git-crypt unlock` in the main checkout, and try again.",
        )


def in_the_clear(git: Git, commit: str) -> list[str]:
    """Return the files that a commit stores in the clear, though git-crypt should encrypt them."""
    written = []
    for entry in diffs.entries(git, f"{commit}^", commit):
        if entry.new_mode not in (diffs.ABSENT, diffs.SYMLINK, diffs.SUBMODULE):
            written.append(entry.path)
    paths = []
    for path in protected(git, written):
        content = git.blob(commit, path)
        if content and not content.startswith(_HEADER):
            paths.append(path)
    return paths


def _is_mentioned(root: Path, paths: Collection[str]) -> bool:
    """Say, without running git, whether any attributes file above these paths names git-crypt."""
    folders = {folder for path in paths for folder in Path(path).parents}
    for folder in folders:
        if _NAME.encode() in (read_if_any(root / folder / ".gitattributes") or b""):
            return True
    return False


def _is_encrypted(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(len(_HEADER)) == _HEADER
