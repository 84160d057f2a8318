"""What a gate asks a person to judge. The terminal and the page show the same material."""

from collections.abc import Iterator
from typing import NamedTuple

from porch.checks.runner import log_path
from porch.engine import machine
from porch.project import concerns, content, hosts, other_records, unpushed
from porch.project.content import ProjectState
from porch.project.project import Project, find_project
from porch.project.workspace import Workspace
from porch.protocol.model import Phase
from porch.repo import diffs
from porch.repo.history import History
from porch.status.model import LogEvent, Result, Round, Status

MAX_CHECK_OUTPUT = 20_000


class CheckEvidence(NamedTuple):
    name: str
    result: Result | None
    """None if the check has not run on this content."""
    output: str = ""


class Difference(NamedTuple):
    since: str
    """Such as "pr was rejected"."""
    diff: str


class Carried(NamedTuple):
    """Something that the pull request holds beside the project's own change."""

    title: str
    diff: str


class GateSummary(NamedTuple):
    status: Status
    phase: Phase
    base: str | None
    gate: str | None
    """None if no gate is waiting."""
    digest: str
    edited: bool
    """Whether the content differs from what the gate was asked about."""
    can_reject: bool
    last_rejection: str | None
    """What the person asked for, if their last decision at this gate was a rejection."""
    document_path: str | None
    document: str
    stat: str
    diff: str
    """Empty at a document's gate."""
    carried: list[Carried]
    differences: list[Difference]
    checks: list[CheckEvidence]
    round: Round | None
    warnings: list[str]


class _EarlierVersion(NamedTuple):
    since: str
    digest: str | None
    with_document: bool = False
    """Whether changes to the phase's own document are news, beside those to the code."""


def gate_summary(workspace: Workspace, id: str | None) -> GateSummary:
    project = hosts.read_project(workspace, id)
    return summarize(project, project.state())


def evidence_holds(workspace: Workspace, id: str) -> bool:
    """Whether the checks, reviews and approvals so far are about the content as it is now."""
    return find_project(workspace, id).state().evidence_holds


def summarize(project: Project, state: ProjectState) -> GateSummary:
    files = state.content
    digest = state.judged_digest()
    stat = diff = ""
    carried = []
    if not state.protocol.judges_document(state.phase):
        stat = files.diff("--stat=100")
        diff = files.diff()
        carried = list(_carried(project, state))
    return GateSummary(
        status=state.status,
        phase=state.phase,
        base=project.location.base,
        gate=state.gate_name if state.at_gate else None,
        digest=digest,
        edited=state.at_gate and _digest_asked_about(state) not in (None, digest),
        can_reject=machine.can_reject(state),
        last_rejection=_last_rejection(state),
        document_path=files.paths.get(state.phase.id),
        document=files.text(state.phase),
        stat=stat,
        diff=diff,
        carried=carried,
        differences=list(_differences(project, state)),
        checks=list(_checks(project, state)),
        round=state.review_round,
        warnings=concerns.warnings(project, state) + concerns.local_warnings(project, state),
    )


def _carried(project: Project, state: ProjectState) -> Iterator[Carried]:
    files = state.content
    commits = unpushed.carried(project, state)
    if commits and commits.since:
        diff = diffs.readable(files.git, commits.since, files.fork, ["-p"], [])
        if diff:
            yield Carried(f"Also carried: the unpushed commits of {project.location.base}", diff)
    records = other_records.changed(project, state)
    if records:
        yield Carried("Also carried: changes to other projects' records", files.diff(only=records))


def _checks(project: Project, state: ProjectState) -> Iterator[CheckEvidence]:
    for due in state.due_checks:
        result = state.result(due)
        log = log_path(project.private.folder, due)
        output = ""
        if result and result.command and log.exists():
            output = log.read_text("utf-8")[-MAX_CHECK_OUTPUT:]
        yield CheckEvidence(due.name, result, output)


def _last_rejection(state: ProjectState) -> str | None:
    decision = state.status.latest(LogEvent.REJECTED, LogEvent.APPROVED, gate=state.gate_name)
    if decision and decision.event == LogEvent.REJECTED:
        return decision.text or ""
    return None


def _digest_asked_about(state: ProjectState) -> str | None:
    """Return the digest that the gate was asked about, before any edit at the gate."""
    asked = state.status.latest(LogEvent.ASKED, gate=state.gate_name)
    if asked and asked.at == state.gate.requested_at:
        return asked.digest
    return state.gate.digest


def _differences(project: Project, state: ProjectState) -> Iterator[Difference]:
    """Show what has changed since each version that a person may remember."""
    own_document = state.content.paths.get(state.phase.id)
    for earlier in _earlier_versions(state):
        if not earlier.digest or earlier.digest == state.judged_digest():
            continue
        tree = _tree_shown(project, earlier.digest)
        if tree is None:
            yield Difference(earlier.since, "(that version is no longer in this repository)\n")
            continue
        paths = content.changed_between(project.location, tree, state.content.snapshot)
        if state.protocol.judges_document(state.phase):
            paths = [path for path in paths if path == own_document]
        elif not earlier.with_document:
            # It is shown whole, and is no news to a gate that came before it.
            paths = [path for path in paths if path != own_document]
        if paths:
            yield Difference(earlier.since, state.content.diff(since=tree, only=paths))


def _earlier_versions(state: ProjectState) -> Iterator[_EarlierVersion]:
    status = state.status
    name = state.gate_name
    if state.gate.waiting:
        yield _EarlierVersion("the gate was asked", _digest_asked_about(state))

    decision = status.latest(LogEvent.REJECTED, LogEvent.APPROVED, gate=name)
    requests = [
        moment for moment in status.log if moment.event == LogEvent.ASKED and moment.gate == name
    ]
    if decision:
        yield _EarlierVersion(f"{name} was {decision.event}", decision.digest, with_document=True)
    elif len(requests) > 1:
        yield _EarlierVersion(f"{name} was last asked", requests[-2].digest, with_document=True)

    if state.protocol.judges_document(state.phase):
        return
    for phase in state.passed_phases:
        if phase.gate is None or state.protocol.judges_document(phase):
            continue
        gate = status.gate(phase.gate)
        if gate.approved:
            yield _EarlierVersion(f"{phase.gate} was approved", gate.digest)


def _tree_shown(project: Project, digest: str) -> str | None:
    """Return the content that a gate with this digest showed: as noted here, or from history."""
    location = project.location
    note = project.private.shown_tree(digest)
    if note.exists():
        tree = note.read_text("utf-8")
        # Nothing refers to that tree, so git may have collected it.
        if location.git.attempt("cat-file", "-e", tree) is not None:
            return tree
    with History(location.git.root) as history:
        record = project.record.store.status_path
        return history.first_tree_containing(location.ref or "HEAD", record, digest)
