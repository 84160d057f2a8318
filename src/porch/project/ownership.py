"""Decides whose a worktree or a branch is. Each holds the records of many projects.

A worktree that porch made has a mark, and a record names its branch. Only Codev's records have
neither, and for those the name counts, if no other record has a better claim to it.
"""

from collections.abc import Callable, Iterable

from porch.repo import marks
from porch.repo.git import Git
from porch.repo.repository import Checkout, Repository
from porch.status.model import BRANCH_PREFIX, Status
from porch.status.names import PROJECTS, STATUS_FILE, canonical, is_named_after, may_belong_to

RecordsNamedIn = Callable[[str], Iterable[Status]]
"""Gives the records that a worktree or branch of this name holds, and may be named after."""


class CheckoutOwner:
    """Says of each record in one checkout whether its project is worked on there."""

    def __init__(self, repo: Repository, checkout: Checkout, rivals: RecordsNamedIn) -> None:
        self._repo = repo
        self._root = checkout.root
        self._branch = checkout.branch
        self._rivals = rivals
        self._is_main = checkout.root == repo.main
        self._is_in_builders = checkout.root.parent == repo.builders
        self._git_directory = Git(checkout.root).directory
        self.mark = marks.read(self._git_directory)

    def may_own(self, folder: str) -> bool:
        """Return False if the record in this folder is another checkout's, whatever it says."""
        mark = self.mark
        if mark is None or self._branch != mark.branch:
            return True
        return mark.directory == f"{PROJECTS}/{folder}" or may_belong_to(folder, mark.id)

    def is_project(self, directory: str, status: Status) -> bool:
        is_on_its_branch = status.branch is not None and self._branch == status.branch
        mark = self.mark
        if self._is_main:
            return is_on_its_branch
        if mark is None:
            return self._owns_unmarked(directory, status, is_on_its_branch)
        if mark.id != status.id:
            # An earlier project may have had a branch of the same name.
            return is_on_its_branch and self._branch != mark.branch
        return is_on_its_branch or (mark.directory == directory and not mark.given_up)

    def _owns_unmarked(self, directory: str, status: Status, is_on_its_branch: bool) -> bool:
        branch = self._branch or ""
        has_usual_name = branch.startswith(BRANCH_PREFIX) and not status.worktree
        if status.start or status.worktree or (is_on_its_branch and not has_usual_name):
            return is_on_its_branch
        names = []
        if branch.startswith(BRANCH_PREFIX):
            names.append(branch.removeprefix(BRANCH_PREFIX))
        if self._is_in_builders:
            names.append(self._root.name)
        # Most records have no claim at all, which is known without reading any other.
        names = [name for name in names if owner_of(name, [status])]
        if not names:
            return False
        if marks.was_begun(self._git_directory, directory):
            return True
        if owner_of(names[0], [status, *self._rivals(names[0])]) != status.id:
            return False
        if status.branch or _fits_title(names[0], status):
            return True
        # A record that came with the base is no sign that the project is worked on here.
        return not self._is_as_in_main(directory)

    def _is_as_in_main(self, directory: str) -> bool:
        in_main = self._repo.main / directory / STATUS_FILE
        if not in_main.is_file():
            return False
        return in_main.read_bytes() == (self._root / directory / STATUS_FILE).read_bytes()


def owner_of(builder: str, records: Iterable[Status]) -> str | None:
    """Return the id of the project whose branch is `builder/NAME`, among these records."""
    recorded = []
    named = []
    for status in records:
        if status.branch == f"{BRANCH_PREFIX}{builder}":
            recorded.append(status)
        elif status.branch is None and status.start is None and is_named_after(builder, status.id):
            named.append(status)
    if recorded:
        return max(recorded, key=lambda status: status.started_at or "").id
    if named:
        # `air-42-followup` is named after `42-followup` rather than after `42`.
        return max(named, key=lambda status: len(canonical(status.id))).id
    return None


def _fits_title(builder: str, status: Status) -> bool:
    """Say whether the name ends with the project's id, or goes on with its title."""
    _, _, after_id = builder.partition(canonical(status.id))
    slug = after_id.strip("-")
    return status.title.lower().startswith(slug.lower())
