"""Pull requests in outline, from GitHub's GraphQL API: a hundred of them in one request."""

from typing import NamedTuple

from porch.forge.base import RECENT_COMMITS, PullRequest
from porch.forge.fingerprint import fingerprint, wait_out_second
from porch.forge.github_graphql import GraphQl
from porch.forge.rest import Json

PULLS_IN_A_QUERY = 100

# Jobs are counted and not listed, which keeps the answer small. A workflow that is invalid, or
# waits to be allowed, has a check suite and no job.
_FRAGMENTS = """
fragment Results on Commit {
  oid
  status { contexts { context state createdAt } }
  statusCheckRollup { state contexts { checkRunCountsByState { state count } } }
  checkSuites(last: 50) { totalCount nodes { id status conclusion updatedAt } }
}
fragment Outline on PullRequest {
  number state updatedAt headRefOid baseRefName
  comments { totalCount }
  reviews(states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount }
  reviewThreads { totalCount }
  commits(last: RECENT) { nodes { commit { ...Results } } }
}
""".replace("RECENT", str(RECENT_COMMITS))
_FROM_BRANCH = """
query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, states: [OPEN], last: 10) {
      totalCount
      nodes {
        ...Outline
        url title body
        author { __typename login }
        headRepository { nameWithOwner }
        commits(last: RECENT) { nodes { commit { statusCheckRollup {
          jobs: contexts(first: 100) {
            totalCount
            nodes { ... on CheckRun { name status conclusion checkSuite { id } } }
          }
        } } } }
        timelineItems(itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT], last: 1) { nodes { __typename } }
      }
    }
  }
}
""".replace("RECENT", str(RECENT_COMMITS))
_BY_NUMBER = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { PULLS }
}
"""
# The states and conclusions that give neither the builder nor a person anything to do.
_CALM = (
    *(None, "EXPECTED", "REQUESTED", "QUEUED", "PENDING", "IN_PROGRESS"),
    *("COMPLETED", "SUCCESS", "NEUTRAL", "SKIPPED", "CANCELLED"),
)


class Outline(NamedTuple):
    """An open pull request, and which of its lists are worth a request."""

    pull: PullRequest
    fingerprint: str
    has_conversation: bool
    has_reviews: bool
    has_threads: bool
    failed_jobs: dict[str, list[str]]
    was_forced: bool


def fingerprints(graphql: GraphQl, numbers: list[int]) -> dict[int, str] | None:
    """Return those of the pull requests that are open, or None if the server will not say."""
    found = {}
    for start in range(0, len(numbers), PULLS_IN_A_QUERY):
        fields = [
            f"pull{number}: pullRequest(number: {number}) {{ ...Outline }}"
            for number in numbers[start : start + PULLS_IN_A_QUERY]
        ]
        query = _BY_NUMBER.replace("PULLS", " ".join(fields)) + _FRAGMENTS
        answer = graphql.about_repository(query, {}, may_be_forbidden=True)
        if answer is None:
            return None
        for data in answer.repository.values():
            if data and data["state"] == "OPEN":
                found[data["number"]] = _fingerprint(data)
    return found


def outlines(graphql: GraphQl, source: str, branch: str) -> list[Outline] | None:
    """Return the open pull requests from a branch of `source`. None if the server will not say."""
    query = _FROM_BRANCH + _FRAGMENTS
    answer = graphql.about_repository(query, {"branch": branch}, may_be_forbidden=True)
    if answer is None:
        return None
    pulls = answer.repository["pullRequests"]
    found = []
    for data in pulls["nodes"]:
        # Other forks can have a branch of the same name.
        if data["headRepository"] and data["headRepository"]["nameWithOwner"] == source:
            wait_out_second(data["updatedAt"], answer.reply)
            found.append(_to_outline(data, branch))
    if not found and pulls["totalCount"] > len(pulls["nodes"]):
        return None
    return found


def _to_outline(data: Json, branch: str) -> Outline:
    pull = PullRequest(
        number=data["number"],
        url=data["url"],
        title=data["title"],
        body=data["body"],
        branch=branch,
        base=data["baseRefName"],
        head=data["headRefOid"],
        state="open",
        author=_login(data["author"]),
    )
    failed_jobs = {}
    for commit in _commits(data):
        names = _failed_jobs(commit)
        if names is not None:
            failed_jobs[commit["oid"]] = names
    return Outline(
        pull,
        _fingerprint(data),
        has_conversation=data["comments"]["totalCount"] > 0,
        has_reviews=data["reviews"]["totalCount"] > 0,
        has_threads=data["reviewThreads"]["totalCount"] > 0,
        failed_jobs=failed_jobs,
        was_forced=bool(data["timelineItems"]["nodes"]),
    )


def _login(author: Json | None) -> str:
    """Return a login as the REST API spells it."""
    if author is None:
        return ""
    if author["__typename"] == "Bot":
        return f"{author['login']}[bot]"
    return str(author["login"])


def _fingerprint(data: Json) -> str:
    keys = ("updatedAt", "headRefOid", "baseRefName", "comments", "reviews", "reviewThreads")
    results = [_results(commit) for commit in _commits(data)]
    return fingerprint([data[key] for key in keys], results)


def _commits(data: Json) -> list[Json]:
    return [node["commit"] for node in data["commits"]["nodes"]]


def _results(commit: Json) -> object:
    """Return JSON that changes when a commit's CI starts, ends, fails or waits for a person."""
    rollup = commit["statusCheckRollup"] or {}
    counts = rollup.get("contexts", {}).get("checkRunCountsByState") or []
    states = [count["state"] for count in counts if count["count"]]
    states += [status["state"] for status in _statuses(commit)]
    for suite in _suites(commit):
        states += [suite["status"], suite["conclusion"]]
    if all(state in _CALM for state in states):
        return rollup.get("state")
    # With something wrong already, any change may be another failure.
    return counts, _statuses(commit), _suites(commit)


def _failed_jobs(commit: Json) -> list[str] | None:
    """Return the names of a commit's failed jobs, or None if something else may be wrong too."""
    lists = [commit["checkSuites"]]
    jobs = []
    if commit["statusCheckRollup"]:
        lists.append(commit["statusCheckRollup"]["jobs"])
        jobs = commit["statusCheckRollup"]["jobs"]["nodes"]
    if any(listed and listed["totalCount"] > len(listed["nodes"]) for listed in lists):
        return None

    names = [status["context"] for status in _statuses(commit) if status["state"] not in _CALM]
    explained_suites = set()
    for job in filter(None, jobs):  # A status is empty in this list.
        if job["conclusion"] == "FAILURE":
            names.append(job["name"])
            explained_suites.add(job["checkSuite"]["id"])
        elif not _is_calm(job):
            return None
    for suite in _suites(commit):
        is_explained = suite["conclusion"] == "FAILURE" and suite["id"] in explained_suites
        if not is_explained and not _is_calm(suite):
            return None
    return names


def _is_calm(job_or_suite: Json) -> bool:
    return job_or_suite["status"] in _CALM and job_or_suite["conclusion"] in _CALM


def _statuses(commit: Json) -> list[Json]:
    if not commit["status"]:
        return []
    return list(commit["status"]["contexts"])


def _suites(commit: Json) -> list[Json]:
    if not commit["checkSuites"]:
        return []
    return list(commit["checkSuites"]["nodes"])
