"""What only GitHub's GraphQL API says: which threads are resolved, and who is in a merge queue."""

from typing import NamedTuple

from porch.errors import PorchError
from porch.forge.base import PullRequest
from porch.forge.hosted_repository import HostedRepository
from porch.forge.rest import Api, Json

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}
"""
_QUEUE = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { isMergeQueueEnabled isInMergeQueue }
  }
}
"""


class Queue(NamedTuple):
    exists: bool
    """Whether the pull request's base has one."""
    has_pull: bool


class GraphQl:
    def __init__(self, api: Api, repository: HostedRepository) -> None:
        self._api = api
        self._repository = repository

    def resolved_threads(self, pull: PullRequest) -> set[int]:
        """Return the id of the first comment of each."""
        resolved = set()
        page: Json = {}
        while True:
            answer = self._ask(_THREADS, pull, page)
            if answer is None:
                return set()
            threads = answer["reviewThreads"]
            for thread in threads["nodes"]:
                if thread["isResolved"]:
                    resolved |= {
                        int(node["fullDatabaseId"]) for node in thread["comments"]["nodes"]
                    }
            if not threads["pageInfo"]["hasNextPage"]:
                return resolved
            page = {"after": threads["pageInfo"]["endCursor"]}

    def queue(self, pull: PullRequest) -> Queue:
        answer = self._ask(_QUEUE, pull, {})
        if answer is None:
            return Queue(exists=False, has_pull=False)
        return Queue(answer["isMergeQueueEnabled"], answer["isInMergeQueue"])

    def _ask(self, query: str, pull: PullRequest, variables: Json) -> Json | None:
        """Return what is said of the pull request, or None if the server is too old to know."""
        owner, _, name = self._repository.full_name.partition("/")
        variables = {"owner": owner, "name": name, "number": pull.number, **variables}
        reply = self._api.call("POST", "graphql", {"query": query, "variables": variables})
        errors = reply.get("errors")
        if not errors:
            answer: Json = reply["data"]["repository"]["pullRequest"]
            return answer
        if errors[0].get("extensions", {}).get("code") == "undefinedField":
            return None
        message = f"{self._api.host} refused a query about #{pull.number}: {errors[0]['message']}"
        raise PorchError(message, "Try again later.")
