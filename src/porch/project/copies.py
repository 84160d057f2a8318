"""Finds the copies of records in checkouts and on branches. `catalog.py` picks the true one."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError
from porch.files import MAX_BYTES
from porch.repo.repository import BUILDERS, Checkout, Repository
from porch.repo.worktrees import is_half_made
from porch.status.model import Status
from porch.status.names import PROJECTS, STATUS_FILE, is_named_after
from porch.status.store import Store, read_guard
from porch.status.text import parse_status

NameFilter = Callable[[str], bool]
Parser = Callable[[bytes, str], Status]


class RecordCopy(NamedTuple):
    directory: str
    """Such as `codev/projects/42-verbose-flag`."""
    status: Status
    root: Path | None
    """The checkout that holds it, if any does."""
    ref: str | None = None
    """The ref that holds it, if no checkout does."""
    owned: bool = False
    """Whether this is the copy on the project's own branch, or in its own worktree."""


def guarded_copy(private: Path) -> RecordCopy | None:
    """Return porch's private copy of a record, if the guard is up. It beats all others."""
    guard = read_guard(private)
    if guard is None:
        return None
    root = Path(guard.root)
    if not (root / ".git").exists():
        return None
    status = Store(root, guard.directory, private).load()
    return RecordCopy(guard.directory, status, root, owned=True)


class CopySearch:
    def __init__(self, repo: Repository, parse: Parser = parse_status) -> None:
        self._repo = repo
        self._parse = parse
        self.broken: dict[str, PorchError] = {}
        """Why a project cannot be read, by its directory."""

    def in_checkouts(self, wants_folder: NameFilter) -> Iterator[RecordCopy]:
        for checkout in self._repo.checkouts():
            folder = checkout.root / PROJECTS
            if is_half_made(self._repo, checkout.root) or not folder.is_dir():
                continue
            for name in os.listdir(folder):  # noqa: PTH208 - thousands of entries
                if wants_folder(name):
                    yield from self._in_checkout(checkout, name)

    def on_branches(
        self, wants_folder: NameFilter, wants_builder: NameFilter
    ) -> Iterator[RecordCopy]:
        """Yield the copies that no checkout has: on a project's branch, or on a newer base."""
        repo = self._repo
        for ref in repo.refs("refs/heads/builder", "refs/remotes/*/builder/*"):
            builder = ref.rpartition("/")[2]
            if not wants_builder(builder):
                continue
            for name in self._changed_on(ref):
                if wants_folder(name) and _may_be_named_after(builder, name):
                    yield from self._on_ref(ref, name, owned=True)
        for base in {repo.default_base(), repo.git.branch()}:
            if base is None:
                continue
            for ref in repo.base_refs(base):
                for name in self._changed_on(ref):
                    if wants_folder(name):
                        yield from self._on_ref(ref, name, owned=False)

    def _in_checkout(self, checkout: Checkout, name: str) -> Iterator[RecordCopy]:
        directory = f"{PROJECTS}/{name}"
        path = f"{checkout.root}/{directory}/{STATUS_FILE}"
        try:
            with open(path, "rb") as file:  # noqa: PTH123 - thousands of files
                size = os.fstat(file.fileno()).st_size
                data = file.read(min(size, MAX_BYTES + 1))
            status = self._parse(data, path)
        except (FileNotFoundError, NotADirectoryError):
            return
        except PorchError as error:
            # A damaged copy in another project's worktree does no harm.
            in_main = checkout.root == self._repo.main
            if in_main or _may_be_named_after(checkout.root.name, name):
                self.broken[directory] = error
            return
        owned = self._owns(checkout, status)
        if owned:
            self.broken.pop(directory, None)
        yield RecordCopy(directory, status, checkout.root, owned=owned)

    def _owns(self, checkout: Checkout, status: Status) -> bool:
        if status.branch and checkout.branch == status.branch:
            return True
        if checkout.root == self._repo.main or status.start:
            return False
        if checkout.root.parent.name != BUILDERS:
            return False
        return is_named_after(checkout.root.name, status.id)

    def _changed_on(self, ref: str) -> Iterator[str]:
        """Yield the folders whose record on `ref` differs from the main checkout's commit."""
        options = ("-r", "-z", "--name-only", "--diff-filter=AM")
        try:
            paths = self._repo.git.fields("diff-tree", *options, "HEAD", ref, "--", PROJECTS)
        except PorchError:
            return  # There is no commit yet, or the ref has just been deleted.
        for path in paths:
            directory, _, file = path.rpartition("/")
            if file == STATUS_FILE:
                yield directory.removeprefix(f"{PROJECTS}/")

    def _on_ref(self, ref: str, name: str, *, owned: bool) -> Iterator[RecordCopy]:
        directory = f"{PROJECTS}/{name}"
        path = f"{directory}/{STATUS_FILE}"
        try:
            status = parse_status(self._repo.git.blob(ref, path) or b"", f"{ref}:{path}")
        except PorchError as error:
            self.broken.setdefault(directory, error)
            return
        yield RecordCopy(directory, status, None, ref, owned)


def _may_be_named_after(builder: str, folder: str) -> bool:
    """Whether a worktree or branch may be that of the project in this folder.

    The folder is `ID-SLUG`, and an id may have hyphens too, so each prefix is tried.
    """
    words = folder.split("-")
    prefixes = ["-".join(words[:count]) for count in range(1, len(words) + 1)]
    return any(is_named_after(builder, prefix) for prefix in prefixes)
