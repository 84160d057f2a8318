"""GitHub and GitHub Enterprise."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from porch.forge import github_jobs
from porch.forge.address import Address, segment
from porch.forge.base import CiJob, PullRequest
from porch.forge.gh import Gh
from porch.forge.hosted import Hosted, Remark
from porch.forge.rest import Api, Json

_METHODS = {
    "merge": "allow_merge_commit",
    "rebase": "allow_rebase_merge",
    "squash": "allow_squash_merge",
}
_METHOD_REFUSED = re.compile(
    r"(merge commits|merges) are not allowed|can't be rebased", re.IGNORECASE
)
# The merge endpoint lets an administrator past branch protection without a word, so porch looks first.
_OBSTACLES = {
    "dirty": ("it conflicts with {base}", "Merge {base} into the branch and resolve the conflict."),
    "behind": ("{base} accepts only branches that are up to date", "Merge {base} into the branch."),
    "blocked": (
        "the protection of {base} is not satisfied",
        "See {url} for the reviews or checks that it needs.",
    ),
}


class GitHub(Hosted):
    name = "github"

    def __init__(self, base: Address, head: Address, merge_method: str | None) -> None:
        host = base.server.host
        super().__init__(Api(host, Gh(host), {"per_page": 100}), base, head, merge_method)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        jobs = {name: CiJob(name, "pending") for name in self._required(pull.base)}
        jobs |= github_jobs.reported(self._api, self._repo, pull.head)
        return [jobs[name] for name in sorted(jobs)]

    def _required(self, base: str) -> Iterator[str]:
        checks = (self._branch(base) or {}).get("protection", {}).get("required_status_checks", {})
        if checks.get("enforcement_level") != "off":
            yield from checks.get("contexts", [])
        for rule in self._rules(base):
            if rule["type"] == "required_status_checks":
                yield from (
                    check["context"] for check in rule["parameters"]["required_status_checks"]
                )

    def _rules(self, base: str) -> Iterator[Json]:
        """Free private repositories and older Enterprise servers have no rulesets, and say so by failing."""
        return self._api.each(f"{self._repo}/rules/branches/{quote(base)}", absent=(403, 404))

    def _pulls(self, branch: str) -> list[Json]:
        query = {"state": "all", "head": f"{self._head['owner']['login']}:{branch}"}
        pulls = self._api.each(f"{self._repo}/pulls", query)
        return [data for data in pulls if self._is_ours(data) and data["head"]["ref"] == branch]

    def _source(self, branch: str) -> Json:
        source = super()._source(branch)
        if self._head is not self._base and self._head["owner"]["id"] == self._base["owner"]["id"]:
            source["head_repo"] = self._head["full_name"]
        return source

    def _line_remarks(self, pull: PullRequest, reviews: list[Json]) -> Iterator[Remark]:
        submitted = {None, *(review["id"] for review in reviews)}
        for data in self._api.each(f"{self._path(pull)}/comments"):
            if data["pull_request_review_id"] in submitted:
                yield Remark(
                    "line", data, data["created_at"], data.get("line") or data.get("original_line")
                )

    def _can_write(self, login: str) -> bool:
        if login == self._base["owner"]["login"]:
            return True
        data = self._api.get(
            f"{self._repo}/collaborators/{segment(login)}/permission", absent=(403, 404)
        )
        return data is not None and data["permission"] in ("admin", "write")

    def _merge(self, pull: PullRequest, data: Json) -> str | None:
        if data["mergeable"] is None or data["mergeable_state"] == "unknown":
            return "GitHub is still working out whether it can merge"
        if obstacle := _OBSTACLES.get(data["mergeable_state"]):
            raise self._refusal(
                pull, *(text.format(base=pull.base, url=pull.url) for text in obstacle)
            )
        for method in self._methods(pull, self._allowed_methods(pull)):
            request = {"sha": pull.head, "merge_method": method}
            reply = self._api.send(
                "PUT", f"{self._path(pull)}/merge", request, allow=(405, 409, 422)
            )
            if reply.ok:
                return None
            if reply.status == 409 or "Base branch was modified" in reply.message:
                return reply.message
            if not _METHOD_REFUSED.search(reply.message):
                break
        raise self._refusal(pull, reply.message, f"See {pull.url}.")

    def _allowed_methods(self, pull: PullRequest) -> list[str]:
        settings = self._api.get(self._repo)
        if not settings.get("permissions", {}).get("push", True):
            raise self._refusal(
                pull,
                f"this account cannot write to {settings['full_name']}",
                "Ask a maintainer to merge it.",
            )
        allowed = {method for method, key in _METHODS.items() if settings.get(key, True)}
        # Only administrators can read this, and only they could get past it.
        classic = self._api.get(
            f"{self._repo}/branches/{quote(pull.base)}/protection", absent=(403, 404)
        )
        if classic and classic.get("required_linear_history", {}).get("enabled"):
            allowed.discard("merge")
        for rule in self._rules(pull.base):
            if rule["type"] == "merge_queue":
                raise self._refusal(
                    pull, f"{pull.base} has a merge queue", f"Add it to the queue at {pull.url}."
                )
            if rule["type"] == "required_linear_history":
                allowed.discard("merge")
            if rule["type"] == "pull_request":
                allowed &= set(rule.get("parameters", {}).get("allowed_merge_methods", _METHODS))
        return [method for method in _METHODS if method in allowed]
