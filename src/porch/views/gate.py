"""What a gate asks a person to judge. The terminal and the page show the same material."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from porch.agents import notes
from porch.agents.notes import Note
from porch.audit.delivered import find_delivered
from porch.checks.runner import log_path
from porch.engine import machine
from porch.engine.position import DueCheck
from porch.engine.risk import Concern, Risk
from porch.project import concerns, hosts, landing, other_records, unpushed
from porch.project.content import ProjectState
from porch.project.grading import Grading
from porch.project.landing import Landing
from porch.project.policy import GatePolicy, Ruling
from porch.project.project import Project, find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.protocol.model import Phase
from porch.repo import diffs
from porch.repo.history import History
from porch.review import measurements
from porch.status.log import LogEvent
from porch.status.model import Result, Status
from porch.status.proofs import Coverage, Proofs
from porch.status.reviews import Round
from porch.views.differences import Difference, digest_asked_about, since_earlier_versions

MAX_CHECK_OUTPUT = 20_000


class CheckEvidence(NamedTuple):
    name: str
    result: Result | None
    """None if the check has not run on this content."""
    output: str = ""
    tally: str = ""
    """Its tests, as in `212 passed, 3 new`."""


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
    """Empty at a document's gate. It leaves out `document`, if that is a new file."""
    carried: list[Carried]
    differences: list[Difference]
    checks: list[CheckEvidence]
    round: Round | None
    risk: Risk
    proofs: Proofs | None
    warnings: list[str]
    """Those that are not among the concerns of the risk."""
    notes: Sequence[Note] = ()
    """What the builder says that it did and decided. Nothing has checked that."""
    rulings: Sequence[Ruling] = ()
    """What each rule of `porch.policy` that names the gate makes of it."""

    @property
    def measurements(self) -> list[str]:
        return measurements.lines(self.proofs)

    @property
    def coverage(self) -> Coverage:
        if self.proofs and self.proofs.coverage:
            return self.proofs.coverage
        return Coverage()


def gate_summary(workspace: Workspace, id: str | None) -> GateSummary:
    project = hosts.read_project(workspace, id)
    if project.record.status.finished and Standing(project).landing is Landing.LANDED:
        return _of_landed_work(project)
    return summarize(project, project.state())


def state_as_landed(project: Project) -> ProjectState:
    """Return a finished project's content as it came, whatever the base has done since."""
    location = project.location
    location.base = landing.final_base(project)
    with History(location.git.root) as history:
        trusted = location.repo.newest_base_ref(location.base)
        return find_delivered(project, history, project.record.status, trusted).state


def _of_landed_work(project: Project) -> GateSummary:
    """Its risk is the one that was approved. A new grade would judge what has landed since."""
    state = state_as_landed(project)
    summary = summarize(project, state)
    gate = state.status.gate(state.phase.gate or "")
    if gate.risk is None:
        return summary
    first = []
    if gate.concern and gate.risk != "low":
        first.append(Concern("recorded", gate.risk, gate.concern))
    return summary._replace(risk=Risk(gate.risk, first), proofs=state.proofs, rulings=())


def evidence_holds(workspace: Workspace, id: str) -> bool:
    """Whether the checks, reviews and approvals so far are about the content as it is now."""
    return find_project(workspace, id).state().evidence_holds


def summarize(project: Project, state: ProjectState) -> GateSummary:
    files = state.content
    digest = state.judged_digest()
    grading = Grading(project, state)
    policy = GatePolicy(project, state, grading.risk)
    stat = diff = ""
    carried = []
    if not state.protocol.judges_document(state.phase):
        stat = files.diff("--stat=100")
        diff = files.diff(less=_new_document(state))
        carried = list(_carried(project, state))
    return GateSummary(
        status=state.status,
        phase=state.phase,
        base=project.location.base,
        gate=state.gate_name if state.at_gate else None,
        digest=digest,
        edited=state.at_gate and digest_asked_about(state) not in (None, digest),
        can_reject=machine.can_reject(state),
        last_rejection=_last_rejection(state),
        document_path=files.paths.get(state.phase.id),
        document=files.text(state.phase),
        stat=stat,
        diff=diff,
        carried=carried,
        differences=list(since_earlier_versions(project, state)),
        checks=list(_checks(project, state, grading.proofs)),
        round=state.review_round,
        risk=grading.risk,
        proofs=grading.proofs,
        warnings=grading.warnings + concerns.local_warnings(project, state) + policy.warnings,
        notes=notes.current(project, state.status),
        rulings=policy.rulings + policy.trials,
    )


def _new_document(state: ProjectState) -> list[str]:
    """Return the path of the phase's document, if its diff would only repeat its text."""
    files = state.content
    path = files.paths.get(state.phase.id)
    for entry in files.entries:
        is_plain_new_file = entry.kind == "A" and entry.new_mode == diffs.PLAIN_FILE
        if entry.path == path and is_plain_new_file and files.text(state.phase):
            return [entry.path]
    return []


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


def _checks(
    project: Project, state: ProjectState, proofs: Proofs | None
) -> Iterator[CheckEvidence]:
    for due in state.due_checks:
        yield check_evidence(project, due, state.result(due), proofs)


def check_evidence(
    project: Project, due: DueCheck, result: Result | None, proofs: Proofs | None = None
) -> CheckEvidence:
    """Join a result with the output of the check's last run on this machine."""
    log = log_path(project.private.folder, due)
    output = ""
    if result and result.command and log.exists():
        output = log.read_text("utf-8")[-MAX_CHECK_OUTPUT:]
    tally = ""
    if result:
        tally = measurements.tally(result, proofs if due.kind.detects else None)
    return CheckEvidence(due.name, result, output, tally)


def _last_rejection(state: ProjectState) -> str | None:
    decision = state.status.latest(LogEvent.REJECTED, LogEvent.APPROVED, gate=state.gate_name)
    if decision and decision.event == LogEvent.REJECTED:
        return decision.text or ""
    return None
