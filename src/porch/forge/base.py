"""What porch asks of a forge. Failures are PorchErrors that name the cause and hold no token."""

from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Issue:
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


@dataclass(frozen=True)
class CiJob:
    """One CI result on a pull request's head."""

    name: str
    state: Literal["pending", "passed", "failed"]
    report: str = ""
    """What a failed job said."""
    url: str = ""
    cancelled: bool = False
    """It failed by being stopped, as a newer push stops it, and so did not judge the code."""


@dataclass(frozen=True)
class Comment:
    id: str
    """Unique within the pull request, across all kinds of comment."""
    author: str
    can_write: bool
    """Whether the author has write access to the repository."""
    body: str
    path: str | None = None
    line: int | None = None


class Forge(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def body_limit(self) -> int:
        """The most characters that a description may have."""

    def issue(self, number: int) -> Issue: ...

    def issues(self, label: str) -> list[int]:
        """The open issues with this label, lowest number first."""

    def find(self, branch: str) -> PullRequest | None:
        """The branch's open pull request, or else its latest."""

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest: ...

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest: ...

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        """The latest result of each job on `pull.head`. A required job that has not reported is pending."""

    def comments(self, pull: PullRequest) -> list[Comment]:
        """Conversation comments, submitted reviews' texts and line comments, oldest first."""

    def comment(self, pull: PullRequest, text: str) -> None: ...

    def merge(self, pull: PullRequest) -> None:
        """Merge exactly `pull.head` by a method that the repository allows, or raise."""
