"""What is kept for each checkout that has been in a sandbox: its cache, and its name inside."""

import hashlib
import os
import re
from pathlib import Path

from porch.files import write_atomic
from porch.repo.address import parse_remote
from porch.repo.repository import Repository
from porch.sandbox.base import state_directory


def repository_name(main: Path, repo: Repository | None) -> str:
    """Return OWNER/NAME. With no forge, the digest of the folder's path stands for the owner."""
    address = None
    if repo:
        address = parse_remote(repo.remotes.get(str(repo.base_remote), ""))
    if address:
        return f"{plain_name(address.owner)}/{plain_name(address.name)}"
    return f"local-{_digest(main)[:8]}/{plain_name(main.name)}"


def plain_name(name: str) -> str:
    """The name without characters, such as a colon, that mean something in a PATH or in passwd."""
    if not name.strip("."):
        return "project"
    return re.sub(r"[^\w.-]", "-", name)


def cache_of(root: Path) -> Path:
    """A checkout's folder for downloads. Each has its own, so no agent can spoil another's."""
    return state_directory() / "caches" / _digest(root)[:16] / "files"


def is_known(root: Path) -> bool:
    return cache_of(root).exists()


def name_kept_for(root: Path) -> str:
    """Return the repository's name as it was when the checkout first came into a sandbox.

    Conversations and installed packages hold the checkout's path, so that must not change.
    It is empty for a checkout of the first release, whose path has only the folder's name.
    """
    note = cache_of(root).with_name("repository")
    if not note.exists():
        return ""
    return note.read_text("utf-8")


def make_known(root: Path, repository: str) -> None:
    cache = cache_of(root)
    # `running.sweep` reads this note, and removes all of these once the checkout is gone.
    write_atomic(cache.with_name("checkout"), os.fsencode(root))
    write_atomic(cache.with_name("repository"), repository)
    cache.mkdir(exist_ok=True)


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()
