"""Issues, as GitHub and Gitea both keep them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar, NamedTuple

from porch import secret_scan
from porch.errors import PorchError
from porch.forge import hosted_comments
from porch.forge.base import Blocker, Comment, Issue
from porch.forge.hosted_comments import RawComment
from porch.forge.hosted_repository import HostedRepository
from porch.forge.rest import FORBIDDEN_OR_MISSING, Api, Json
from porch.repo.address import Address

TITLE_LIMIT = 255
MAX_DISCUSSION = 100
"""How many of an issue's comments are read. Each new author costs a request."""


class LabelChange(NamedTuple):
    label: str
    added_by: str
    """A person's login. Empty if the label was taken off, or a bot or deleted account added it."""


class HostedIssues(ABC):
    """The part of `base.Forge` that is about issues."""

    _blockers_path: ClassVar[str]
    _hides_pages: ClassVar[bool] = False
    """Whether the list of blockers does not say that it has another page."""

    def __init__(self, api: Api, base: Address) -> None:
        self._api = api
        self._base = HostedRepository(api, base)

    def issue(self, number: int) -> Issue:
        # A deleted issue gives 410.
        data = self._api.get(f"{self._base.path}/issues/{number}", absent=(404, 410))
        if data is None:
            message = f"{self._base.full_name} has no issue {number}."
            raise PorchError(message, "Check the number, or give a task with --task.")
        # Issues and pull requests share their numbers, and this part of the API.
        if data.get("pull_request"):
            message = f"#{number} in {self._base.full_name} is a pull request, not an issue."
            raise PorchError(message, "Give an issue's number.")
        return _to_issue(data)

    def issues(self, label: str) -> list[int]:
        query = {"state": "open"}
        # The forge's filter reads a comma as a separator.
        if "," not in label:
            query["labels"] = label

        numbers = []
        for data in self._api.paginate(f"{self._base.path}/issues", query):
            if data.get("pull_request"):
                continue
            # The filter is not enough, because Gitea ignores a label that it does not know.
            names = [found["name"].casefold() for found in data["labels"]]
            if label.casefold() in names:
                numbers.append(data["number"])
        return sorted(numbers)

    def discussion(self, number: int) -> list[Comment]:
        return hosted_comments.in_order(
            self._conversation(number)[-MAX_DISCUSSION:], self._can_write
        )

    def comment_on_issue(self, number: int, text: str) -> None:
        self._add_comment(number, text)

    def own_login(self) -> str | None:
        account = self._api.get("user", absent=FORBIDDEN_OR_MISSING)
        if account is None:
            return None
        return str(account["login"])

    def dependencies(self, number: int) -> list[Blocker]:
        path = f"{self._base.path}/issues/{number}/{self._blockers_path}"
        # An older server has no dependencies, and a repository can turn them off.
        listed = self._api.paginate(
            path, absent=FORBIDDEN_OR_MISSING, until_empty=self._hides_pages
        )
        return [self._to_blocker(data) for data in listed]

    def was_labelled_by_writer(self, number: int, label: str) -> bool:
        login = ""
        for change in self._label_changes(number):
            if change.label.casefold() == label.casefold():
                login = change.added_by
        return bool(login) and self._can_write(login)

    def open_issue(self, title: str, body: str) -> Issue:
        request = title_and_body(title, body)
        return _to_issue(self._api.call("POST", f"{self._base.path}/issues", request))

    def issue_with(self, text: str, since: datetime, author: str) -> Issue | None:
        # A search would miss an issue that was filed a moment ago.
        query = {"state": "all", "since": since.strftime("%Y-%m-%dT%H:%M:%SZ")}
        for data in self._api.paginate(f"{self._base.path}/issues", query):
            if data.get("pull_request") or text not in (data.get("body") or ""):
                continue
            filer = hosted_comments.author_of(data)
            if filer == author or (filer and self._can_write(filer)):
                return _to_issue(data)
        return None

    def _conversation(self, number: int | None) -> list[RawComment]:
        listed = self._api.paginate(f"{self._base.path}/issues/{number}/comments")
        # GitHub lets maintainers hide what is spam, or out of date.
        return [RawComment("comment", data) for data in listed if not data.get("minimized")]

    def _add_comment(self, number: int | None, text: str) -> None:
        request = {"body": secret_scan.masked(text)}
        self._api.send("POST", f"{self._base.path}/issues/{number}/comments", request)

    def _to_blocker(self, data: Json) -> Blocker:
        url = data["html_url"]
        # The two forges name the repository in different fields, but alike in the link.
        repository_url = url.rsplit("/", 2)[0]
        number = None
        if repository_url.endswith(f"/{self._base.full_name}"):
            number = data["number"]
        return Blocker(number, url, is_open=data["state"] == "open")

    @abstractmethod
    def _label_changes(self, number: int) -> Iterator[LabelChange]:
        """Yield each change to an issue's labels, oldest first, from those it was filed with."""

    @abstractmethod
    def _can_write(self, login: str) -> bool:
        """Return True only if the forge confirms that this user has write access."""


def title_and_body(title: str, body: str) -> dict[str, str]:
    return {"title": secret_scan.masked(title)[:TITLE_LIMIT], "body": secret_scan.masked(body)}


def _to_issue(data: Json) -> Issue:
    body = data.get("body") or ""
    is_open = data["state"] == "open"
    return Issue(data["number"], data["title"], body, data["html_url"], is_open)
