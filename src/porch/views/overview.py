"""How projects stand, from their records alone. Nothing here computes a digest or waits for a lock."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from porch.errors import PorchError
from porch.project import catalog
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.status.model import Status, Usage

State = Literal["ready", "running", "waiting", "blocked", "finished", "abandoned"]
STALLED_MILLISECONDS = 600_000


@dataclass(frozen=True)
class Standing:
    project: Project
    state: State
    reason: str | None = None

    @property
    def status(self) -> Status:
        return self.project.found.status


def standing(project: Project) -> Standing:
    status = project.found.status
    if status.abandoned:
        return Standing(project, "abandoned")
    if status.finished:
        unmerged = project.has_worktree and status.has_full_log and not project.is_merged(status)
        return Standing(project, "finished", "not merged yet" if unmerged else None)
    gate = status.waiting_gate()
    if gate and status.has_full_log and project.merged_for_good(project.position(status)):
        return Standing(project, "finished", f"merged without porch; {gate} was never approved")
    if status.blocked:
        until = f"; parked until {status.parked_until}" if status.parked_until else ""
        return Standing(project, "blocked", status.blocked + until)
    running = project.running
    if gate and not (running and project.store.guard):
        return Standing(project, "waiting", f"{gate} waits for a person")
    return Standing(
        project,
        "running" if running else "ready",
        "handed to Temporal" if status.temporal else None,
    )


def standings(
    workspace: Workspace, *, only_asking: bool = False, fetch: bool = False
) -> tuple[list[Standing], list[PorchError]]:
    """With `fetch`, the remote is asked first where projects run on Temporal."""
    found, errors = catalog.everything(workspace)
    if fetch and any(it.status.temporal for it in found):
        from porch.project import remote_sync as shared

        shared.fetch_all(workspace, found)
        found, errors = catalog.everything(workspace)
    listed = []
    for it in found:
        if only_asking and not it.status.waiting_gate():
            continue
        try:
            listed.append(standing(Project(workspace, it)))
        except PorchError as error:
            errors.append(error)
    return listed, errors


def pending(listed: list[Standing]) -> list[dict[str, Any]]:
    """Oldest first."""
    gates = [
        {
            "id": it.status.id,
            "title": it.status.title,
            "gate": name,
            "requested_at": gate.requested_at,
        }
        for it in listed
        if it.state == "waiting"
        for name, gate in it.status.gates.items()
        if gate.waiting
    ]
    return sorted(gates, key=lambda gate: _moment(gate["requested_at"]))


def as_json(it: Standing) -> dict[str, Any]:
    """Codev's keys in Codev's order, then ours."""
    status, project = it.status, it.project
    name = gate = None
    if not status.finished:
        position = project.position(status)
        name = position.gate_name if position.step in ("gate", "approved") else position.phase.gate
        gate = status.gates.get(name or "")
    open_refreshes = [
        {"boundary": r.boundary, "at": r.at}
        for r in status.context_refreshes
        if not r.acknowledged_at
    ]
    aged = [refresh | {"ageMs": milliseconds_since(refresh["at"])} for refresh in open_refreshes]
    return {
        "id": status.id,
        "title": status.title,
        "protocol": status.protocol,
        "phase": status.phase,
        "iteration": status.iteration,
        "build_complete": status.build_complete,
        "gate": name,
        "gate_status": gate and gate.status,
        "gate_requested_at": gate and gate.requested_at,
        "gate_approved_at": gate and gate.approved_at,
        "context_refreshes": [
            refresh.model_dump(exclude_none=True) for refresh in status.context_refreshes
        ],
        "unacknowledged_refreshes": open_refreshes,
        "stalled_refreshes": [
            refresh for refresh in aged if int(refresh["ageMs"]) >= STALLED_MILLISECONDS
        ],
        "state": it.state,
        "reason": it.reason,
        "branch": project.branch,
        "worktree": str(project.root) if project.has_worktree else None,
        "usage": _usage(status.total_usage)
        | {"phases": {id: _usage(usage) for id, usage in status.usage.items()}},
    }


def milliseconds_since(stamp: str | None, until: str | None = None) -> int:
    return round((_moment(until) - _moment(stamp)).total_seconds() * 1000)


def _moment(stamp: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(stamp or "")
    except ValueError:
        return datetime.now(UTC)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _usage(usage: Usage) -> dict[str, Any]:
    """A figure that no turn reported is null."""
    return usage.model_dump() | {
        "tokens": usage.tokens if usage.turns > usage.turns_without_tokens else None,
        "usd": usage.usd if usage.turns > usage.turns_without_cost else None,
    }
