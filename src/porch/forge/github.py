"""GitHub and GitHub Enterprise."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from porch.forge import github_jobs
from porch.forge.address import Address, quote_segment
from porch.forge.base import CiJob, PullRequest
from porch.forge.github_cli import GhTransport
from porch.forge.hosted import HostedForge, RawComment, merge_refusal
from porch.forge.rest import FORBIDDEN_OR_MISSING, Api, Json

# Each merge method, best first, with the repository's setting that allows it.
_METHOD_SETTINGS = {
    "merge": "allow_merge_commit",
    "rebase": "allow_rebase_merge",
    "squash": "allow_squash_merge",
}
# GitHub gives one status for most refusals to merge, so only its words tell them apart.
_METHOD_REFUSED = re.compile(r"(?i)(merge commits|merges) are not allowed|can't be rebased")
_BASE_MOVED = "Base branch was modified"


class GitHub(HostedForge):
    name = "github"

    def __init__(self, base: Address, head: Address, merge_method: str | None) -> None:
        host = base.server.host
        api = Api(host, GhTransport(host), page_size={"per_page": 100})
        super().__init__(api, base, head, merge_method)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        # A required job is pending until it reports.
        jobs = {name: CiJob(name, "pending") for name in self._required_jobs(pull.base)}
        jobs.update(github_jobs.reported_jobs(self._api, self._base.path, pull.head))
        return [jobs[name] for name in sorted(jobs)]

    def _required_jobs(self, base: str) -> Iterator[str]:
        """Yield the jobs that a branch requires, by classic protection or by a ruleset."""
        branch = self._base.branch(base)
        if branch:
            checks = branch.get("protection", {}).get("required_status_checks", {})
            if checks.get("enforcement_level") != "off":
                yield from checks.get("contexts", [])

        for rule in self._rules(base):
            if rule["type"] == "required_status_checks":
                for check in rule["parameters"]["required_status_checks"]:
                    yield check["context"]

    def _rules(self, base: str) -> Iterator[Json]:
        """Yield the rules that the repository's rulesets put on a branch."""
        path = f"{self._base.path}/rules/branches/{quote(base)}"
        # Free private repositories and older Enterprise servers have none, and say so by failing.
        return self._api.paginate(path, absent=FORBIDDEN_OR_MISSING)

    def _pulls_from(self, branch: str) -> list[Json]:
        query = {"state": "all", "head": f"{self._head.owner_login}:{branch}"}
        # The filter names only the owner, who may have several forks.
        return [
            data
            for data in self._api.paginate(f"{self._base.path}/pulls", query)
            if self._head.is_source_of(data) and data["head"]["ref"] == branch
        ]

    def _head_fields(self, branch: str) -> Json:
        fields = super()._head_fields(branch)
        # OWNER:BRANCH cannot tell a fork from a base that has the same owner.
        if self._is_fork and self._head.owner_id == self._base.owner_id:
            fields["head_repo"] = self._head.full_name
        return fields

    def _line_comments(self, pull: PullRequest, reviews: list[Json]) -> Iterator[RawComment]:
        submitted = {review["id"] for review in reviews}
        for data in self._api.paginate(f"{self._pull_path(pull)}/comments"):
            review_id = data["pull_request_review_id"]
            if review_id is None or review_id in submitted:
                # Once a push has changed the line, a comment has only its original place.
                line = data.get("line") or data.get("original_line")
                yield RawComment("line", data, data["created_at"], line)

    def _can_write(self, login: str) -> bool:
        if login == self._base.owner_login:
            return True
        path = f"{self._base.path}/collaborators/{quote_segment(login)}/permission"
        data = self._api.get(path, absent=FORBIDDEN_OR_MISSING)
        if data is None:
            return False
        return data["permission"] in ("admin", "write")

    def _request_merge(self, pull: PullRequest, data: Json) -> str | None:
        if data["mergeable"] is None or data["mergeable_state"] == "unknown":
            return "GitHub is still working out whether it can merge"
        # The endpoint lets an administrator past branch protection without a word, so look first.
        _refuse_unmergeable(pull, data["mergeable_state"])

        path = f"{self._pull_path(pull)}/merge"
        for method in self._choose_methods(pull, self._allowed_methods(pull)):
            # With `sha`, GitHub refuses if anyone has pushed since.
            request = {"sha": pull.head, "merge_method": method}
            if method == "squash" and pull.squash_message:
                title, _, body = pull.squash_message.partition("\n")
                request.update(commit_title=title, commit_message=body.strip())
            reply = self._api.send("PUT", path, request, allow=(405, 409, 422))
            if reply.ok:
                return None
            # The head or the base moved during the request. The next try finds out which.
            if reply.status == 409 or _BASE_MOVED in reply.message:
                return reply.message
            # Another method helps only if this one was the trouble.
            if not _METHOD_REFUSED.search(reply.message):
                break
        raise merge_refusal(pull, reply.message, f"See {pull.url}.")

    def _allowed_methods(self, pull: PullRequest) -> list[str]:
        """Return the merge methods that the settings and the base's rules allow, best first."""
        settings = self._api.get(self._base.path)
        if not settings.get("permissions", {}).get("push", True):
            reason = f"this account cannot write to {settings['full_name']}"
            raise merge_refusal(pull, reason, "Ask a maintainer to merge it.")
        # GitHub hides these settings from some tokens. Trying a method then shows if it is allowed.
        allowed = {method for method, key in _METHOD_SETTINGS.items() if settings.get(key, True)}

        if self._protection_requires_linear_history(pull.base):
            allowed.discard("merge")
        for rule in self._rules(pull.base):
            if rule["type"] == "merge_queue":
                hint = f"Add it to the queue at {pull.url}."
                raise merge_refusal(pull, f"{pull.base} has a merge queue", hint)
            if rule["type"] == "required_linear_history":
                allowed.discard("merge")
            if rule["type"] == "pull_request":
                parameters = rule.get("parameters", {})
                allowed &= set(parameters.get("allowed_merge_methods", _METHOD_SETTINGS))
        return [method for method in _METHOD_SETTINGS if method in allowed]

    def _protection_requires_linear_history(self, base: str) -> bool:
        path = f"{self._base.path}/branches/{quote(base)}/protection"
        # Only administrators can read this, and only they could get past it.
        protection = self._api.get(path, absent=FORBIDDEN_OR_MISSING)
        if not protection:
            return False
        return bool(protection.get("required_linear_history", {}).get("enabled"))


def _refuse_unmergeable(pull: PullRequest, mergeable_state: str) -> None:
    base = pull.base
    if mergeable_state == "dirty":
        hint = f"Merge {base} into the branch and resolve the conflict."
        raise merge_refusal(pull, f"it conflicts with {base}", hint)
    if mergeable_state == "behind":
        hint = f"Merge {base} into the branch."
        raise merge_refusal(pull, f"{base} accepts only branches that are up to date", hint)
    if mergeable_state == "blocked":
        hint = f"See {pull.url} for the reviews or checks that it needs."
        raise merge_refusal(pull, f"the protection of {base} is not satisfied", hint)
