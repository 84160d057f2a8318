"""What GitHub and Gitea do alike. Gitea's API is modelled on GitHub's."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import ClassVar
from urllib.parse import quote

from porch import process
from porch.errors import PorchError, Refused
from porch.forge.address import Address
from porch.forge.base import Comment, Issue, PullRequest
from porch.forge.rest import Api, Json

TITLE_LIMIT = 255
MERGE_WAITS = (0.5, 0.5, 1, 2, 4, 8, 14)
"""Seconds between tries while the forge works out whether a pull request can merge."""


@dataclass(frozen=True)
class Remark:
    """A comment of any kind, as the forge gave it."""

    kind: str
    data: Json
    time: str
    line: int | None = None

    @property
    def author(self) -> str:
        """Empty if the account is deleted."""
        return str((self.data["user"] or {}).get("login", ""))


class Hosted(ABC):
    """Pull requests go from a branch of `head` to `base`. The two differ for a fork."""

    name: ClassVar[str]
    body_limit = 65_536

    def __init__(self, api: Api, base: Address, head: Address, merge_method: str | None) -> None:
        self._api = api
        self._base_address = base
        self._head_address = head
        self._merge_method = merge_method

    def issue(self, number: int) -> Issue:
        data = self._api.get(f"{self._repo}/issues/{number}", absent=(404, 410))
        slug = self._base["full_name"]
        if data is None:
            raise PorchError(
                f"{slug} has no issue {number}.", "Check the number, or give a task with --task."
            )
        if data.get("pull_request"):
            raise PorchError(
                f"#{number} in {slug} is a pull request, not an issue.", "Give an issue's number."
            )
        return Issue(number, data["title"], data.get("body") or "", data["html_url"])

    def issues(self, label: str) -> list[int]:
        # The filter reads a comma as a separator, and Gitea ignores a label that it does not know.
        query = {} if "," in label else {"labels": label}
        return sorted(
            data["number"]
            for data in self._api.each(f"{self._repo}/issues", {"state": "open", **query})
            if not data.get("pull_request")
            and label.casefold() in (each["name"].casefold() for each in data["labels"])
        )

    def find(self, branch: str) -> PullRequest | None:
        data = max(
            self._pulls(branch), key=lambda it: (it["state"] == "open", it["number"]), default=None
        )
        return self._pull_request(data, branch) if data else None

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        if existing := self._existing(branch):
            return existing
        path = f"{self._repo}/pulls"
        reply = self._api.send(
            "POST",
            path,
            {**self._source(branch), "base": base, "title": title[:TITLE_LIMIT], "body": body},
            allow=(404, 409, 422),
        )
        if reply.ok:
            return self._pull_request(self._api.decode(reply), branch)
        # Another process may have opened it since the look above.
        if existing := self._existing(branch):
            return existing
        if self._tip(branch) is None:
            raise PorchError(f"{self._head['full_name']} has no branch {branch}.", "Push it first.")
        if self._branch(base) is None:
            raise PorchError(f"{self._base['full_name']} has no branch {base}.", "Push it first.")
        raise self._api.failure("POST", path, reply)

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        data = self._api.call(
            "PATCH", self._path(pull), {"title": title[:TITLE_LIMIT], "body": body}
        )
        return self._pull_request(data, pull.branch)

    def comments(self, pull: PullRequest) -> list[Comment]:
        conversation = self._api.each(f"{self._repo}/issues/{pull.number}/comments")
        reviews = [
            it for it in self._api.each(f"{self._path(pull)}/reviews") if it["state"] != "PENDING"
        ]
        remarks = [
            *(Remark("comment", data, data["created_at"]) for data in conversation),
            *(Remark("review", data, data["submitted_at"]) for data in reviews),
            *self._line_remarks(pull, reviews),
        ]
        remarks = [remark for remark in remarks if (remark.data["body"] or "").strip()]
        remarks.sort(key=lambda remark: datetime.fromisoformat(remark.time))
        writers = set(filter(self._can_write, {remark.author for remark in remarks} - {""}))
        return [
            Comment(
                id=f"{remark.kind}-{remark.data['id']}",
                author=remark.author or "ghost",
                can_write=remark.author in writers,
                body=remark.data["body"],
                path=remark.data.get("path"),
                line=remark.line,
            )
            for remark in remarks
        ]

    def comment(self, pull: PullRequest, text: str) -> None:
        self._api.send("POST", f"{self._repo}/issues/{pull.number}/comments", {"body": text})

    def merge(self, pull: PullRequest) -> None:
        waits = iter(MERGE_WAITS)
        while obstacle := self._try_merge(pull):
            if (seconds := next(waits, None)) is None:
                raise self._refusal(pull, obstacle, f"See {pull.url}, then try again.")
            process.pause(seconds)

    def _try_merge(self, pull: PullRequest) -> str | None:
        """None once it is merged, or else an obstacle that may pass by itself."""
        data = self._api.get(self._path(pull))
        now = self._pull_request(data, pull.branch)
        if now.state == "closed":
            raise self._refusal(pull, "it is closed", "Reopen it first.")
        if now.state == "merged":
            if now.head == pull.head:
                return None
            raise self._refusal(
                pull,
                f"it was merged at {now.head[:12]}, not {pull.head[:12]}",
                "Open a new pull request for the rest.",
            )
        if now.head != pull.head:
            if self._tip(pull.branch) == pull.head:
                return "the forge has not caught up with the last push"
            raise self._refusal(
                pull,
                f"its head is now {now.head[:12]}, not {pull.head[:12]}",
                "Fetch the branch and look at what changed.",
            )
        if now.base != pull.base:
            raise self._refusal(
                pull, f"it now targets {now.base}, not {pull.base}", "Change its base back."
            )
        if data.get("draft"):
            raise self._refusal(pull, "it is a draft", "Mark it as ready for review.")
        return self._merge(pull, data)

    def _methods(self, pull: PullRequest, allowed: list[str]) -> list[str]:
        """The merge methods to use, best first, out of those that the repository allows."""
        if not allowed:
            raise self._refusal(
                pull, "the repository allows no merge method", "Allow one in its settings."
            )
        if self._merge_method is None:
            return allowed
        if self._merge_method not in allowed:
            raise self._refusal(
                pull,
                f"forge.mergeMethod is {self._merge_method}, but {pull.base} takes only {', '.join(allowed)}",
                "Change or remove that key in .codev/config.json.",
            )
        return [self._merge_method]

    def _refusal(self, pull: PullRequest, reason: str, hint: str) -> Refused:
        return Refused(f"Cannot merge pull request #{pull.number}: {reason}.", hint)

    def _existing(self, branch: str) -> PullRequest | None:
        """The pull request that already carries the branch's work."""
        pull = self.find(branch)
        if pull is None or pull.state == "closed":
            return None
        return pull if pull.state == "open" or self._tip(branch) in (pull.head, None) else None

    @cached_property
    def _base(self) -> Json:
        return self._look_up(self._base_address)

    @cached_property
    def _head(self) -> Json:
        return (
            self._base
            if self._head_address == self._base_address
            else self._look_up(self._head_address)
        )

    @property
    def _repo(self) -> str:
        """Under its present name, since a redirect from an old one can turn a write into a read."""
        return f"repos/{self._base['full_name']}"

    def _look_up(self, address: Address) -> Json:
        data: Json | None = self._api.get(f"repos/{address.path}", absent=(404,))
        if data is None:
            raise PorchError(
                f"{self._api.host} has no repository {address.slug} that this account can see.",
                f"Check the remote's URL. {self._api.transport.remedy}",
            )
        return data

    def _path(self, pull: PullRequest) -> str:
        return f"{self._repo}/pulls/{pull.number}"

    def _branch(self, name: str, repository: Json | None = None) -> Json | None:
        slug = (repository or self._base)["full_name"]
        data: Json | None = self._api.get(f"repos/{slug}/branches/{quote(name)}", absent=(404,))
        return data

    def _tip(self, branch: str) -> str | None:
        data = self._branch(branch, self._head)
        return str(data["commit"].get("sha") or data["commit"]["id"]) if data else None

    def _is_ours(self, pull: Json) -> bool:
        """Whether it comes from our repository: anyone's fork can have a branch of the same name."""
        return bool((pull["head"]["repo"] or {}).get("id") == self._head["id"])

    def _source(self, branch: str) -> Json:
        """How a request to open a pull request names its branch."""
        return {
            "head": branch
            if self._head is self._base
            else f"{self._head['owner']['login']}:{branch}"
        }

    def _pull_request(self, data: Json, branch: str) -> PullRequest:
        return PullRequest(
            number=data["number"],
            url=data["html_url"],
            title=data["title"],
            body=data["body"] or "",
            branch=branch,
            base=data["base"]["ref"],
            head=self._head_commit(data),
            state="merged" if data["merged_at"] else data["state"],
        )

    def _head_commit(self, pull: Json) -> str:
        return str(pull["head"]["sha"])

    @abstractmethod
    def _pulls(self, branch: str) -> list[Json]:
        """Pull requests from our branch, among them the one that `find` promises."""

    @abstractmethod
    def _line_remarks(self, pull: PullRequest, reviews: list[Json]) -> Iterator[Remark]:
        """The line comments of these submitted reviews."""

    @abstractmethod
    def _can_write(self, login: str) -> bool:
        """False unless the forge confirms it."""

    @abstractmethod
    def _merge(self, pull: PullRequest, data: Json) -> str | None:
        """As `_try_merge`, for an open pull request at the right commit."""
