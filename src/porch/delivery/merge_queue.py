"""Waits for a pull request that is in the forge's merge queue. To be there is not to be merged."""

from porch import process
from porch.delivery import ci
from porch.errors import Busy, Refused
from porch.forge.base import PullRequest
from porch.project.project import Project
from porch.project.pulls import open_pull


class DroppedFromQueue(Refused):
    """The forge has taken the pull request out of its queue, and has not merged it."""


def wait_until_merged(project: Project, pull: PullRequest, seconds: float) -> None:
    forge = project.workspace.forge
    not_merged = f"Project {project.id} is not merged"
    project.say("step", f"#{pull.number} is in the merge queue of {pull.base}.")
    has_time = process.countdown(seconds)
    pauses = process.backoff(ci.POLL_SECONDS)
    while forge.is_queued(pull):
        if not has_time():
            hint = f"It stays there. `porch merge {project.id}` goes on waiting."
            raise Busy(f"{not_merged} yet: #{pull.number} is in the merge queue.", hint)
        project.raise_if_stopped()
        process.pause(min(next(pauses), seconds))
    after = forge.find(pull.branch)
    if after is None or after.state != "merged":
        message = f"{not_merged}: the merge queue has dropped #{pull.number}."
        raise DroppedFromQueue(message, f"See why at {pull.url}.")


def wait_if_queued(project: Project, seconds: float) -> None:
    """Go on with an earlier wait. Testing with the base again would push, and lose the place."""
    pull = queued_pull(project)
    if pull:
        wait_until_merged(project, pull, seconds)


def queued_pull(project: Project) -> PullRequest | None:
    """Return the project's pull request, if it waits in a merge queue."""
    if not project.record.status.pr_history or not project.workspace.has_hosted_forge:
        return None
    pull = open_pull(project)
    if pull and project.workspace.forge.is_queued(pull):
        return pull
    return None
