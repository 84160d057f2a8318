"""Gitea, and Forgejo, which keeps its API."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import islice

from porch.forge.base import CiJob, PullRequest
from porch.forge.gitea_http import GiteaTransport
from porch.forge.hosted import HostedForge, NotYet, Outcome, merge_refusal, weighed
from porch.forge.hosted_comments import RawComment
from porch.forge.hosted_issues import LabelChange
from porch.forge.rest import FORBIDDEN_OR_MISSING, Api, Json
from porch.repo.address import Address, quote_segment

CLOSED_PULLS_SEARCHED = 250

# Each merge method, best first, with the repository's setting that allows it.
_METHOD_SETTINGS = {
    "merge": "allow_merge_commits",
    "rebase": "allow_rebase",
    "squash": "allow_squash_merge",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}
_WRITE_PERMISSIONS = ("write", "admin", "owner")
# Gitea has no status for a cancelled job, which shows only in the description.
_CANCELLED = re.compile(r"(?i)(has been )?cancell?ed")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


class Gitea(HostedForge):
    name = "gitea"
    token_variables = ("GITEA_TOKEN", "FORGEJO_TOKEN")
    _blockers_path = "dependencies"
    _hides_pages = True

    def __init__(self, base: Address, head: Address, merge_method: str | None) -> None:
        transport = GiteaTransport(head, self.token_variables)
        api = Api(base.server.host, transport, page_size={"limit": 50})
        super().__init__(api, base, head, merge_method)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        path = f"{self._base.path}/commits/{pull.head}/statuses"
        # The default order is by the second, so statuses could slip between pages.
        statuses = self._api.paginate(path, {"sort": "highestindex"})
        # Oldest first, so that each job's latest status replaces its earlier ones.
        oldest_first = sorted(statuses, key=lambda status: status["id"])
        jobs = {status["context"]: _job_from_status(status) for status in oldest_first}

        required = set()
        for pattern in self._required_patterns(pull.base):
            # A job's own name may hold characters that a glob reads as special.
            matching = [name for name in jobs if name == pattern or _matches_glob(name, pattern)]
            required.update(matching or [pattern])
        return weighed(jobs, required)

    def last_force_push(self, pull: PullRequest) -> datetime | None:
        latest = None
        for event in self._timeline(pull.number):
            if event["type"] == "pull_push" and json.loads(event["body"]).get("is_force_push"):
                latest = datetime.fromisoformat(event["created_at"])
        return latest

    def push_voids_approvals(self, base: str) -> bool | None:
        branch = self._base.branch(base)
        if not branch or not branch["protected"]:
            return False
        # Only an administrator is told the rule's name, or may read it.
        name = branch["effective_branch_protection_name"]
        rules = self._api.get(f"{self._base.path}/branch_protections", absent=FORBIDDEN_OR_MISSING)
        for rule in rules or []:
            if rule["rule_name"] == name:
                return bool(rule["dismiss_stale_approvals"] or rule.get("ignore_stale_approvals"))
        if branch["required_approvals"]:
            return None
        return False

    def _required_patterns(self, base: str) -> list[str]:
        """Return globs for the names of the jobs that a branch requires."""
        branch = self._base.branch(base)
        if not branch or not branch["enable_status_check"]:
            return []
        # Protection that names no job still needs at least one.
        if not branch["status_check_contexts"]:
            return ["*"]
        return list(branch["status_check_contexts"])

    def _pulls_from(self, branch: str, likely: int | None) -> list[Json]:
        # The list has no filter for the head branch, and Gitea is slow to describe each.
        path = f"{self._base.path}/pulls"
        if likely is not None:
            data = self._api.get(f"{path}/{likely}", absent=(404,))
            if data and data["state"] == "open" and self._is_from(data, branch):
                return [data]
        all_open = self._api.paginate(path, {"state": "open"})
        ours = [data for data in all_open if self._is_from(data, branch)]
        if ours:
            return ours

        # An old repository has too many closed ones to read them all.
        all_closed = self._api.paginate(path, {"state": "closed", "sort": "recentupdate"})
        recent = islice(all_closed, CLOSED_PULLS_SEARCHED)
        return [data for data in recent if self._is_from(data, branch)]

    def _ci_state(self, commits: list[str]) -> object:
        # A status is never changed or removed, so to count them is enough.
        counts = []
        for commit in commits:
            path = f"{self._base.path}/commits/{commit}/statuses?limit=1"
            counts.append(self._api.send("GET", path, allow=(404,)).headers.get("x-total-count"))
        return counts

    def _is_from(self, data: Json, branch: str) -> bool:
        if not self._head.is_source_of(data):
            return False
        # `ref` changes when the branch is deleted; `label` stays.
        label: str = data["head"]["label"]
        return label.rpartition(":")[2] == branch

    def _head_commit(self, data: Json) -> str:
        if not data["merged_at"]:
            return super()._head_commit(data)
        # `head.sha` goes on following the branch, so work pushed later would seem to be merged.
        [ref] = self._api.get(f"{self._base.path}/git/refs/pull/{data['number']}/head")
        return str(ref["object"]["sha"])

    def _line_comments(self, pull: PullRequest, reviews: list[RawComment]) -> Iterator[RawComment]:
        found = []
        for review in reviews:
            if review.data["comments_count"]:
                path = f"{self._pull_path(pull)}/reviews/{review.data['id']}/comments"
                found += [(review, data) for data in self._api.get(path)]
        # A thread is all that is said about one line, and only its first comment is marked.
        resolved = [_place(data) for _, data in found if data["resolver"]]
        for review, data in found:
            is_resolved = _place(data) in resolved
            yield RawComment("line", data, review.review, _line_number(data), is_resolved)

    def _timeline(self, number: int | None) -> Iterator[Json]:
        # Its total counts only the page at hand.
        return self._api.paginate(f"{self._base.path}/issues/{number}/timeline", until_empty=True)

    def _label_changes(self, number: int) -> Iterator[LabelChange]:
        for event in self._timeline(number):
            if event["type"] != "label" or not event["label"]:
                continue
            user = event["user"]
            added_by = ""
            # The body is "1" if the label was added. Deleted accounts and Actions have ids below 0.
            if event["body"] == "1" and user and user["id"] > 0:
                added_by = user["login"]
            yield LabelChange(event["label"]["name"], added_by)

    def _can_write(self, login: str) -> bool:
        path = f"{self._base.path}/collaborators/{quote_segment(login)}/permission"
        reply = self._api.send("GET", path, allow=FORBIDDEN_OR_MISSING)
        # Only an account that administers the repository may ask about others.
        if reply.status == 403:
            return self._infer_can_write(login)
        if not reply.ok:
            return False
        return self._api.decode(reply)["permission"] in _WRITE_PERMISSIONS

    def _infer_can_write(self, login: str) -> bool:
        """Work out whether a user has write access, from lists that any account may read."""
        # Those who can be assigned are the writers, and the members of teams that only read.
        assignees = self._api.get(f"{self._base.path}/assignees", absent=FORBIDDEN_OR_MISSING)
        if not assignees:
            return False
        if login not in [user["login"] for user in assignees]:
            return False

        reply = self._api.send("GET", f"{self._base.path}/teams", allow=(403, 404, 405))
        # A person's repository has no teams, so all its assignees are writers.
        if reply.status == 405:
            return True
        if not reply.ok:
            return False

        teams = self._api.decode(reply)
        writing_teams = [team for team in teams if _team_can_write(team)]
        # With no team that only reads, again all assignees are writers.
        if writing_teams == teams:
            return True
        return any(self._is_member(login, team) for team in writing_teams)

    def _is_member(self, login: str, team: Json) -> bool:
        path = f"teams/{team['id']}/members/{quote_segment(login)}"
        return bool(self._api.get(path, absent=FORBIDDEN_OR_MISSING))

    def _request_merge(self, pull: PullRequest, data: Json) -> Outcome:
        # One flag stands for both a conflict and a check that is under way.
        not_ready = f"it conflicts with {pull.base}, or the server is still checking it"
        if not data["mergeable"]:
            raise NotYet(not_ready)

        settings = self._api.get(self._base.path)
        allowed = [method for method, key in _METHOD_SETTINGS.items() if settings.get(key)]
        method = self._choose_methods(pull, allowed)[0]
        # With `head_commit_id`, Gitea refuses if anyone has pushed since.
        request = {"Do": method, "head_commit_id": pull.head}
        if method == "squash" and pull.squash_message:
            title, _, body = pull.squash_message.partition("\n")
            request.update(MergeTitleField=title, MergeMessageField=body.strip())
        reply = self._api.send("POST", f"{self._pull_path(pull)}/merge", request, allow=(405, 409))
        if reply.ok:
            return "merged"

        # Only Gitea's words tell a passing refusal from a lasting one.
        if "try again later" in reply.message:
            raise NotYet(not_ready)
        if "out of date" in reply.message:
            raise NotYet(reply.message)
        raise merge_refusal(pull, reply.message or f"{method} is refused", f"See {pull.url}.")


class Forgejo(Gitea):
    name = "forgejo"
    token_variables = ("FORGEJO_TOKEN", "GITEA_TOKEN")


def _job_from_status(status: Json) -> CiJob:
    name = status["context"]
    url = status["target_url"] or ""
    if status["status"] == "pending":
        return CiJob(name, "pending", url=url)
    if status["status"] in ("success", "skipped", "warning"):
        return CiJob(name, "passed", url=url)
    cancelled = _CANCELLED.match(status["description"]) is not None
    return CiJob(name, "failed", status["description"], url, cancelled)


def _place(comment: Json) -> tuple[object, ...]:
    keys = ("pull_request_review_id", "path", "position", "original_position")
    return tuple(comment[key] for key in keys)


def _line_number(comment: Json) -> int | None:
    # The line in the new version, or else in the old. The one that does not apply is 0.
    for key in ("position", "original_position"):
        if comment[key]:
            return int(comment[key])
    return None


def _matches_glob(name: str, pattern: str) -> bool:
    """Return whether a job's name matches a glob, which may hold {alternatives}."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return fnmatchcase(name, pattern)
    before = pattern[: braces.start()]
    after = pattern[braces.end() :]
    return any(_matches_glob(name, before + option + after) for option in braces[1].split(","))


def _team_can_write(team: Json) -> bool:
    if team["permission"] in ("admin", "owner"):
        return True
    # Other teams get access part by part, and one that can write issues may only read the code.
    if not team["units_map"]:
        return False
    return team["units_map"].get("repo.code") in _WRITE_PERMISSIONS
