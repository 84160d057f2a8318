"""The GraphQL endpoint of the fake in `tests.support.github`, run on GitHub's published schema."""

from collections import Counter
from functools import cache

from tests.support.components import pinned


@cache
def _schema():
    import graphql  # Slow to import, and few tests come here.

    text = pinned("schema.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, assume_valid_sdl=True)


def answer(hub, request, page_size):
    import graphql

    if hub.unknown_field and hub.unknown_field in request["query"]:
        message = f"Field '{hub.unknown_field}' doesn't exist"
        return {"errors": [{"message": message, "extensions": {"code": "undefinedField"}}]}

    def from_branch(_, headRefName, states, last, **options):
        pulls = [pull for pull in hub.issues.values() if pull.get("branch") == headRefName]
        nodes = [_pull(hub, pull, page_size) for pull in pulls if _state(pull) in states]
        return _connection(nodes, last)

    def repository(_, owner, name, **options):
        assert hub.repositories[f"{owner}/{name}"] == hub.bare
        return {
            "pullRequest": lambda _, number: _pull(hub, hub.issues[number], page_size),
            "pullRequests": from_branch,
        }

    with hub.lock:
        result = graphql.graphql_sync(
            _schema(),
            request["query"],
            {"repository": repository},
            variable_values=request["variables"],
        )
        hub.faults += [f"GraphQL: {error}" for error in result.errors or []]
    return result.formatted


def _pull(hub, pull, page_size):
    def threads(_, first=0, after=None):
        start = int(after or 0)
        end = start + min(first, page_size)
        nodes = []
        for line in pull["lines"][start:end]:
            comments = {"nodes": [{"fullDatabaseId": str(line["id"])}]}
            nodes.append({"isResolved": line["id"] in pull["resolved"], "comments": comments})
        more = {"hasNextPage": end < len(pull["lines"]), "endCursor": str(end)}
        return {"nodes": nodes, "pageInfo": more, "totalCount": len(pull["lines"])}

    def reviews(_, states):
        return _connection([review for review in pull["reviews"] if review["state"] in states])

    def commits(_, last):
        ids = hub.recent_commits(pull, last)
        return _connection([{"commit": _commit(hub, id)} for id in ids], last)

    def timeline(_, itemTypes, last):
        assert itemTypes == ["HEAD_REF_FORCE_PUSHED_EVENT"]
        pushes = [
            push for push in hub.force_pushes if push["ref"] == f"refs/heads/{pull['branch']}"
        ]
        return _connection([{"__typename": "HeadRefForcePushedEvent"} for _ in pushes], last)

    head = hub.head(pull)  # First, since this is when the fake learns of a push.
    return {
        **{key: pull[key] for key in ("number", "title", "body")},
        "state": _state(pull),
        "url": f"https://{hub.host}/{hub.slug}/pull/{pull['number']}",
        "author": {"__typename": "User", "login": pull["by"]},
        "updatedAt": hub.updated_at(pull),
        "headRefOid": head,
        "headRepository": {"nameWithOwner": pull["source"]},
        "baseRefName": pull["base"],
        "comments": _connection(pull["comments"]),
        "reviews": reviews,
        "commits": commits,
        "timelineItems": timeline,
        "reviewThreads": threads,
        "isMergeQueueEnabled": hub.has_rule("merge_queue"),
        "isInMergeQueue": pull["number"] in hub.queue,
    }


def _connection(nodes, last=None):
    """GitHub lists nodes only if it is told how many. Their count is always to be had."""
    if last is None:
        return {"totalCount": len(nodes)}
    assert 1 <= last <= 100
    return {"totalCount": len(nodes), "nodes": nodes[-last:]}


def _state(pull):
    if pull["merged_at"]:
        return "MERGED"
    return pull["state"].upper()


def _commit(hub, id):
    statuses = [
        {"context": name, "state": status["state"].upper(), "createdAt": status["created_at"]}
        for name, status in hub.statuses.get(id, {}).items()
    ]
    runs = [run for run in hub.check_runs if run["head_sha"] == id]
    # A suite of Actions ends as its workflow does, and any other as its one job.
    ends = {run["check_suite"]["id"]: run for run in runs}
    ends |= {run["check_suite_id"]: run for run in hub.workflow_runs if run["head_sha"] == id}
    suites = [
        {"id": suite, "updatedAt": "2023-11-14T22:13:20Z", **_progress(run)}
        for suite, run in ends.items()
    ]
    return {
        "oid": id,
        "status": {"contexts": statuses} if statuses else None,
        "statusCheckRollup": _rollup(statuses, runs),
        "checkSuites": lambda _, last: _connection(suites, last),
    }


def _progress(run):
    conclusion = run["conclusion"] and run["conclusion"].upper()
    return {"status": run["status"].upper(), "conclusion": conclusion}


def _rollup(statuses, runs):
    if not statuses and not runs:
        return None
    counts = Counter((run["conclusion"] or run["status"]).upper() for run in runs)
    unpassed = {*counts, *(status["state"] for status in statuses)}
    unpassed -= {"SUCCESS", "NEUTRAL", "SKIPPED"}
    state = "SUCCESS"
    if unpassed - {"PENDING", "QUEUED", "IN_PROGRESS", "WAITING"}:
        state = "FAILURE"
    elif unpassed:
        state = "PENDING"
    by_state = [{"state": name, "count": count} for name, count in counts.items()]
    nodes = [{"__typename": "StatusContext", **status} for status in statuses]
    for run in runs:
        job = {"__typename": "CheckRun", "name": run["name"], "checkSuite": run["check_suite"]}
        nodes.append(job | _progress(run))

    def contexts(_, first=0):
        return {"checkRunCountsByState": by_state, "totalCount": len(nodes), "nodes": nodes[:first]}

    return {"state": state, "contexts": contexts}
