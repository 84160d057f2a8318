"""What `porch status --json` prints: Codev's keys in Codev's order, then porch's own."""

from typing import Any

from porch.project.standing import Standing
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.status.times import milliseconds_since
from porch.status.usage import Usage

STALLED_MILLISECONDS = 600_000


def status_json(standing: Standing) -> dict[str, Any]:
    status = standing.status
    worktree = standing.worktree
    phases = {id: usage_json(usage) for id, usage in status.usage.items()}
    return {
        "id": status.id,
        "title": status.title,
        "protocol": status.protocol,
        "phase": status.phase,
        "iteration": status.iteration,
        "build_complete": status.build_complete,
        **_gate(standing),
        **_refreshes(status),
        "state": standing.state,
        "reason": standing.reason,
        "branch": standing.branch,
        "worktree": str(worktree) if worktree else None,
        "architect": status.architect,
        "pull_branch": standing.pull_branch,
        "failed_pushes": standing.failed_pushes,
        "usage": {**usage_json(status.total_usage), "phases": phases},
        "last_turn": _last_turn(status),
        "fallback": _fallback(status),
        "behind": standing.hold.waits_for if standing.hold else [],
    }


def changes_with_clock(standing: Standing) -> bool:
    """Whether the answer holds an age, so that it can differ with no file having changed."""
    return any(not refresh.acknowledged_at for refresh in standing.status.context_refreshes)


def _gate(standing: Standing) -> dict[str, str | None]:
    name = _gate_name(standing)
    gate = standing.status.gates.get(name or "")
    if gate is None:
        return {
            "gate": name,
            "gate_status": None,
            "gate_requested_at": None,
            "gate_approved_at": None,
        }
    return {
        "gate": name,
        "gate_status": gate.status,
        "gate_requested_at": gate.requested_at,
        "gate_approved_at": gate.approved_at,
    }


def _gate_name(standing: Standing) -> str | None:
    if standing.status.finished:
        return None
    position = standing.position
    if position.step in ("gate", "approved"):
        return position.gate_name
    return position.phase.gate


def _refreshes(status: Status) -> dict[str, list[dict[str, Any]]]:
    every = []
    unacknowledged = []
    stalled = []
    for refresh in status.context_refreshes:
        every.append(refresh.model_dump(exclude_none=True))
        if refresh.acknowledged_at:
            continue
        entry = {"boundary": refresh.boundary, "at": refresh.at}
        unacknowledged.append(entry)
        age = milliseconds_since(refresh.at)
        if age >= STALLED_MILLISECONDS:
            stalled.append({**entry, "ageMs": age})
    return {
        "context_refreshes": every,
        "unacknowledged_refreshes": unacknowledged,
        "stalled_refreshes": stalled,
    }


def _last_turn(status: Status) -> dict[str, str | None] | None:
    turn = status.latest(LogEvent.TURN)
    if turn is None:
        return None
    return {"harness": turn.by, "model": turn.model}


def _fallback(status: Status) -> dict[str, str | None] | None:
    moment = status.fallback
    if moment is None:
        return None
    return {"harness": moment.by, "since": moment.at, "reason": moment.text}


def usage_json(usage: Usage) -> dict[str, Any]:
    """A figure that no turn has reported is null, and never 0."""
    figures = usage.model_dump()
    if usage.turns <= usage.turns_without_tokens:
        figures["tokens"] = None
    if usage.turns <= usage.turns_without_cost:
        figures["usd"] = None
        figures["estimated_usd"] = None
    return figures
