"""What porch asks of a forge. Failures are PorchErrors that name the cause and hold no token."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

RECENT_COMMITS = 4
"""How many of a pull request's last commits can have CI results that stand for its head."""

# Most commands import this module, and a named tuple is much quicker to define than a dataclass.


class Issue(NamedTuple):
    number: int
    title: str
    body: str
    url: str
    is_open: bool = True


class Blocker(NamedTuple):
    """An issue that must be closed before another can be done."""

    number: int | None
    """None if it is in another repository."""
    url: str
    is_open: bool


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
    author: str = ""


class CiJob(NamedTuple):
    """One CI result on a pull request's head."""

    name: str
    state: Literal["pending", "passed", "failed"]
    report: str = ""
    """What a failed job said."""
    url: str = ""
    cancelled: bool = False
    """It failed by being stopped, as a newer push stops it, and so did not judge the code."""
    needs_person: bool = False
    """It is pending until a person allows it to run, or does what it asks."""
    weight: Literal["required", "usual", "optional"] = "usual"
    """An optional job holds up no merge: the base requires only others, or it may fail."""


class Review(NamedTuple):
    id: str
    verdict: Literal["approved", "changes requested", "commented", "dismissed"]
    commit: str
    """The head that its author saw. Empty if the forge no longer has it."""


class Comment(NamedTuple):
    """Something that a person wrote on an issue or a pull request, or a review's verdict."""

    id: str
    """Unique within the pull request, across all kinds of comment."""
    author: str
    can_write: bool
    """Whether the author has write access to the repository."""
    body: str
    time: datetime
    """By the forge's clock."""
    path: str | None = None
    line: int | None = None
    edited: bool = False
    review: Review | None = None
    """The review that it is, or of which it is a line comment."""
    resolved: bool = False
    """Whether it is in a thread that someone has resolved."""

    @property
    def verdict(self) -> str | None:
        """That of the review which it is. A line comment has none of its own."""
        if self.review and self.review.id == self.id:
            return self.review.verdict
        return None


class Look(NamedTuple):
    """An open pull request and its comments, at one moment."""

    pull: PullRequest
    fingerprint: str
    """As `Forge.fingerprints` gave it just before the rest was read."""
    comments: list[Comment]
    failed_jobs: Mapping[str, list[str]] = {}
    """Their names, for each commit of which it is already known that nothing else is wrong."""
    may_be_forced: bool = True
    """False if it is already known that there was no force push."""


class Endangered(NamedTuple):
    """The approvals that a push would void."""

    authors: list[str]
    is_certain: bool
    """False if this account may not read the base's protection."""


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

    def discussion(self, number: int) -> list[Comment]:
        """Return an issue's latest comments, oldest first."""

    def comment_on_issue(self, number: int, text: str) -> None:
        """Add a comment to an issue's discussion."""

    def own_login(self) -> str | None:
        """Return the account that porch acts as, or None if the forge does not tell this token."""

    def was_labelled_by_writer(self, number: int, label: str) -> bool:
        """Say whether the issue has this label from a person with write access.

        The label alone proves nothing: an issue template can put it on anyone's issue.
        """

    def dependencies(self, number: int) -> list[Blocker]:
        """Return all the issues that block this one, closed ones too."""

    def open_issue(self, title: str, body: str) -> Issue:
        """File an issue."""

    def issue_with(self, text: str, since: datetime, author: str) -> Issue | None:
        """Return an issue with this text, which `author` or a writer has filed since then."""

    def find(self, branch: str, likely: int | None = None) -> PullRequest | None:
        """Return the branch's open pull request, or else its latest.

        The number that it is `likely` to have only saves time.
        """

    def look(self, branch: str, commits: Sequence[str]) -> Look | None:
        """Read the branch's open pull request. `commits` are as for `fingerprints`."""

    def fingerprints(self, watched: Mapping[int, Sequence[str]]) -> dict[int, str]:
        """Return a text for each of these pull requests that is open, in few requests.

        It changes with a comment, a review, a push or a CI result. With each number come the
        commits whose CI results count beside the head's.
        """

    def pull(self, number: int, branch: str) -> PullRequest:
        """Return the pull request with this number, which came from that branch."""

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
        """Return the conversation, submitted reviews and their line comments, oldest first."""

    def comment(self, pull: PullRequest, text: str) -> None:
        """Add a comment to the conversation."""

    def last_force_push(self, pull: PullRequest) -> datetime | None:
        """Return when a push last took commits off the pull request's branch."""

    def push_voids_approvals(self, base: str) -> bool | None:
        """Return None if the base is protected, and this account may not see how."""

    def endangered_approvals(self, pull: PullRequest) -> Endangered | None:
        """Return the approvals that the base's rules would void at the next push, if any."""

    def merge(self, pull: PullRequest) -> Literal["merged", "queued"]:
        """Merge exactly `pull.head` by a method that the repository allows, or raise.

        Where the base has a merge queue, add it to that.
        """

    def has_queue(self, pull: PullRequest) -> bool:
        """Say whether the pull request's base has a merge queue."""

    def is_queued(self, pull: PullRequest) -> bool:
        """Say whether the pull request waits in a merge queue."""
