"""What a night has come to: what needs a person, what has landed, what waits, and the cost."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from porch.errors import PorchError
from porch.project import archived
from porch.project.project import Project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.status.model import Status
from porch.status.names import PROJECTS
from porch.status.times import parse_time, timestamp
from porch.status.usage import Usage
from porch.views import needs, projects, service
from porch.views.needs import Need
from porch.views.service import ServiceState
from porch.views.status_json import usage_json
from porch.views.wording import title

USUAL_PERIOD = timedelta(hours=24)
_RISKS = ("high", "medium", "low", None)


class Landed(NamedTuple):
    id: str
    title: str
    approved_by: str | None
    """A person, or `policy NAME`. None if it was merged with its last gate still waiting."""
    approvals: dict[str, str | None]
    """The same for each of its gates."""


class Waiting(NamedTuple):
    id: str
    title: str
    reason: str | None
    behind: list[str]


class Report(NamedTuple):
    since: str
    service: ServiceState
    needs: list[Need]
    landed: list[Landed]
    under_way: list[Waiting]
    queued: list[Waiting]
    usage: dict[str, Usage]
    """By harness."""

    def as_json(self) -> dict[str, Any]:
        return {
            "since": self.since,
            "service": self.service._asdict(),
            "needs_you": [need._asdict() for need in self.needs],
            "landed": [landed._asdict() for landed in self.landed],
            "under_way": [waiting._asdict() for waiting in self.under_way],
            "queued": [waiting._asdict() for waiting in self.queued],
            "usage": {harness: usage_json(usage) for harness, usage in self.usage.items()},
        }


def report(workspace: Workspace, since: str | None = None, *, ask_remote: bool = True) -> Report:
    """`since` limits what has landed and the cost. All that is open is listed, whatever its age."""
    since = since or timestamp(parse_time(None) - USUAL_PERIOD)
    listing = projects.listing(workspace, ask_remote)
    copies = sorted(listing.copies, key=lambda copy: copy.status.started_at or "")
    statuses = [copy.status for copy in copies]
    found = Report(since, service.state(workspace), [], [], [], [], _usage(statuses, since))
    found.needs.extend(needs.of_broken_record(error) for error in listing.errors)
    arrived = _records_that_arrived(workspace, statuses, since)
    for copy in copies:
        is_recent = copy.directory in arrived or (copy.status.updated_at or "") >= since
        if copy.status.abandoned or (copy.status.finished and not copy.owned and not is_recent):
            continue
        try:
            project = Project(workspace, copy)
            _sort(project, Standing(project, listed=not is_recent, others=copies), found, is_recent)
        except PorchError as error:
            found.needs.append(needs.of_broken_record(error, copy.status))
    found.needs.sort(key=lambda need: _RISKS.index(need.risk))
    return found


def _sort(project: Project, standing: Standing, found: Report, is_recent: bool) -> None:
    status = standing.status
    if is_recent and standing.has_landed:
        found.landed.append(_landed(standing))
    need = needs.need_of(project, standing, found.service)
    if need:
        found.needs.append(need)
    elif standing.state == "queued":
        behind = standing.hold.waits_for if standing.hold else []
        found.queued.append(Waiting(status.id, title(status), standing.reason, behind))
    elif standing.next_command == "merge":
        found.under_way.append(Waiting(status.id, title(status), "about to land", []))
    elif standing.state != "finished":
        reason = standing.reason or f"in its {status.step_name} phase"
        found.under_way.append(Waiting(status.id, title(status), reason, []))


def _landed(standing: Standing) -> Landed:
    status = standing.status
    approvals = {}
    for name, gate in status.gates.items():
        if gate.approved:
            approvals[name] = gate.approved_by or gate.channel
    protocol = standing.position.protocol
    delivering = [phase.gate for phase in protocol.phases if protocol.delivers(phase)]
    approver = next((approvals[name] for name in delivering if name in approvals), None)
    return Landed(status.id, title(status), approver, approvals)


def _records_that_arrived(workspace: Workspace, statuses: list[Status], since: str) -> set[str]:
    """Return the folders of the records that came to a base, or to `porch/records`, since."""
    repo = workspace.repo
    refs = archived.refs(repo)
    for base in {status.base for status in statuses if status.base}:
        refs += repo.base_refs(base)
    if not refs:
        return set()
    only_names = ("--format=", "-z", "--name-only", "--no-renames", "--no-show-signature")
    seconds = max(0, int(parse_time(since).timestamp()))
    recent = ("--first-parent", "--diff-merges=first-parent", f"--max-age={seconds}")
    paths = repo.git.fields("log", *only_names, *recent, *refs, "--", f"{PROJECTS}/")
    return {path.rpartition("/")[0] for path in paths}


def _usage(statuses: Iterable[Status], since: str) -> dict[str, Usage]:
    by_harness: dict[str, Usage] = {}
    for status in statuses:
        for spend in status.spending:
            if spend.at >= since:
                by_harness[spend.by] = by_harness.get(spend.by, Usage()) + spend.usage
    return dict(sorted(by_harness.items()))
