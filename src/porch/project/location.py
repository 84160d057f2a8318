"""Where a project is: its checkout, its branch and its base."""

from functools import cached_property

from porch.project.copies import RecordCopy
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.status.names import builder_name


class Location:
    def __init__(self, repo: Repository, copy: RecordCopy) -> None:
        self.repo = repo
        self._status = copy.status
        self.directory = copy.directory
        """The folder of the record, relative to the checkout."""
        self.owned = copy.owned
        """Whether the record was found on the project's own branch, or in its own worktree."""
        self.ref = copy.ref
        """Where the record was found, if no checkout has it."""
        self.is_checked_out = copy.root is not None
        self.root = copy.root or repo.main
        self.git = Git(self.root)

    @cached_property
    def base(self) -> str | None:
        """The branch that the work goes into. Codev's records name none."""
        if self._status.base:
            return self._status.base
        if self.root != self.repo.main:
            main_branch = self.repo.git.branch()
            if main_branch:
                return main_branch
        return self.repo.default_base()

    @property
    def branch(self) -> str | None:
        status = self._status
        follows_checkout = status.start is not None or status.branch is None
        if self.is_checked_out and follows_checkout:
            return self.git.branch()
        if status.branch:
            return status.branch
        if self.ref:
            return f"builder/{self.ref.rpartition('/')[2]}"
        return None

    @property
    def on_base(self) -> bool:
        """Whether the checkout is on the base branch, so that there is nothing to merge."""
        if not self.is_checked_out:
            return False
        branch = self.git.branch()
        if branch is None and self._status.start:
            return True  # It was begun in place, on no branch.
        return branch == self.base

    @property
    def has_worktree(self) -> bool:
        """Whether all that is in the checkout is the project's, so that porch may commit it."""
        return self.owned and self.root != self.repo.main and not self.on_base

    @property
    def thread(self) -> str:
        """The path of the file that holds a summary of each of the builder's turns."""
        status = self._status
        name = builder_name(status.protocol, status.id)
        if status.branch and status.branch.startswith("builder/"):
            name = status.branch.removeprefix("builder/")
        return f"codev/state/{name.replace('/', '-')}_thread.md"
