"""Whether a project needs a person, why, and what they should type."""

from typing import Literal, NamedTuple

from porch import process
from porch.delivery.issue_notes import closed_reason
from porch.errors import PorchError
from porch.project import halts
from porch.project.project import Project
from porch.project.standing import Standing
from porch.repo.settings import read_if_any
from porch.status.log import LogEvent
from porch.status.model import Level, Status
from porch.views import policy
from porch.views.service import ServiceState
from porch.views.wording import title

Kind = Literal["gate", "blocked", "merge", "stopped", "dead", "stuck", "failed", "unreadable"]

_TOPICS = {
    "ci": "red CI",
    "comment": "a comment",
    "conflict": "a conflict with its base",
    "clash": "failing together with other work",
}


class Need(NamedTuple):
    id: str | None
    """None if the record does not open at all."""
    title: str
    kind: Kind
    risk: Level | None
    reason: str
    command: str | None


def need_of(
    project: Project, standing: Standing, service: ServiceState, *, asks_policy: bool = True
) -> Need | None:
    """With `asks_policy`, a gate that a rule names is graded afresh, which reads its content."""
    status = standing.status
    id = standing.id

    def need(kind: Kind, reason: str, command: str | None, risk: Level | None = None) -> Need:
        return Need(id, title(status), kind, risk, " ".join(reason.split()), command)

    if status.abandoned or _is_a_colleagues(project, standing):
        return None
    if standing.state == "waiting":
        risk, reason = _why_it_waits(project, status, asks_policy)
        return need("gate", reason, f"porch show {id}", risk)
    if standing.shortfall and standing.next_command != "merge":
        return need("stuck", f"{standing.shortfall.reason}. {standing.shortfall.hint}", None)
    if standing.hold and standing.hold.needs_person:
        return need("stuck", f"queued {standing.hold.reason}", f"porch add {id} --no-after")
    if standing.is_running or (standing.state == "finished" and standing.next_command != "merge"):
        return None

    is_looked_after = standing.on_workers or (service.is_up and halts.is_for_the_service(project))
    if standing.state == "blocked":
        if status.parked_until and is_looked_after:
            return None
        return need("blocked", str(standing.reason), _how_to_unblock(status))
    command = f"porch {standing.next_command or 'status'} {id}"
    if standing.next_command == "next":
        return None  # It is in a person's own hands.
    if halts.is_halted(project):
        return need("stopped", "a person has stopped it, or has taken it over", command)
    trouble = read_if_any(project.private.trouble)
    if trouble:
        return need("failed", trouble.decode(errors="replace"), command)
    if standing.next_command == "merge" and not standing.service_goes_on:
        return need("merge", "approved, and not merged", command)
    if standing.next_command == "merge":
        return None
    if standing.state == "queued" or is_looked_after:
        return None
    orphans = process.orphans_at_work(project.private.processes)
    if any(orphans):
        return need("dead", "its run was killed, and its agent or check is still at work", command)
    if orphans:
        return need("dead", f"its run was killed in the {status.step_name} phase", command)
    return need("stopped", f"nothing runs it; {_where_it_stopped(status)}", command)


def _where_it_stopped(status: Status) -> str:
    approval = status.latest(LogEvent.APPROVED)
    if status.step == "approved" and approval:
        return f"{approval.gate} is approved"
    for item in status.feedback:
        if item.topic:
            return f"it was sent back for {_TOPICS[item.topic]}"
        if item.kind == "rejection":
            return "changes were requested"
    return f"it is in its {status.step_name} phase"


def of_broken_record(error: PorchError, status: Status | None = None) -> Need:
    reason = " ".join(str(error).split())
    if status is None:
        return Need(None, "A record that cannot be read", "unreadable", None, reason, "porch list")
    return Need(status.id, title(status), "unreadable", None, reason, f"porch status {status.id}")


def _is_a_colleagues(project: Project, standing: Standing) -> bool:
    """Their branch is fetched, and shows the project only as it was at its last stop."""
    is_only_on_remote = str(project.location.ref).startswith("refs/remotes/")
    return is_only_on_remote and standing.state == "ready" and not standing.on_workers


def _why_it_waits(project: Project, status: Status, asks_policy: bool) -> tuple[Level | None, str]:
    name = str(status.waiting_gate())
    gate = status.gate(name)
    objection = policy.why_not(project) if asks_policy else None
    if objection:
        return objection.risk, f"{name}: {objection.text}"
    if gate.concern:
        return gate.risk, f"{name}: {gate.concern}"
    return gate.risk, f"{name} waits for a person"


def _how_to_unblock(status: Status) -> str:
    if status.offer:
        return f"porch run {status.id} --protocol {status.offer}"
    if status.blocked == closed_reason(status):
        return f"porch cleanup {status.id} --abandon"
    if status.fault or status.parked_until:
        return f"porch run {status.id}"
    return f'porch send {status.id} "..."'
