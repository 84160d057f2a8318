"""What only GitHub's GraphQL API says: which threads are resolved, and who is in a merge queue."""

from typing import NamedTuple

from porch.errors import PorchError
from porch.forge.base import PullRequest
from porch.forge.rest import Api, Json, Reply
from porch.repo.address import Address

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


class Answer(NamedTuple):
    repository: Json
    reply: Reply


class GraphQl:
    def __init__(self, api: Api, address: Address) -> None:
        self._api = api
        # GraphQL finds a repository by a former name too, which spares looking up the present one.
        self._address = address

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
        answer = self.about_repository(query, {"number": pull.number, **variables})
        if answer is None:
            return None
        data: Json | None = answer.repository["pullRequest"]
        if data is None:
            raise PorchError(f"{self._address.slug} has no pull request #{pull.number}.")
        return data

    def about_repository(
        self, query: str, variables: Json, *, may_be_forbidden: bool = False
    ) -> Answer | None:
        """Return the answer, or None if the server is too old for the query.

        With `may_be_forbidden`, it is also None if the token may not read all of it.
        """
        variables = {"owner": self._address.owner, "name": self._address.name, **variables}
        reply = self._api.send("POST", "graphql", {"query": query, "variables": variables})
        body = self._api.decode(reply)
        for error in body.get("errors") or []:
            if error.get("extensions", {}).get("code") == "undefinedField":
                return None
            if error.get("type") == "FORBIDDEN" and may_be_forbidden:
                return None
            # A pull request that is gone is null in the answer, and the rest of that holds.
            if error.get("type") == "NOT_FOUND" and len(error.get("path", [])) == 2:
                continue
            message = f"{self._api.host} refused a query: {error['message']}"
            raise PorchError(message, "Try again later.")
        return Answer(body["data"]["repository"], reply)
