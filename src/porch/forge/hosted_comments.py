"""Comments and reviews as GitHub and Gitea give them, and as porch wants them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from porch.forge.base import Comment, Review
from porch.forge.rest import Json

# The two forges spell some states differently. Any other is a draft, or a request for a review.
_VERDICTS: dict[str, Literal["approved", "changes requested", "commented", "dismissed"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes requested",
    "REQUEST_CHANGES": "changes requested",
    "COMMENTED": "commented",
    "COMMENT": "commented",
    "DISMISSED": "dismissed",
}


@dataclass(frozen=True)
class RawComment:
    """A comment of any kind, as the forge gave it."""

    kind: Literal["comment", "review", "line"]
    data: Json
    review: Review | None = None
    line: int | None = None
    resolved: bool = False

    @property
    def time(self) -> datetime:
        if self.kind == "review":
            return datetime.fromisoformat(self.data["submitted_at"])
        return datetime.fromisoformat(self.data["created_at"])

    @property
    def says_something(self) -> bool:
        """False for a review that only holds line comments."""
        if (self.data["body"] or "").strip():
            return True
        return self.review is not None and self.review.verdict in ("approved", "changes requested")


def author_of(data: Json) -> str:
    """Return the login of whoever wrote something. Empty if the account is deleted."""
    if not data["user"]:
        return ""
    return str(data["user"].get("login", ""))


def submitted(reviews: Iterable[Json]) -> list[RawComment]:
    found = []
    for data in reviews:
        verdict = _VERDICTS.get(data["state"])
        if verdict is None:
            continue
        # Gitea keeps the state of a review that is dismissed.
        if data.get("dismissed"):
            verdict = "dismissed"
        review = Review(f"review-{data['id']}", verdict, data.get("commit_id") or "")
        found.append(RawComment("review", data, review))
    return found


def approvers(reviews: list[RawComment]) -> list[str]:
    """Return those whose latest verdict is an approval."""
    verdicts = {}
    for raw in sorted(reviews, key=lambda raw: raw.time):
        if raw.review and raw.review.verdict != "commented":
            verdicts[author_of(raw.data)] = raw.review.verdict
    return [author for author, verdict in verdicts.items() if author and verdict == "approved"]


def in_order(raw_comments: list[RawComment], can_write: Callable[[str], bool]) -> list[Comment]:
    kept = [raw for raw in raw_comments if raw.says_something]
    kept.sort(key=lambda raw: raw.time)
    # Each author costs a request, so each is asked about only once.
    authors = {author_of(raw.data) for raw in kept} - {""}
    writers = set(filter(can_write, authors))
    return [_to_comment(raw, writers) for raw in kept]


def _to_comment(raw: RawComment, writers: set[str]) -> Comment:
    data = raw.data
    return Comment(
        # The forge numbers each kind of comment separately.
        id=f"{raw.kind}-{data['id']}",
        author=author_of(data) or "ghost",
        can_write=author_of(data) in writers,
        body=data["body"] or "",
        time=raw.time,
        path=data.get("path"),
        line=raw.line,
        edited=raw.kind == "comment" and data["updated_at"] != data["created_at"],
        review=raw.review,
        resolved=raw.resolved,
    )
