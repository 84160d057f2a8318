"""Every project, in the order in which they need a person. It is read from records alone."""

from dataclasses import dataclass, field
from typing import NamedTuple

from porch.errors import PorchError
from porch.project import catalog, halts
from porch.project.location import NoWorktree
from porch.project.project import Project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.status.log import LogEvent
from porch.status.model import Level, Status
from porch.status.reviews import Opinion
from porch.views import finishing, needs, service
from porch.views.needs import Need
from porch.views.service import ServiceState

_RISKS = ("high", "medium", None, "low")
"""A gate that has no grade may be anything, so it comes before those known to be low."""


class Row(NamedTuple):
    project: Project
    standing: Standing
    need: Need | None

    @property
    def id(self) -> str:
        return self.standing.id

    @property
    def status(self) -> Status:
        return self.standing.status

    @property
    def since(self) -> str:
        """When the project began to need a person; otherwise, when it last moved."""
        status = self.status
        gate = status.waiting_gate()
        if self.standing.state == "waiting" and gate:
            return status.gates[gate].requested_at or ""
        blocked = status.latest(LogEvent.BLOCKED)
        if self.standing.state == "blocked" and blocked:
            return blocked.at
        return status.updated_at or ""

    @property
    def risk(self) -> Level | None:
        """That of the gate which waits, or of the one which let the work through to its merge."""
        if self.need and self.need.kind == "gate":
            return self.need.risk
        approval = self.status.latest(LogEvent.APPROVED)
        if approval and self.need and self.need.kind == "merge":
            return self.status.gate(approval.gate or "").risk
        return None

    @property
    def concern(self) -> str | None:
        return self.status.gate(self.status.waiting_gate() or "").concern

    @property
    def checks(self) -> dict[str, list[str]]:
        """The names of the recorded checks, by their latest outcome."""
        latest = {}
        for results in self.status.checks.values():
            for name, result in results.items():
                latest[name] = result.outcome
        by_outcome: dict[str, list[str]] = {}
        for name, outcome in latest.items():
            if outcome != "not applicable":
                by_outcome.setdefault(outcome, []).append(name)
        return by_outcome

    @property
    def opinions(self) -> list[Opinion]:
        reviews = self.status.reviews
        if not reviews or reviews[-1].void:
            return []
        return reviews[-1].opinions


@dataclass
class Inbox:
    service: ServiceState
    gates: list[Row] = field(default_factory=list)
    """The riskiest first, and then the oldest."""
    troubled: list[Row] = field(default_factory=list)
    """Those that are blocked, or whose run has failed or died."""
    unreadable: list[Need] = field(default_factory=list)
    stalled: list[Row] = field(default_factory=list)
    """They could go on, and nothing runs them."""
    unmerged: list[Row] = field(default_factory=list)
    under_way: list[Row] = field(default_factory=list)
    queued: list[Row] = field(default_factory=list)
    """In the order in which they start."""
    over: list[Row] = field(default_factory=list)
    """The newest first."""

    @property
    def count_needing(self) -> int:
        rows = [*self.gates, *self.troubled, *self.stalled, *self.unmerged]
        return len(rows) + len(self.unreadable)

    @property
    def can_start(self) -> list[Row]:
        """This clone's projects that lack only a run, unless the service is up to give them one."""
        if self.service.is_up:
            return []
        found = []
        for row in [*self.troubled, *self.stalled, *self.queued]:
            if can_go_on(row.standing) and halts.is_for_the_service(row.project):
                found.append(row)
        return found

    @property
    def in_order_of_approval(self) -> list[str]:
        """The ids of those that wait for their merge."""
        standings = [row.standing for row in self.unmerged]
        return [standing.id for standing in sorted(standings, key=finishing.approved_at)]

    @property
    def to_clean_up(self) -> list[Row]:
        with_worktree = [row for row in self.over if row.standing.worktree]
        return [row for row in with_worktree if row.standing.next_command == "cleanup"]

    def behind(self, id: str) -> list[str]:
        """Return the ids of the queued projects that wait for this one."""
        held = [(row.id, row.standing.hold) for row in self.queued]
        return [other for other, hold in held if hold and id in hold.waits_for]


def can_go_on(standing: Standing) -> bool:
    """Whether it lacks only a run: no person has stopped it, or has yet to answer it."""
    return standing.next_command == "run" and standing.state != "blocked" and not standing.is_halted


def inbox(workspace: Workspace) -> Inbox:
    copies, errors = catalog.find_all(workspace)
    found = Inbox(service.state(workspace))
    found.unreadable += [needs.of_broken_record(error) for error in errors]
    rows = []
    for copy in copies:
        try:
            project = Project(workspace, copy)
            standing = Standing(project, listed=True, others=copies)
            need = None
            if copy.owned or not copy.status.finished:
                need = needs.need_of(project, standing, found.service, asks_policy=False)
            rows.append(Row(project, standing, need))
        except NoWorktree:
            continue  # A clean-up has removed it since it was listed. The next look finds it.
        except PorchError as error:
            found.unreadable.append(needs.of_broken_record(error, copy.status))
    for row in sorted(rows, key=lambda row: row.since):
        _list_for(row, found).append(row)
    found.gates.sort(key=lambda row: _RISKS.index(row.risk))
    found.queued.sort(key=lambda row: row.status.started_at or "")
    found.over.reverse()
    return found


def _list_for(row: Row, found: Inbox) -> list[Row]:
    standing = row.standing
    if row.need:
        by_kind = {"gate": found.gates, "stopped": found.stalled, "merge": found.unmerged}
        return by_kind.get(row.need.kind, found.troubled)
    if standing.state == "queued":
        return found.queued
    if standing.state in ("finished", "abandoned") and not standing.is_unmerged:
        return found.over
    return found.under_way
