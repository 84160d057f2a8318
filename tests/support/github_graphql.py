"""The GraphQL endpoint of the fake in `tests.support.github`, run on GitHub's published schema."""

from functools import cache

from tests.support.components import pinned


@cache
def _schema():
    import graphql  # Slow to import, and few tests come here.

    text = pinned("schema.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, assume_valid_sdl=True)


def answer(hub, request, page_size):
    import graphql

    def repository(_, owner, name, **options):
        assert f"{owner}/{name}" == hub.slug
        return {"pullRequest": lambda _, number: _pull(hub, hub.issues[number], page_size)}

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
    def threads(_, first, after=None):
        start = int(after or 0)
        end = start + min(first, page_size)
        nodes = []
        for line in pull["lines"][start:end]:
            comments = {"nodes": [{"fullDatabaseId": str(line["id"])}]}
            nodes.append({"isResolved": line["id"] in pull["resolved"], "comments": comments})
        more = {"hasNextPage": end < len(pull["lines"]), "endCursor": str(end)}
        return {"nodes": nodes, "pageInfo": more}

    return {
        "reviewThreads": threads,
        "isMergeQueueEnabled": hub.has_rule("merge_queue"),
        "isInMergeQueue": pull["number"] in hub.queue,
    }
