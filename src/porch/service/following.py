"""Follows projects that the workers have, until each is finished or stuck."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from porch import process
from porch.errors import PorchError
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.views import projects

_LOOK_SECONDS = 5

Progress = Literal["under way", "done", "stuck", "workflow ended"]


class Look(NamedTuple):
    standing: Standing
    progress: Progress


def follow(workspace: Workspace, ids: list[str], address: str | None) -> Iterator[Look]:
    """Look at each project every few seconds, for as long as it is under way."""
    under_way = list(ids)
    while under_way:
        process.pause(min(_LOOK_SECONDS, workspace.config.porch.temporal.poll))
        for id in list(under_way):
            standing = projects.standing(workspace, id)
            progress = _progress(workspace, standing, address)
            if progress != "under way":
                under_way.remove(id)
            yield Look(standing, progress)


def _progress(workspace: Workspace, standing: Standing, address: str | None) -> Progress:
    if standing.state == "abandoned":
        return "stuck"
    if standing.state == "blocked" and not standing.status.parked_until:
        return "stuck"
    if standing.state == "finished" or standing.next_command == "merge":
        return "done"
    if _has_ended_unfinished(workspace, standing.id, address):
        return "workflow ended"
    return "under way"


def _has_ended_unfinished(workspace: Workspace, id: str, address: str | None) -> bool:
    try:
        if projects.has_workflow(workspace, id, address):
            return False
        # It may have finished the project since the last look.
        return not projects.standing(workspace, id).status.finished
    except PorchError:
        return False  # A server that is out of reach may yet come back.
