"""GitHub's merge in the background, the only one that knows merge queues and stacks."""

from porch import process
from porch.forge.base import PullRequest
from porch.forge.hosted import MERGE_WAITS, Outcome, merge_refusal
from porch.forge.rest import Api, Json


def merge_in_background(api: Api, path: str, pull: PullRequest, request: Json) -> Outcome:
    """Ask for the merge, and wait for its result. Unless asked to, it bypasses no rule."""
    # 409 gives the request that is under way already, as after a kill.
    reply = api.send("PUT", path, request, allow=(400, 404, 409))
    if reply.status == 404:
        reason = "its base has a merge queue, which this server or account cannot add to"
        raise merge_refusal(pull, reason, f"Add it to the queue at {pull.url}.")
    result = api.decode(reply)
    for seconds in MERGE_WAITS:
        if result["status"] != "pending":
            break
        if result["details"]["expected_head_sha"] != pull.head:
            raise merge_refusal(pull, "a merge of another commit is under way", f"See {pull.url}.")
        process.pause(seconds)
        result = api.get(f"{path}/{result['details']['uuid']}")

    if result["status"] == "merged":
        return "merged"
    if result["status"] == "enqueued":
        return "queued"
    if result["status"] == "pending":
        raise merge_refusal(pull, "GitHub is still at it", f"See {pull.url}, then try again.")
    raise merge_refusal(pull, result["details"]["message"].rstrip("."), f"See {pull.url}.")
