"""What porch asks of a forge. Failures are PorchErrors that name the cause and hold no token."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

# Most commands import this module, and a named tuple is much quicker to define than a dataclass.


class Issue(NamedTuple):
    number: int
    title: str
    body: str
    url: str


@dataclass(frozen=True)
class PullRequest:
    number: int | None
    """None on the local forge."""
    url: str
    title: str
    body: str
    branch: str
    base: str
    head: str
    """The commit at the tip, as the forge sees it."""
    state: Literal["open", "merged", "closed"]
    tested_with: str = ""
    """For a merge: the commit of the base that `head` was tested with."""
    squash_message: str = ""
    """For a merge on a hosted forge. Without it, the forge words a squash itself."""
    new_base: str = ""
    """For a merge on the local forge: the commit to which the base goes."""


class CiJob(NamedTuple):
    """One CI result on a pull request's head."""

    name: str
    state: Literal["pending", "passed", "failed"]
    report: str = ""
    """What a failed job said."""
    url: str = ""
    cancelled: bool = False
    """It failed by being stopped, as a newer push stops it, and so did not judge the code."""


class Comment(NamedTuple):
    """Something that a person wrote on a pull request."""

    id: str
    """Unique within the pull request, across all kinds of comment."""
    author: str
    can_write: bool
    """Whether the author has write access to the repository."""
    body: str
    path: str | None = None
    line: int | None = None


class Forge(Protocol):
    """The place where one repository's issues and pull requests live."""

    @property
    def name(self) -> str:
        """The provider's name, as `forge.provider` spells it."""

    @property
    def body_limit(self) -> int:
        """The most characters that a description may have."""

    def issue(self, number: int) -> Issue:
        """Return an issue, or raise if there is none with this number."""

    def issues(self, label: str) -> list[int]:
        """Return the numbers of the open issues with this label, lowest first."""

    def find(self, branch: str) -> PullRequest | None:
        """Return the branch's open pull request, or else its latest."""

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a pull request. Calling this again never makes a second one for the same work."""

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        """Replace a pull request's title and description."""

    def retarget(self, pull: PullRequest, base: str) -> PullRequest:
        """Give a pull request another base."""

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        """Return the latest result of each job on `pull.head`.

        A required job that has not reported is pending.
        """

    def comments(self, pull: PullRequest) -> list[Comment]:
        """Return the conversation, submitted reviews' texts and line comments, oldest first."""

    def comment(self, pull: PullRequest, text: str) -> None:
        """Add a comment to the conversation."""

    def merge(self, pull: PullRequest) -> None:
        """Merge exactly `pull.head` by a method that the repository allows, or raise."""
