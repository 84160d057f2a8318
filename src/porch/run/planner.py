"""Planner mode: someone else does the work, and tells porch. The same machine decides.

This holds `porch next`, and what it shares with `porch done`.
"""

from pathlib import Path
from typing import NamedTuple

from porch.agents import findings_prompt, review_files
from porch.engine import events
from porch.engine.steps import Need, next_step
from porch.project import guard, landing, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.review.panel import rebuttal_file
from porch.review.verdict import read_answers
from porch.run import by_policy, deciding, notify
from porch.status.reviews import Disposition, Finding


class Outlook(NamedTuple):
    state: ProjectState
    need: Need | None
    """None if the agent is to refresh its context first."""


def look_ahead(project: Project) -> Outlook:
    """Take every step that needs no check and no work, and return what is needed then."""
    state = idle_state(project)
    just_advanced_file(project).unlink(missing_ok=True)
    if any(not refresh.acknowledged_at for refresh in state.status.context_refreshes):
        state = project.record.apply(events.RefreshAcknowledged(), seen=state)
        commit_record(project, "acknowledge context refresh")
    try:
        return _take_free_steps(project, state)
    finally:
        if project.record.status != state.status:
            pushing.commit_and_push(project)
            notify.announce(project)


def idle_state(project: Project) -> ProjectState:
    """Return the state, once no run is at work and any merge on the forge is recorded."""
    guard.wait_until_idle(project)
    landing.record_outside_merge(project)
    return project.state()


def approve_by_policy(project: Project, state: ProjectState) -> bool:
    """Have a rule approve the gate that waits, and say whether one did."""
    if not state.at_gate or not by_policy.has_rules(project, state):
        return False
    if landing.is_over(project, state) or by_policy.approve(project, state) is None:
        return False
    deciding.save_decision(project, state)
    return True


def _apply(project: Project, state: ProjectState, event: events.Event) -> ProjectState:
    if isinstance(event, events.Built):
        review_files.discard_outdated(project, state)
    return project.record.apply(event, seen=state)


def answers_from_file(project: Project, state: ProjectState) -> events.HandedIn | None:
    """Return the hand-in, if the rebuttal file answers every blocking finding."""
    objections: list[Finding] = []
    if state.review_round:
        objections = state.review_round.objections
    rebuttal = project.record.read_file(rebuttal_file(state))
    answers = read_answers(rebuttal or "", objections)
    if all(finding.id in answers for finding in objections):
        return events.HandedIn(answers)
    return None


def minor_answers(project: Project, state: ProjectState) -> dict[str, tuple[Disposition, str]]:
    """Return the answers to minor findings, from the rebuttal file of their round."""
    if state.last_round is None:
        return {}
    rebuttal = project.record.read_file(review_files.answers_file(state.status, state.last_round))
    return read_answers(rebuttal or "", [], findings_prompt.minor_findings(state))


def just_advanced_file(project: Project) -> Path:
    """Holds the content with which `done` entered this phase, until `next` is asked about it."""
    return project.private.folder / "just-advanced"


def _take_free_steps(project: Project, state: ProjectState) -> Outlook:
    while not state.status.finished:
        due = next_step(state)
        if due is Need.DECISION and approve_by_policy(project, state):
            state = project.state()
            continue
        if isinstance(due, Need):
            event = _event_from_files(project, state, due)
            if event is None:
                return Outlook(state, due)
        else:
            event = due
        before = state
        state = _apply(project, state, event)
        if isinstance(event, events.Advanced | events.PreApproved):
            boundary = _refresh_boundary(before, state)
            if boundary:
                return Outlook(_apply(project, state, events.RefreshAsked(boundary)), None)
    return Outlook(state, Need.NOTHING)


def _event_from_files(project: Project, state: ProjectState, need: Need) -> events.Event | None:
    """Reviews, and the answers to them, may have been saved beside the record."""
    if need is Need.REVIEW:
        saved = review_files.read_saved(project, state)
        if saved.round:
            return events.Reviewed(saved.round)
    if need is Need.WORK and state.step == "answer":
        return answers_from_file(project, state)
    return None


def _refresh_boundary(before: ProjectState, after: ProjectState) -> str | None:
    """Return Codev's name for this move, if the protocol asks for a fresh context there."""
    rule = after.protocol.context_refresh
    status = after.status
    if rule is None or status.finished:
        return None
    if before.phase == after.phase:
        is_wanted = rule.on_plan_phase_advance
        boundary = f"plan-phase:{status.current_plan_phase}"
    else:
        is_wanted = status.phase in rule.on_enter
        boundary = f"enter:{status.phase}"
    was_asked = any(refresh.boundary == boundary for refresh in status.context_refreshes)
    if is_wanted and not was_asked:
        return boundary
    return None
