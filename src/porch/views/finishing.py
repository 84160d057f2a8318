"""The projects that wait to be merged, or to be cleaned up."""

from datetime import datetime

from porch.errors import PorchError
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.status.log import LogEvent
from porch.status.times import parse_time
from porch.views import projects


def ready_to_merge(workspace: Workspace) -> list[str]:
    """Return the ids of the projects that wait only for their merge, in order of approval."""
    ready = [standing for standing in _next_is(workspace, "merge") if not standing.status.blocked]
    return [standing.id for standing in sorted(ready, key=approved_at)]


def ready_to_clean_up(workspace: Workspace) -> list[str]:
    """Return the ids of the projects that have landed, and still have a worktree."""
    return [standing.id for standing in _next_is(workspace, "cleanup")]


def _next_is(workspace: Workspace, command: str) -> list[Standing]:
    """A project that cannot be read is warned of, and left out."""
    standings, errors = projects.overview(workspace)
    found = []
    for standing in standings:
        try:
            if standing.next_command == command:
                found.append(standing)
        except PorchError as error:
            errors.append(error)
    for problem in errors:
        workspace.warn(problem.message)
    return found


def approved_at(standing: Standing) -> datetime:
    approval = standing.status.latest(LogEvent.APPROVED)
    if approval:
        return parse_time(approval.at)
    return parse_time(standing.status.updated_at)
