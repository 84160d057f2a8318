"""Where a project is: its checkout, its branch and its base."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from porch.errors import PorchError, Refused
from porch.project import archived
from porch.project.copies import RecordCopy
from porch.repo import marks
from porch.repo.git import Git
from porch.repo.repository import Repository
from porch.status.model import BRANCH_PREFIX, Status
from porch.status.names import builder_name


class NoWorktree(PorchError):
    """The project has no checkout in which it can be changed. No other stands in for it."""

    def __init__(self, id: str, root: Path | None = None) -> None:
        message = f"Project {id} is not checked out."
        if root:
            message = f"{root} is gone, or is no longer a worktree of this repository."
        super().__init__(message, f"`porch run {id}` makes a new worktree, or says what to mend.")


class _ReadingGit(Git):
    """For a project that no checkout has: reads commits, and refuses to change any files."""

    def __init__(self, main: Path, id: str) -> None:
        super().__init__(main)
        self._id = id

    @contextmanager
    def locked(self) -> Iterator[Git]:
        raise NoWorktree(self._id)

    def with_hooks(self) -> Git:
        raise NoWorktree(self._id)


class Location:
    def __init__(self, repo: Repository, copy: RecordCopy) -> None:
        self.repo = repo
        self._status = copy.status
        self.directory = copy.directory
        """The folder of the record, relative to the checkout."""
        self.owned = copy.owned
        """Whether the record was found on the project's own branch, or in its own worktree."""
        self._found_on = copy.ref
        self.is_checked_out = copy.root is not None
        self._root = copy.root
        if copy.root:
            repo.extend_restrictions_to(copy.root)

    @cached_property
    def ref(self) -> str | None:
        """What holds the record and the work, if no checkout does: a ref, or a commit."""
        found_on = self._found_on
        if found_on and archived.is_records_ref(found_on):
            return archived.work_commit(self.repo.git, found_on, self.directory) or found_on
        return found_on

    @property
    def root(self) -> Path:
        """The checkout that holds the record. Raises NoWorktree if none does."""
        if self._root is None:
            raise NoWorktree(self._status.id)
        return self._root

    @property
    def git(self) -> Git:
        """Raises NoWorktree once the checkout is lost, since git would then find the one above."""
        if self._root is None:
            return _ReadingGit(self.repo.main, self._status.id)
        if not self.repo.has_checkout(self._root):
            raise NoWorktree(self._status.id, self._root)
        return Git(self._root)

    def source_of(self, path: str) -> str:
        """Return where a file of the record is read from, for a message."""
        if self._root is None:
            return f"{self.ref}:{path}"
        return str(self._root / path)

    @cached_property
    def base(self) -> str | None:
        """The branch that the work goes into. Codev's records name none."""
        if self._status.base:
            return self._status.base
        if self._root not in (None, self.repo.main):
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
            return BRANCH_PREFIX + self.ref.rpartition(f"/{BRANCH_PREFIX}")[2]
        return None

    @property
    def pull_branch(self) -> str | None:
        """The branch of the pull request. It is the project's own, unless the record is aside."""
        return self._status.pull_branch or self.branch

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
        return self.owned and self._root not in (None, self.repo.main) and not self.on_base

    @property
    def was_begun_here(self) -> bool:
        """Whether a person began the project in this checkout, with `porch init`."""
        return marks.was_begun(self.git.directory, self.directory)

    @property
    def is_in_anothers_worktree(self) -> bool:
        """Whether all that was found is the copy of the record that another project's work has."""
        if self.owned or self._root in (None, self.repo.main) or self.was_begun_here:
            return False
        if marks.read(self.git.directory):
            return True
        return self.root.parent == self.repo.builders and self._status.branch is not None

    @property
    def has_left_its_branch(self) -> bool:
        """Whether the worktree is elsewhere, as in a rebase, while its branch exists."""
        if not self.has_worktree or self.git.branch() == self.branch:
            return False
        return self.git.commit_of(f"refs/heads/{self.branch}") is not None

    def require_own_branch(self, consequence: str) -> None:
        """Refuse where porch's commits would miss the branch, and disturb a person's work."""
        if self.has_left_its_branch:
            message = f"{self.root} is not on {self.branch}, so {consequence}."
            raise Refused(message, "Check it out there, and try again.")

    def require_own_checkout(self) -> None:
        """Refuse a checkout in which a run would work on something other than this project."""
        status = self._status
        branch = self.git.branch()
        if self.was_begun_here or status.start:
            return
        is_made_for_it = status.worktree_name is not None and branch == status.branch
        is_codevs = branch is not None and branch.startswith(BRANCH_PREFIX)
        if self.root == self.repo.main and (is_made_for_it or is_codevs):
            raise Refused(
                f"{branch} is checked out in the main checkout, where porch starts no agent.",
                f"Switch {self.root} to another branch, then `porch run {status.id}`.",
            )
        if status.branch in (None, branch):
            return
        if self.owned and self.root != self.repo.main:
            hint = f"Check it out there, then `porch run {status.id}`."
            raise Refused(f"{self.root} is not on {status.branch}.", hint)
        raise Refused(
            f"Project {status.id} belongs on {status.branch}, and {self.root} has only a copy of "
            "its record.",
            f"Check that branch out, or make it again here with `git branch {status.branch}`.",
        )

    @property
    def thread(self) -> str:
        """The path of the file that holds a summary of each of the builder's turns."""
        return f"codev/state/{thread_name(self._status)}_thread.md"


def thread_name(status: Status) -> str:
    name = status.thread or status.worktree_name or builder_name(status.protocol, status.id)
    return name.replace("/", "-")
