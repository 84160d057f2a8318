"""Every project, in the order in which they need a person."""

from typing import NamedTuple

from porch.errors import PorchError
from porch.project.standing import Standing, State
from porch.project.workspace import Workspace
from porch.status.model import LogEvent
from porch.views import projects


class Inbox(NamedTuple):
    needing: list[Standing]
    """Waiting gates and blocked agents, oldest first. The other lists are newest first."""
    running: list[Standing]
    ready: list[Standing]
    queued: list[Standing]
    """In the order in which they start."""
    over: list[Standing]
    errors: list[PorchError]


def inbox(workspace: Workspace) -> Inbox:
    overview = projects.overview(workspace, ask_remote=False)
    oldest_first = sorted(overview.standings, key=since)
    newest_first = oldest_first[::-1]
    return Inbox(
        needing=_in_states(oldest_first, "waiting", "blocked"),
        running=_in_states(newest_first, "running"),
        ready=_in_states(newest_first, "ready"),
        queued=sorted(_in_states(oldest_first, "queued"), key=_started_at),
        over=_in_states(newest_first, "finished", "abandoned"),
        errors=overview.errors,
    )


def since(standing: Standing) -> str:
    """Return when the project began to need a person; otherwise, when it last moved."""
    status = standing.status
    gate = status.waiting_gate()
    if standing.state == "waiting" and gate:
        return status.gates[gate].requested_at or ""
    blocked = status.latest(LogEvent.BLOCKED)
    if standing.state == "blocked" and blocked:
        return blocked.at
    return status.updated_at or ""


def _started_at(standing: Standing) -> str:
    return standing.status.started_at or ""


def _in_states(standings: list[Standing], *states: State) -> list[Standing]:
    return [standing for standing in standings if standing.state in states]
