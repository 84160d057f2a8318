"""Merging exactly what was tested and approved."""

from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.delivery import base_branch, merging
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import Refused, first_few
from porch.forge.base import PullRequest
from porch.project import content, guard, hosts, landing, pushing, run_lock, submodule_moves
from porch.project.content import ProjectState
from porch.project.landing import Landing
from porch.project.project import Project, find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run.loop import RunLoop

Outcome = Literal["merged", "already merged", "already in base", "verifying"]


class Merge(NamedTuple):
    outcome: Outcome
    standing: Standing
    pull: PullRequest | None = None
    """What this command has merged."""


@project_action("merge")
def merge(caller: Caller, workspace: Workspace, id: str | None, ci_seconds: float) -> Merge:
    project = find_project(workspace, id)
    location = project.location
    if not location.is_checked_out and not location.owned:
        return Merge("already merged", Standing(project))  # Only a base branch has its record.
    project = hosts.open_project(workspace, project.id)
    if project.location.on_base:
        status = project.record.status
        if not status.finished and not landing.is_work_in_base(project, status):
            message = "works on the base branch, so there is nothing to merge."
            raise Refused(f"Project {project.id} {message}")
        return Merge("already in base", Standing(project))
    with run_lock.exclusively(project):
        guard.release(project)
        outcome, pull = _merge(project, ci_seconds)
    return Merge(outcome, Standing(project), pull)


def _merge(project: Project, ci_seconds: float) -> tuple[Outcome, PullRequest | None]:
    if project.workspace.has_hosted_forge:
        base_branch.fetch_and_catch_up(project)
    landing.record_outside_merge(project)
    state = project.state()
    landed = landing.landing_of(project, state)
    if landed is Landing.VERIFYING:
        return "verifying", None
    if landed is Landing.LANDED:
        return "already merged", None
    if state.past_merge:
        merging.reduce_to_record(project, state)
        state = project.state()
    else:
        state = _tested_and_approved(project, state)
    pull = merging.merge_pull_request(project, state, ci_seconds)
    if not state.status.finished:
        _begin_verification(project, pull)
    return "merged", pull


def _tested_and_approved(project: Project, state: ProjectState) -> ProjectState:
    """Return the project's state, if its committed content is what was checked and approved."""
    if not landing.awaits_merge(state):
        why = f"it is in its {state.phase.id} phase"
        if state.step == "gate":
            why = f"{state.gate_name} is not approved"
        hint = f"See `porch status {project.id}`."
        raise Refused(f"Project {project.id} cannot be merged: {why}.", hint)
    stale = state.stale_evidence
    if stale is None and not project.workspace.has_hosted_forge:
        # With no CI to try the merge, the checks must: changes can pass alone and fail together.
        merging.merge_base_into_branch(project, state)

    need = RunLoop(project).drive()
    state = project.state()
    if need not in (Need.NOTHING, Need.MERGE) or not state.evidence_holds:
        why = state.status.blocked or "its checks no longer pass"
        if stale:
            why = stale.reason
        hint = f"Go on with `porch run {project.id}`."
        raise Refused(f"Project {project.id} is not merged: {why}.", hint)
    uncommitted = content.uncommitted(project.location, state)
    if uncommitted:
        raise Refused(
            f"Part of the approved work is not committed: {first_few(uncommitted)}.",
            "Commit it, and merge again.",
        )
    submodule_moves.require_fetchable(project, state)
    return state


def _begin_verification(project: Project, pull: PullRequest) -> None:
    """The phase after the merge is a person's work, so its gate is asked at once."""
    merged = events.PullMerged(pull.number)
    project.record.apply(merged, events.HandedIn(), events.Built(), events.Asked())
    pushing.commit_and_push(project, f"PR #{pull.number} merged" if pull.number else "merged")
