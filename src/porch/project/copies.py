"""Finds the copies of records in checkouts and on branches. `catalog.py` picks the true one."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from porch.errors import PorchError
from porch.files import MAX_BYTES
from porch.project import archived, ownership
from porch.repo import diffs, sparse
from porch.repo.history import History
from porch.repo.marks import Mark
from porch.repo.repository import Checkout, Repository
from porch.repo.worktrees import is_half_made
from porch.status.model import BRANCH_PREFIX, Status
from porch.status.names import PROJECTS, STATUS_FILE, is_named_after
from porch.status.store import Store, read_guard
from porch.status.text import parse_status

NameFilter = Callable[[str], bool]
Parser = Callable[[bytes, str], Status]

_ALL_BRANCHES = ("refs/heads", "refs/remotes")
_MANY_RECORDS = 20
_Records = dict[str, str | None]
"""The id of each record's blob, by its folder. None for one that is no plain file."""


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


def guarded_copy(repo: Repository, private: Path) -> RecordCopy | None:
    """Return porch's private copy of a record, if the guard is up. It beats all others."""
    guard = read_guard(private)
    if guard is None:
        return None
    root = Path(guard.root)
    if not repo.has_checkout(root):
        return None
    status = Store(root, guard.directory, private).load()
    return RecordCopy(guard.directory, status, root, owned=True)


class CopySearch:
    def __init__(self, repo: Repository, parse: Parser = parse_status) -> None:
        self._repo = repo
        self._parse = parse
        self._read_ahead: dict[str, bytes] = {}
        self.broken: dict[str, PorchError] = {}
        """Why a project cannot be read, by its directory."""

    def in_checkouts(self, wants_folder: NameFilter) -> Iterator[RecordCopy]:
        in_main = set()
        for checkout in self._repo.checkouts():
            folder = checkout.root / PROJECTS
            if is_half_made(self._repo, checkout.root) or not folder.is_dir():
                continue
            rivals = partial(self._named_in_checkout, checkout.root)
            try:
                names = list(filter(wants_folder, os.listdir(folder)))  # noqa: PTH208 - thousands
                owner = ownership.CheckoutOwner(self._repo, checkout, rivals)
            except FileNotFoundError:
                continue  # The worktree is just being removed.
            for name in names:
                # Each worktree has all the records that the base had, and the main checkout's win.
                if name in in_main and not owner.may_own(name):
                    continue
                for copy in self._in_checkout(checkout, owner, name):
                    if checkout.root == self._repo.main:
                        in_main.add(name)
                    yield copy

    def on_branches(
        self, wants_folder: NameFilter, wants_branch: NameFilter
    ) -> Iterator[RecordCopy]:
        """Yield the copies that no checkout has: on a project's branch, or on a newer base."""
        repo = self._repo
        bases = {repo.default_base(), repo.git.branch()}
        tips = {}
        listing = repo.git("for-each-ref", "--format=%(refname) %(objectname)", *_ALL_BRANCHES)
        for line in listing.splitlines():
            ref, commit = line.split(" ")
            if archived.is_records_ref(ref):
                yield from self._archived(ref, wants_folder)
            elif _branch_of(ref) in bases or wants_branch(_branch_of(ref)):
                tips[ref] = commit

        changed = self._changed_records(set(tips.values()))
        self._read_at_once(tips, changed, wants_folder)
        base_refs = [ref for base in bases if base for ref in repo.base_refs(base)]
        for ref, commit in tips.items():
            folders = list(changed.get(commit, {}))
            branch = _branch_of(ref)
            if branch.startswith(BRANCH_PREFIX):
                builder = branch.removeprefix(BRANCH_PREFIX)
                yield from self._on_builder_branch(ref, builder, folders, wants_folder)
            elif ref not in base_refs:
                yield from self._on_other_branch(ref, list(filter(wants_folder, folders)))
            if ref in base_refs:
                for name in filter(wants_folder, {*folders, *self._left_out_on(ref)}):
                    yield from self._on_base(ref, name)

    def _read_at_once(
        self, tips: dict[str, str], changed: dict[str, _Records], wants_folder: NameFilter
    ) -> None:
        """Each queued project has its record only on a branch, and a git call for each is slow."""
        blob_ids = {}
        for ref, commit in tips.items():
            for name, blob_id in changed.get(commit, {}).items():
                if blob_id and wants_folder(name):
                    blob_ids[f"{ref}:{PROJECTS}/{name}/{STATUS_FILE}"] = blob_id
        if len(blob_ids) < _MANY_RECORDS:
            return
        with History(self._repo.main) as history:
            contents = history.read_blobs(list(blob_ids.values()))
        self._read_ahead = dict(zip(blob_ids, contents, strict=True))

    def _in_checkout(
        self, checkout: Checkout, owner: ownership.CheckoutOwner, name: str
    ) -> Iterator[RecordCopy]:
        directory = f"{PROJECTS}/{name}"
        try:
            status = self._read(checkout.root, name)
            owned = owner.is_project(directory, status)
        except (FileNotFoundError, NotADirectoryError):
            return
        except PorchError as error:
            # A damaged copy in another project's worktree does no harm.
            if self._may_be_for(checkout, owner.mark, name):
                self.broken[directory] = error
            return
        if owned:
            self.broken.pop(directory, None)
        yield RecordCopy(directory, status, checkout.root, owned=owned)

    def _may_be_for(self, checkout: Checkout, mark: Mark | None, name: str) -> bool:
        """Say whether a checkout may be that of the project in this folder, unread."""
        if checkout.root == self._repo.main:
            return True
        if mark:
            return mark.directory == f"{PROJECTS}/{name}"
        return _may_be_named_after(checkout.root.name, name)

    def _named_in_checkout(self, root: Path, builder: str) -> Iterator[Status]:
        for name in os.listdir(root / PROJECTS):  # noqa: PTH208 - thousands of entries
            if _may_be_named_after(builder, name):
                with suppress(PorchError, OSError):
                    yield self._read(root, name)

    def _read(self, root: Path, name: str) -> Status:
        path = f"{root}/{PROJECTS}/{name}/{STATUS_FILE}"
        with open(path, "rb") as file:  # noqa: PTH123 - thousands of files
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, MAX_BYTES + 1))
        return self._parse(data, path)

    def _on_builder_branch(
        self, ref: str, builder: str, folders: list[str], wants_folder: NameFilter
    ) -> Iterator[RecordCopy]:
        """Yield the record of the project whose branch this is. Others' may be on it too."""
        if not any(map(wants_folder, folders)):
            return
        copies = {}
        for name in folders:
            is_named = _may_be_named_after(builder, name)
            if not is_named and not wants_folder(name):
                continue
            try:
                copies[name] = self._read_on(ref, name)
            except PorchError as error:
                if is_named and wants_folder(name):
                    self.broken.setdefault(f"{PROJECTS}/{name}", error)
        owner = ownership.owner_of(builder, [copy.status for copy in copies.values()])
        for name, copy in copies.items():
            if not wants_folder(name):
                continue
            if copy.status.id == owner:
                yield copy._replace(owned=True)
            elif owner is None and _may_be_named_after(builder, name):
                # The branch may have been renamed. If so, this is all that is left of the project.
                branch = copy.status.branch
                if not self._repo.refs(f"refs/heads/{branch}", f"refs/remotes/*/{branch}"):
                    yield copy

    def _on_other_branch(self, ref: str, folders: list[str]) -> Iterator[RecordCopy]:
        """Yield the record that names this branch, whatever the convention that it follows."""
        for name in folders:
            with suppress(PorchError):  # Any branch may hold a damaged copy of any record.
                copy = self._read_on(ref, name)
                status = copy.status
                if status.branch == _branch_of(ref) and (status.worktree or status.pull_branch):
                    yield copy._replace(owned=True)

    def _archived(self, ref: str, wants_folder: NameFilter) -> Iterator[RecordCopy]:
        folders = self._repo.git.fields("ls-tree", "-z", "--name-only", ref, "--", f"{PROJECTS}/")
        wanted = [folder for folder in folders if wants_folder(folder.rpartition("/")[2])]
        if not wanted:
            return
        with History(self._repo.main) as history:
            files = history.read_folders(ref, *wanted, named=STATUS_FILE)
        for path, data in files.items():
            directory = path.rpartition("/")[0]
            try:
                yield RecordCopy(directory, self._parse(data, f"{ref}:{path}"), None, ref)
            except PorchError as error:
                self.broken.setdefault(directory, error)

    def _changed_records(self, commits: set[str]) -> dict[str, _Records]:
        """Return the records that differ from the main checkout's, for each commit."""
        git = self._repo.git
        head = git.commit_of("HEAD")
        if head is None or commits <= {head}:
            return {}
        # One call for all, since a team's repository has hundreds of branches.
        pairs = "".join(f"{commit} {head}\n" for commit in commits).encode()
        options = ("--stdin", "-r", "-z", "--raw", "--no-renames", "--diff-filter=AM")
        output = os.fsdecode(git.raw("diff-tree", *options, "--", PROJECTS, stdin=pairs))
        changed: dict[str, _Records] = {}
        records: _Records = {}
        blob_id = None
        for field in output.split("\0"):
            directory, _, file = field.rpartition("/")
            if field in commits:
                records = changed.setdefault(field, {})
            elif field.startswith(":"):
                _, mode, _, id, _ = field.split(" ")
                blob_id = id if mode == diffs.PLAIN_FILE else None
            elif file == STATUS_FILE:
                records[directory.removeprefix(f"{PROJECTS}/")] = blob_id
        return changed

    def _left_out_on(self, ref: str) -> Iterator[str]:
        """Yield the folders on `ref` whose record a sparse main checkout leaves out."""
        paths = sparse.left_out(self._repo.main, PROJECTS)
        if not paths:
            return
        on_ref = self._repo.git.fields("ls-tree", "-r", "-z", "--name-only", ref, "--", PROJECTS)
        for path in set(paths).intersection(on_ref):
            directory, _, file = path.rpartition("/")
            if file == STATUS_FILE:
                yield directory.removeprefix(f"{PROJECTS}/")

    def _on_base(self, ref: str, name: str) -> Iterator[RecordCopy]:
        try:
            yield self._read_on(ref, name)
        except PorchError as error:
            self.broken.setdefault(f"{PROJECTS}/{name}", error)

    def _read_on(self, ref: str, name: str) -> RecordCopy:
        directory = f"{PROJECTS}/{name}"
        path = f"{directory}/{STATUS_FILE}"
        data = self._read_ahead.get(f"{ref}:{path}") or self._repo.git.blob(ref, path)
        status = self._parse(data or b"", f"{ref}:{path}")
        return RecordCopy(directory, status, None, ref)


def _branch_of(ref: str) -> str:
    """Return the name of a local or a remote's branch."""
    if ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    return ref.removeprefix("refs/remotes/").partition("/")[2]


def _may_be_named_after(builder: str, folder: str) -> bool:
    """Whether a worktree or branch may be that of the project in this folder.

    The folder is `ID-SLUG`, and an id may have hyphens too, so each prefix is tried.
    """
    words = folder.split("-")
    if words[0].lstrip("0") not in builder:
        return False
    prefixes = ["-".join(words[:count]) for count in range(1, len(words) + 1)]
    return any(is_named_after(builder, prefix) for prefix in prefixes)
