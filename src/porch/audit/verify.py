"""Verifies a record against the content and the base branch.

It needs only a clone, and changes nothing. Settings, signers and protocols come from the base.
"""

from porch.audit import aside, checks, gates, merges, pinned, policy, replay, reruns, signed
from porch.audit.delivered import find_delivered
from porch.audit.report import AuditReport
from porch.engine.position import Position
from porch.errors import PorchError
from porch.project import content, landing
from porch.project.arrival import Fate
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shortfall import shortfall_of
from porch.protocol.model import Phase
from porch.repo import shallow
from porch.repo.history import History
from porch.status.log import LogEvent


def audit(
    project: Project, base: str | None = None, *, partial: bool = False, rerun: bool = False
) -> AuditReport:
    """With `partial`, a project that is still under way has no gap for that alone.

    Only with `rerun` is any of the repository's code run.
    """
    location = project.location
    position = project.record.position()
    status = position.status
    location.base = base or landing.final_base(project)
    report = AuditReport(status)
    trusted = location.repo.newest_base_ref(str(location.base))
    _require_history(project, trusted)
    _verify_origin(report)
    with History(location.git.root) as history:
        delivered = find_delivered(project, history, status, trusted)
        state, arrival = delivered.state, delivered.arrival
        policy.use_base_as_it_was(project, history, delivered, trusted)
        has_grown = arrival and landing.has_later_changes(project, project.state())
        if has_grown and not location.on_base:
            report.gaps.append("this branch has changes that came after the project was merged")
        if arrival:
            merges.verify(project, history, state, arrival, report)
        completed = _completed_phases(state)
        pinned.verify(project, history, state, trusted, report)
        report.gaps += replay.order_errors(state.protocol, status)
        for phase in completed:
            gates.verify(project, history, state, phase, report)
    if status.pull_branch and not arrival:
        is_done = any(state.protocol.delivers(phase) for phase in completed)
        aside.verify(project, state, report, is_done=is_done)
    was_rewritten = state.content.tip == arrival
    checks.verify(state, completed, report, was_rewritten=was_rewritten)
    signed.verify(state, completed, report)
    _verify_ending(project, state, completed, report, partial)
    _verify_landing(project, position, report)
    _add_notes(report)
    if rerun:
        reruns.verify(project, delivered, completed, trusted, report)
    return report


def _require_history(project: Project, trusted: str) -> None:
    location = project.location
    tips = [trusted, location.ref or "HEAD"]
    if shallow.cuts_history_of(location.git, project.record.store.status_path, tips):
        raise PorchError(
            f"This clone is too shallow to show how project {project.id} began.",
            location.repo.base_branches().how_to_get(str(location.base)),
        )


def _verify_origin(report: AuditReport) -> None:
    status = report.status
    if status.has_full_log:
        # Its change would be empty, whatever the branch holds.
        if status.base == status.branch and not status.start:
            report.gaps.append("the record names its own branch as its base")
    elif status.base:
        # A record without a log passes for Codev's, of which less is asked.
        report.gaps.append("porch started this project, but its log has lost its beginning")


def _completed_phases(state: ProjectState) -> list[Phase]:
    if state.status.finished or state.step == "approved":
        return [*state.passed_phases, state.phase]
    return state.passed_phases


def _verify_ending(
    project: Project,
    state: ProjectState,
    completed: list[Phase],
    report: AuditReport,
    partial: bool,
) -> None:
    unfinished = _why_unfinished(state, completed)
    if unfinished and partial:
        report.notes.append(f"not finished: {unfinished}")
    elif unfinished:
        report.gaps.append(f"not finished: {unfinished}")
    elif state.content.take_snapshot and not project.location.on_base:
        # The checkout was judged, and it is the commits that would be merged.
        committed = content.state_at(project.location, state, "HEAD")
        if committed.content.tree != state.content.tree:
            report.gaps.append("the approved work is not all committed")


def _why_unfinished(state: ProjectState, completed: list[Phase]) -> str | None:
    if state.status.abandoned:
        return "abandoned"
    if state.status.finished or any(state.protocol.delivers(phase) for phase in completed):
        return None
    if state.step == "gate":
        return f"{state.gate_name} is not approved"
    return f"it is in its {state.phase.id} phase"


def _verify_landing(project: Project, position: Position, report: AuditReport) -> None:
    """A revert is a later decision, and leaves the record true."""
    shortfall = shortfall_of(project, position)
    if shortfall is None or position.status.abandoned:
        return
    if shortfall.fate is Fate.REVERTED:
        report.notes.append(shortfall.reason)
    else:
        report.gaps.append(shortfall.reason)


def _add_notes(report: AuditReport) -> None:
    for moment in report.status.log:
        if moment.event == LogEvent.INCIDENT:
            report.notes.append(f"incident in {moment.phase}: {moment.text}")
    if not report.status.has_full_log:
        report.notes.append(
            "begun without porch's log, so earlier phases and checks cannot be verified"
        )
