"""Gitea, and Forgejo, which keeps its API."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from porch.forge.address import Address, segment
from porch.forge.base import CiJob, PullRequest
from porch.forge.gitea_http import GiteaHttp
from porch.forge.hosted import Hosted, Remark
from porch.forge.rest import Api, Json

CLOSED_PULLS_SEARCHED = 250

_METHODS = {
    "merge": "allow_merge_commits",
    "rebase": "allow_rebase",
    "squash": "allow_squash_merge",
    "rebase-merge": "allow_rebase_explicit",
    "fast-forward-only": "allow_fast_forward_only_merge",
}
_WRITE = ("write", "admin", "owner")


class Gitea(Hosted):
    name = "gitea"
    token_variables = ("GITEA_TOKEN", "FORGEJO_TOKEN")

    def __init__(self, base: Address, head: Address, merge_method: str | None) -> None:
        api = Api(base.server.host, GiteaHttp(head, self.token_variables), {"limit": 50})
        super().__init__(api, base, head, merge_method)

    def jobs(self, pull: PullRequest) -> list[CiJob]:
        # The default order is by the second, so statuses could slip between pages.
        statuses = self._api.each(
            f"{self._repo}/commits/{pull.head}/statuses", {"sort": "highestindex"}
        )
        jobs = {
            data["context"]: _job(data) for data in sorted(statuses, key=lambda data: data["id"])
        }
        branch = self._branch(pull.base)
        if branch and branch["enable_status_check"]:
            for pattern in branch["status_check_contexts"] or ["*"]:
                if not any(name == pattern or _matches(name, pattern) for name in jobs):
                    jobs[pattern] = CiJob(pattern, "pending")
        return [jobs[name] for name in sorted(jobs)]

    def _pulls(self, branch: str) -> list[Json]:
        def ours(data: Json) -> bool:
            # `ref` changes when the branch is deleted; `label` stays.
            return self._is_ours(data) and data["head"]["label"].rpartition(":")[2] == branch

        # The list has no filter for the head branch.
        path = f"{self._repo}/pulls"
        opened = self._api.each(path, {"state": "open"})
        closed = self._api.each(path, {"state": "closed", "sort": "recentupdate"})
        return [*filter(ours, opened)] or [*filter(ours, islice(closed, CLOSED_PULLS_SEARCHED))]

    def _head_commit(self, pull: Json) -> str:
        if not pull["merged_at"]:
            return super()._head_commit(pull)
        # `head.sha` goes on following the branch, so work pushed later would seem to be merged.
        [ref] = self._api.get(f"{self._repo}/git/refs/pull/{pull['number']}/head")
        return str(ref["object"]["sha"])

    def _line_remarks(self, pull: PullRequest, reviews: list[Json]) -> Iterator[Remark]:
        for review in reviews:
            if review["comments_count"]:
                for data in self._api.get(f"{self._path(pull)}/reviews/{review['id']}/comments"):
                    line = data["position"] or data["original_position"] or None
                    yield Remark("line", data, data["created_at"], line)

    def _can_write(self, login: str) -> bool:
        path = f"{self._repo}/collaborators/{segment(login)}/permission"
        reply = self._api.send("GET", path, allow=(403, 404))
        if reply.status == 403:
            return self._is_evidently_a_writer(login)
        return reply.ok and self._api.decode(reply)["permission"] in _WRITE

    def _is_evidently_a_writer(self, login: str) -> bool:
        """For an account that does not administer the repository, and so may not ask about others.

        Those who can be assigned are the writers, and the members of teams that only read.
        """
        assignees = self._api.get(f"{self._repo}/assignees", absent=(403, 404)) or []
        if login not in (user["login"] for user in assignees):
            return False
        reply = self._api.send("GET", f"{self._repo}/teams", allow=(403, 404, 405))
        if not reply.ok:
            return reply.status == 405  # A person's repository has no teams.
        teams = self._api.decode(reply)
        writing = [team for team in teams if _team_writes(team)]
        return writing == teams or any(
            self._api.get(f"teams/{team['id']}/members/{segment(login)}", absent=(403, 404))
            for team in writing
        )

    def _merge(self, pull: PullRequest, data: Json) -> str | None:
        # One flag stands for both a conflict and a check that is under way.
        unready = f"it conflicts with {pull.base}, or the server is still checking it"
        if not data["mergeable"]:
            return unready
        settings = self._api.get(self._repo)
        method = self._methods(
            pull, [method for method, key in _METHODS.items() if settings.get(key)]
        )[0]
        request = {"Do": method, "head_commit_id": pull.head}
        reply = self._api.send("POST", f"{self._path(pull)}/merge", request, allow=(405, 409))
        if reply.ok:
            return None
        if "try again later" in reply.message:
            return unready
        if "out of date" in reply.message:
            return reply.message
        raise self._refusal(pull, reply.message or f"{method} is refused", f"See {pull.url}.")


class Forgejo(Gitea):
    name = "forgejo"
    token_variables = ("FORGEJO_TOKEN", "GITEA_TOKEN")


def _job(status: Json) -> CiJob:
    name, url = status["context"], status["target_url"] or ""
    if status["status"] == "pending":
        return CiJob(name, "pending", url=url)
    if status["status"] in ("success", "skipped", "warning"):
        return CiJob(name, "passed", url=url)
    cancelled = re.match(r"(?i)(has been )?cancell?ed", status["description"])
    return CiJob(name, "failed", status["description"], url, bool(cancelled))


def _matches(name: str, pattern: str) -> bool:
    """Required checks are globs, which may hold {alternatives}."""
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return any(_matches(name, before + option + after) for option in choice[1].split(","))
    return fnmatchcase(name, pattern)


def _team_writes(team: Json) -> bool:
    return (
        team["permission"] in ("admin", "owner")
        or (team["units_map"] or {}).get("repo.code") in _WRITE
    )
