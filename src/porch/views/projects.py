"""How projects stand, from their records alone."""

from typing import NamedTuple

from porch.errors import PorchError
from porch.project import catalog, hosts
from porch.project.project import Project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.status.model import Level, Status
from porch.status.names import is_id
from porch.status.times import parse_time


class Overview(NamedTuple):
    standings: list[Standing]
    errors: list[PorchError]
    """What is wrong with the projects that cannot be read."""


class PendingGate(NamedTuple):
    id: str
    title: str
    gate: str
    requested_at: str | None
    risk: Level | None = None
    """None if the gate was asked by an earlier porch, or by Codev."""
    concern: str | None = None


class Pending(NamedTuple):
    gates: list[PendingGate]
    """Oldest first."""
    errors: list[PorchError]
    blocked: list[Standing]


def standing(workspace: Workspace, id: str | None, *, ask_remote: bool = True) -> Standing:
    """The remote is asked only about projects that run on Temporal."""
    if ask_remote:
        return Standing(hosts.read_project(workspace, id))
    return Standing(Project(workspace, catalog.find(workspace, id)))


def overview(workspace: Workspace, *, ask_remote: bool = True) -> Overview:
    return _standings(workspace, listing(workspace, ask_remote))


def pending(workspace: Workspace, *, ask_remote: bool = True) -> Pending:
    copies, errors = listing(workspace, ask_remote)
    asking = [copy for copy in copies if _may_need_a_person(copy.status)]
    found = _standings(workspace, catalog.Listing(asking, errors))
    gates = []
    for project in found.standings:
        if project.state != "waiting":
            continue
        for name, gate in project.status.gates.items():
            if gate.waiting:
                asked = (project.id, project.status.title, name, gate.requested_at)
                gates.append(PendingGate(*asked, gate.risk, gate.concern))
    gates.sort(key=lambda gate: parse_time(gate.requested_at))
    blocked = [project for project in found.standings if project.state == "blocked"]
    return Pending(gates, found.errors, blocked)


def project_ids(workspace: Workspace) -> list[str]:
    return [copy.status.id for copy in catalog.find_all(workspace).copies]


def names_project_or_issue(workspace: Workspace, word: str) -> bool:
    if not is_id(word):
        return False
    try:
        return word.isdigit() or catalog.find_if_any(workspace, word) is not None
    except PorchError:
        return True  # It names a project whose record is damaged.


def labelled_issues(workspace: Workspace, label: str) -> list[str]:
    """Return the ids that the open issues with this label have, or would have, as projects."""
    return [str(number) for number in workspace.forge.issues(label)]


def has_workflow(workspace: Workspace, id: str, address: str | None) -> bool:
    """Whether Temporal is still handing out the project's steps."""
    return hosts.connect(workspace, address).is_running(id)


def _may_need_a_person(status: Status) -> bool:
    return status.waiting_gate() is not None or status.blocked is not None


def listing(workspace: Workspace, ask_remote: bool) -> catalog.Listing:
    if ask_remote:
        return hosts.read_all(workspace)
    return catalog.find_all(workspace)


def _standings(workspace: Workspace, listed: catalog.Listing) -> Overview:
    found = Overview([], listed.errors)
    for copy in listed.copies:
        try:
            project = Project(workspace, copy)
            standing = Standing(project, listed=True, others=listed.copies)
            if standing.state == "ready" and copy.status.has_full_log:
                project.record.position(copy.status)  # Raises if no run could go on from there.
            found.standings.append(standing)
        except PorchError as error:
            found.errors.append(error)
    return found
