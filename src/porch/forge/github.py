"""GitHub and GitHub Enterprise."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from urllib.parse import quote, urlencode

from porch.forge import github_jobs, github_summary, hosted_comments
from porch.forge.base import CiJob, Look, PullRequest
from porch.forge.github_cli import GhTransport
from porch.forge.github_graphql import GraphQl
from porch.forge.github_merge import merge_in_background
from porch.forge.hosted import HostedForge, NotYet, Outcome, merge_refusal, weighed
from porch.forge.hosted_comments import RawComment
from porch.forge.hosted_issues import LabelChange
from porch.forge.rest import FORBIDDEN_OR_MISSING, Api, Json
from porch.repo.address import Address, quote_segment

# Each merge method, best first, with the repository's setting that allows it.
_METHOD_SETTINGS = {
    "merge": "allow_merge_commit",
    "rebase": "allow_rebase_merge",
    "squash": "allow_squash_merge",
}
# GitHub gives one status for most refusals to merge, so only its words tell them apart.
_METHOD_REFUSED = re.compile(r"(?i)(merge commits|merges) are not allowed|can't be rebased")
_BASE_MOVED = "Base branch was modified"
# A ruleset and classic protection spell the first differently.
_VOIDING_SETTINGS = (
    "dismiss_stale_reviews_on_push",
    "dismiss_stale_reviews",
    "require_last_push_approval",
)


class GitHub(HostedForge):
    name = "github"
    _blockers_path = "dependencies/blocked_by"

    def __init__(self, base: Address, head: Address, merge_method: str | None) -> None:
        host = base.server.host
        api = Api(host, GhTransport(host), page_size={"per_page": 100})
        super().__init__(api, base, head, merge_method)
        self._graphql = GraphQl(api, base)

    def look(self, branch: str, commits: Sequence[str]) -> Look | None:
        outlines = github_summary.outlines(self._graphql, self._head.full_name, branch)
        if outlines is None:
            return super().look(branch, commits)
        if not outlines:
            return None
        outline = outlines[-1]
        pull = outline.pull

        raw = []
        reviews = []
        if outline.has_conversation:
            raw += self._conversation(pull.number)
        if outline.has_reviews:
            reviews = self._submitted_reviews(pull)
            raw += reviews
        if outline.has_threads:
            raw += self._line_comments(pull, reviews)
        comments = hosted_comments.in_order(raw, self._can_write)
        return Look(pull, outline.fingerprint, comments, outline.failed_jobs, outline.was_forced)

    def fingerprints(self, watched: Mapping[int, Sequence[str]]) -> dict[int, str]:
        found = github_summary.fingerprints(self._graphql, sorted(watched))
        if found is None:
            return super().fingerprints(watched)
        return found

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        required = set(self._required_jobs(pull.base))
        reported = github_jobs.reported_jobs(self._api, self._base.path, pull.head, required)
        return weighed(reported, required)

    def last_force_push(self, pull: PullRequest) -> datetime | None:
        query = {"ref": f"refs/heads/{pull.branch}", "activity_type": "force_push", "per_page": 1}
        path = f"{self._head.path}/activity?{urlencode(query)}"
        newest_first = self._api.get(path, absent=(404,))  # An older server has no such list.
        if not newest_first:
            return None
        return datetime.fromisoformat(newest_first[0]["timestamp"])

    def has_queue(self, pull: PullRequest) -> bool:
        return self._graphql.queue(pull).exists

    def is_queued(self, pull: PullRequest) -> bool:
        return self._graphql.queue(pull).has_pull

    def push_voids_approvals(self, base: str) -> bool | None:
        settings = [
            rule.get("parameters", {})
            for rule in self._rules(base)
            if rule["type"] == "pull_request"
        ]
        protection = self._protection(base)
        if protection:
            settings.append(protection.get("required_pull_request_reviews", {}))
        if any(setting.get(key) for setting in settings for key in _VOIDING_SETTINGS):
            return True
        branch = self._base.branch(base) or {}
        if not protection and branch.get("protection", {}).get("enabled"):
            return None
        return False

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

    def _pulls_from(self, branch: str, likely: int | None) -> list[Json]:
        query = {"state": "all", "head": f"{self._head.owner_login}:{branch}"}
        # The filter names only the owner, who may have several forks.
        return [
            data
            for data in self._api.paginate(f"{self._base.path}/pulls", query)
            if self._head.is_source_of(data) and data["head"]["ref"] == branch
        ]

    def _ci_state(self, commits: list[str]) -> object:
        # Without GraphQL, asking would cost three requests a commit at each poll. The hour stands
        # in for the answer, so that each pull request is read in full that often.
        return int(time.time() // 3600)

    def _head_fields(self, branch: str) -> Json:
        fields = super()._head_fields(branch)
        # OWNER:BRANCH cannot tell a fork from a base that has the same owner.
        if self._is_fork and self._head.owner_id == self._base.owner_id:
            fields["head_repo"] = self._head.full_name
        return fields

    def _line_comments(self, pull: PullRequest, reviews: list[RawComment]) -> Iterator[RawComment]:
        submitted = {review.data["id"]: review.review for review in reviews}
        listed = list(self._api.paginate(f"{self._pull_path(pull)}/comments"))
        if not listed:
            return
        resolved = self._graphql.resolved_threads(pull)
        for data in listed:
            review_id = data["pull_request_review_id"]
            if review_id is None or review_id in submitted:
                # Once a push has changed the line, a comment has only its original place.
                line = data.get("line") or data.get("original_line")
                thread = data.get("in_reply_to_id") or data["id"]
                yield RawComment("line", data, submitted.get(review_id), line, thread in resolved)

    def _label_changes(self, number: int) -> Iterator[LabelChange]:
        for event in self._api.paginate(f"{self._base.path}/issues/{number}/events"):
            if event["event"] not in ("labeled", "unlabeled"):
                continue
            actor = event["actor"]
            added_by = ""
            if event["event"] == "labeled" and actor and actor["type"] == "User":
                added_by = actor["login"]
            yield LabelChange(event["label"]["name"], added_by)

    def _can_write(self, login: str) -> bool:
        if login == self._base.owner_login:
            return True
        path = f"{self._base.path}/collaborators/{quote_segment(login)}/permission"
        data = self._api.get(path, absent=FORBIDDEN_OR_MISSING)
        if data is None:
            return False
        return data["permission"] in ("admin", "write")

    def _request_merge(self, pull: PullRequest, data: Json) -> Outcome:
        if data["mergeable"] is None or data["mergeable_state"] == "unknown":
            raise NotYet("GitHub is still working out whether it can merge")
        stack = data.get("stack")
        if stack and stack["base"]["ref"] != pull.base:
            reason = "GitHub would also merge the pull requests beneath it in its stack"
            raise merge_refusal(pull, reason, "Merge those first.")
        path = f"{self._pull_path(pull)}/merge"
        if self._graphql.queue(pull).exists:
            request = {"sha": pull.head, "merge_action": "merge_queue"}
            return merge_in_background(self._api, f"{path}-async", pull, request)
        # The endpoint lets an administrator past branch protection without a word, so look first.
        _refuse_unmergeable(pull, data["mergeable_state"])

        for method in self._choose_methods(pull, self._allowed_methods(pull)):
            # With `sha`, GitHub refuses if anyone has pushed since.
            request = {"sha": pull.head, "merge_method": method}
            if method == "squash" and pull.squash_message:
                title, _, body = pull.squash_message.partition("\n")
                request.update(commit_title=title, commit_message=body.strip())
            if stack:  # The usual endpoint knows no stacks.
                request["merge_action"] = "direct_merge"
                return merge_in_background(self._api, f"{path}-async", pull, request)
            reply = self._api.send("PUT", path, request, allow=(405, 409, 422))
            if reply.ok:
                return "merged"
            # The head or the base moved during the request. The next try finds out which.
            if reply.status == 409 or _BASE_MOVED in reply.message:
                raise NotYet(reply.message)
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

        if self._protection(pull.base).get("required_linear_history", {}).get("enabled"):
            allowed.discard("merge")
        for rule in self._rules(pull.base):
            if rule["type"] == "required_linear_history":
                allowed.discard("merge")
            if rule["type"] == "pull_request":
                parameters = rule.get("parameters", {})
                allowed &= set(parameters.get("allowed_merge_methods", _METHOD_SETTINGS))
        return [method for method in _METHOD_SETTINGS if method in allowed]

    def _protection(self, base: str) -> Json:
        """Return a branch's classic protection. Only administrators can read it, or get past it."""
        path = f"{self._base.path}/branches/{quote(base)}/protection"
        return self._api.get(path, absent=FORBIDDEN_OR_MISSING) or {}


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
