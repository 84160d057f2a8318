"""What GitHub and Gitea do alike. Gitea's API is modelled on GitHub's."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar, Literal

from porch import process
from porch.errors import Busy, PorchError, Refused
from porch.forge import hosted_comments
from porch.forge.base import CiJob, Comment, Endangered, Look, PullRequest
from porch.forge.fingerprint import fingerprint, wait_out_second
from porch.forge.hosted_comments import RawComment
from porch.forge.hosted_issues import HostedIssues, title_and_body
from porch.forge.hosted_repository import HostedRepository
from porch.forge.rest import Api, Json
from porch.repo.address import Address

MERGE_WAITS = (0.5, 0.5, 1, 2, 4, 8, 14)
"""Seconds between tries while the forge works out whether a pull request can merge."""


Outcome = Literal["merged", "queued"]


class NotYet(Exception):
    """A merge has met an obstacle that may pass by itself."""


class HostedForge(HostedIssues):
    """Most of `base.Forge`, for a forge on a server.

    Pull requests go from a branch of the `head` repository to `base`. The two differ for a fork.
    """

    name: ClassVar[str]
    body_limit = 65_536

    def __init__(self, api: Api, base: Address, head: Address, merge_method: str | None) -> None:
        super().__init__(api, base)
        self._merge_method = merge_method
        self._is_fork = head != base
        self._head = self._base
        if self._is_fork:
            self._head = HostedRepository(api, head)

    def find(self, branch: str, likely: int | None = None) -> PullRequest | None:
        pulls = self._pulls_from(branch, likely)
        if not pulls:
            return None
        best = max(pulls, key=lambda data: (data["state"] == "open", data["number"]))
        return self._to_pull_request(best, branch)

    def look(self, branch: str, commits: Sequence[str]) -> Look | None:
        still_open = [data for data in self._pulls_from(branch, None) if data["state"] == "open"]
        if not still_open:
            return None
        data = max(still_open, key=lambda data: data["number"])
        taken = self._fingerprint(data, commits)
        # Any reply tells the forge's time, and this one is cheap.
        wait_out_second(data["updated_at"], self._api.send("GET", self._base.path))
        pull = self._to_pull_request(data, branch)
        return Look(pull, taken, self.comments(pull))

    def fingerprints(self, watched: Mapping[int, Sequence[str]]) -> dict[int, str]:
        found = {}
        for data in self._api.paginate(f"{self._base.path}/pulls", {"state": "open"}):
            number = data["number"]
            if number in watched:
                found[number] = self._fingerprint(data, watched[number])
        return found

    def pull(self, number: int, branch: str) -> PullRequest:
        return self._to_pull_request(self._api.get(f"{self._base.path}/pulls/{number}"), branch)

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        existing = self._existing_pull(branch)
        if existing:
            return existing

        path = f"{self._base.path}/pulls"
        request = self._head_fields(branch)
        request.update(title_and_body(title, body), base=base)
        reply = self._api.send("POST", path, request, allow=(404, 409, 422))
        if reply.ok:
            return self._to_pull_request(self._api.decode(reply), branch)

        # Another process may have opened it since the look above.
        existing = self._existing_pull(branch)
        if existing:
            return existing
        # The forge's own words for a missing branch do not say what to do.
        if self._head.tip(branch) is None:
            raise PorchError(f"{self._head.full_name} has no branch {branch}.", "Push it first.")
        if self._base.branch(base) is None:
            raise PorchError(f"{self._base.full_name} has no branch {base}.", "Push it first.")
        raise self._api.failure("POST", path, reply)

    def update(self, pull: PullRequest, title: str, body: str) -> PullRequest:
        request = title_and_body(title, body)
        data = self._api.call("PATCH", self._pull_path(pull), request)
        return self._to_pull_request(data, pull.branch)

    def retarget(self, pull: PullRequest, base: str) -> PullRequest:
        data = self._api.call("PATCH", self._pull_path(pull), {"base": base})
        return self._to_pull_request(data, pull.branch)

    def comments(self, pull: PullRequest) -> list[Comment]:
        reviews = self._submitted_reviews(pull)
        raw = [*self._conversation(pull.number), *reviews, *self._line_comments(pull, reviews)]
        return hosted_comments.in_order(raw, self._can_write)

    def comment(self, pull: PullRequest, text: str) -> None:
        self._add_comment(pull.number, text)

    def endangered_approvals(self, pull: PullRequest) -> Endangered | None:
        authors = hosted_comments.approvers(self._submitted_reviews(pull))
        authors = [author for author in authors if self._can_write(author)]
        if not authors:
            return None
        voids = self.push_voids_approvals(pull.base)
        if voids is False:
            return None
        return Endangered(authors, is_certain=voids is True)

    def merge(self, pull: PullRequest) -> Outcome:
        for seconds in MERGE_WAITS:
            with suppress(NotYet):
                return self._try_merge(pull)
            process.pause(seconds)
        try:
            return self._try_merge(pull)
        except NotYet as obstacle:
            refusal = merge_refusal(pull, str(obstacle), f"See {pull.url}, then try again.")
            raise Busy(refusal.message, refusal.hint) from None

    def has_queue(self, pull: PullRequest) -> bool:
        return False

    def is_queued(self, pull: PullRequest) -> bool:
        return False

    def _try_merge(self, pull: PullRequest) -> Outcome:
        """Merge, or raise: NotYet for an obstacle that may pass by itself."""
        data = self._api.get(self._pull_path(pull))
        current = self._to_pull_request(data, pull.branch)
        heads = f"{current.head[:12]}, not {pull.head[:12]}"

        if current.state == "closed":
            raise merge_refusal(pull, "it is closed", "Reopen it first.")
        if current.state == "merged":
            # An earlier try, or a person, has already merged this very work.
            if current.head == pull.head:
                return "merged"
            hint = "Open a new pull request for the rest."
            raise merge_refusal(pull, f"it was merged at {heads}", hint)
        if current.head != pull.head:
            # After a push, the branch moves at once and its pull request a little later.
            if self._head.tip(pull.branch) == pull.head:
                raise NotYet("the forge has not caught up with the last push")
            hint = "Fetch the branch and look at what changed."
            raise merge_refusal(pull, f"its head is now {heads}", hint)
        if current.base != pull.base:
            reason = f"it now targets {current.base}, not {pull.base}"
            raise merge_refusal(pull, reason, "Change its base back.")
        if data.get("draft"):
            raise merge_refusal(pull, "it is a draft", "Mark it as ready for review.")
        return self._request_merge(pull, data)

    def _choose_methods(self, pull: PullRequest, allowed: list[str]) -> list[str]:
        """Return the merge methods to try, best first, out of those that the repository allows."""
        if not allowed:
            reason = "the repository allows no merge method"
            raise merge_refusal(pull, reason, "Allow one in its settings.")
        if self._merge_method is None:
            return allowed
        if self._merge_method not in allowed:
            reason = (
                f"forge.mergeMethod is {self._merge_method}, "
                f"but {pull.base} takes only {', '.join(allowed)}"
            )
            raise merge_refusal(pull, reason, "Change or remove that key in .codev/config.json.")
        return [self._merge_method]

    def _existing_pull(self, branch: str) -> PullRequest | None:
        """Return the pull request that already carries the branch's work, if there is one."""
        pull = self.find(branch)
        if pull is None or pull.state == "closed":
            return None
        if pull.state == "open":
            return pull
        # A merged one still serves, unless more has been pushed to the branch since.
        tip = self._head.tip(branch)
        if tip is None or tip == pull.head:
            return pull
        return None

    def _fingerprint(self, data: Json, commits: Sequence[str]) -> str:
        head = data["head"]["sha"]
        results = self._ci_state(sorted({head, *commits}))
        return fingerprint(data["updated_at"], head, data["base"]["ref"], results)

    def _submitted_reviews(self, pull: PullRequest) -> list[RawComment]:
        return hosted_comments.submitted(self._api.paginate(f"{self._pull_path(pull)}/reviews"))

    def _pull_path(self, pull: PullRequest) -> str:
        return f"{self._base.path}/pulls/{pull.number}"

    def _head_fields(self, branch: str) -> Json:
        """Return the fields by which a request to open a pull request names its branch."""
        if self._is_fork:
            return {"head": f"{self._head.owner_login}:{branch}"}
        return {"head": branch}

    def _to_pull_request(self, data: Json, branch: str) -> PullRequest:
        # The API calls a merged pull request closed.
        state = data["state"]
        if data["merged_at"]:
            state = "merged"
        return PullRequest(
            number=data["number"],
            url=data["html_url"],
            title=data["title"],
            body=data["body"] or "",
            branch=branch,
            base=data["base"]["ref"],
            head=self._head_commit(data),
            state=state,
            author=hosted_comments.author_of(data),
        )

    def _head_commit(self, data: Json) -> str:
        """Return the last commit of a pull request."""
        return str(data["head"]["sha"])

    @abstractmethod
    def _pulls_from(self, branch: str, likely: int | None) -> list[Json]:
        """Return pull requests from our branch, among them the one that `find` promises."""

    @abstractmethod
    def _ci_state(self, commits: list[str]) -> object:
        """Return JSON that changes with CI's results, which a pull request's time does not."""

    @abstractmethod
    def _line_comments(self, pull: PullRequest, reviews: list[RawComment]) -> Iterator[RawComment]:
        """Yield the line comments of these submitted reviews."""

    @abstractmethod
    def push_voids_approvals(self, base: str) -> bool | None:
        """Return None if the base is protected, and this account may not see how."""

    @abstractmethod
    def _request_merge(self, pull: PullRequest, data: Json) -> Outcome:
        """Do as `_try_merge` does, for a pull request that is open and at the right commit."""


def weighed(reported: dict[str, CiJob], required: set[str]) -> list[CiJob]:
    """Return the jobs by name. If the base requires some, those alone count, reported or not."""
    jobs = {name: CiJob(name, "pending") for name in required} | reported
    for name, job in jobs.items():
        if name in required:
            jobs[name] = job._replace(weight="required")
        elif required:
            jobs[name] = job._replace(weight="optional")
    return [jobs[name] for name in sorted(jobs)]


def merge_refusal(pull: PullRequest, reason: str, hint: str) -> Refused:
    """Return the error that says why a pull request cannot be merged."""
    return Refused(f"Cannot merge pull request #{pull.number}: {reason}.", hint)
