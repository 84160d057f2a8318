"""Which projects have news on the forge."""

from porch.project import forge_watch
from porch.project.workspace import Workspace
from porch.status.model import Status


def pulls_with_news(
    workspace: Workspace, ids_and_statuses: list[Status], *, fresh: bool = False
) -> list[str]:
    """Return the ids of the projects whose pull request has changed since its last full look.

    The forge is asked once in `poll_seconds` for the whole clone, or at once with `fresh`. If it
    is down, there is a warning and no news. Running a project takes it off the list.
    """
    return forge_watch.with_news(workspace, ids_and_statuses, fresh=fresh)


def poll_seconds() -> float:
    """Return how often the forge is asked. Raise if `PORCH_FORGE_POLL` is not valid."""
    return forge_watch.poll_seconds()
