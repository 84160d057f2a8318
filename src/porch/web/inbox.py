"""Every project, in the order in which they need a person."""

from dataclasses import dataclass

from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.status.model import LogEvent
from porch.views import overview
from porch.views.overview import Standing


@dataclass(frozen=True)
class Inbox:
    needing: list[Standing]
    """Waiting gates and blocked agents, oldest first. The other lists are newest first."""
    running: list[Standing]
    ready: list[Standing]
    over: list[Standing]
    errors: list[PorchError]


def inbox(workspace: Workspace) -> Inbox:
    listed, errors = overview.standings(workspace)
    listed.sort(key=since)

    def newest(*states: str) -> list[Standing]:
        return [it for it in reversed(listed) if it.state in states]

    needing = [it for it in listed if it.state in ("waiting", "blocked")]
    return Inbox(
        needing, newest("running"), newest("ready"), newest("finished", "abandoned"), errors
    )


def since(it: Standing) -> str:
    """When the project began to need a person; otherwise, when it last moved."""
    status = it.status
    if it.state == "waiting":
        return status.gates[str(status.waiting_gate())].requested_at or ""
    blocked = status.latest(LogEvent.BLOCKED) if it.state == "blocked" else None
    return blocked.at if blocked else status.updated_at or ""
