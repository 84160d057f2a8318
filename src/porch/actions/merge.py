"""Merging exactly what was tested and approved."""

from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.delivery import archiving, base_branch, deferred, merge_queue, merging, stacking
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import Busy, Refused
from porch.forge.base import PullRequest
from porch.project import guard, hosts, landing, pushing, run_lock
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.landing import Landing
from porch.project.project import Project, find_project
from porch.project.shortfall import shortfall_of
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.repo.base_move import MAX_ROUNDS, Overtaken
from porch.run import forge_news
from porch.run.loop import RunLoop
from porch.status.log import LogEvent

CI_SECONDS = 1800
"""How long a merge waits for CI, unless it is told otherwise."""

Outcome = Literal["merged", "already merged", "already in base", "verifying", "archived"]


class Merge(NamedTuple):
    outcome: Outcome
    standing: Standing
    pull: PullRequest | None = None
    """What this command has merged."""


@project_action("merge")
def merge(
    caller: Caller,
    workspace: Workspace,
    id: str | None,
    ci_seconds: float,
    *,
    waits_in_queue: bool = True,
) -> Merge:
    queue_seconds = ci_seconds if waits_in_queue else 0
    project = find_project(workspace, id)
    location = project.location
    if not location.owned or location.on_base:
        _refuse_shortfall(project)
    if not location.is_checked_out and landing.is_only_a_copy(project):
        archiving.archive(project)
        deferred.file_issues(project)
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
        outcome, pull = _merge_in_rounds(project, ci_seconds, queue_seconds)
        deferred.file_issues(project)
    return Merge(outcome, Standing(project), pull)


def _merge_in_rounds(
    project: Project, ci_seconds: float, queue_seconds: float
) -> tuple[Outcome, PullRequest | None]:
    """Begin again whenever the base or the project has moved during the tests."""
    merge_queue.wait_if_queued(project, queue_seconds)
    merging.fetch_if_possible(project)
    for _ in range(MAX_ROUNDS):
        try:
            return _merge(project, ci_seconds, queue_seconds)
        except Overtaken as overtaken:
            why = overtaken.message
    raise Busy(
        f"Project {project.id} is not merged: after {MAX_ROUNDS} rounds of tests, {why} again.",
        "Merge again when it is quieter.",
    )


def _merge(
    project: Project, ci_seconds: float, queue_seconds: float
) -> tuple[Outcome, PullRequest | None]:
    project.location.require_own_branch("nothing is merged")
    base_branch.catch_up(project)
    stacking.follow(project)
    landing.record_outside_merge(project)
    if project.workspace.config.forge.approvals and project.record.position().at_gate:
        forge_news.take_up(project)
    state = project.state()
    landed = landing.landing_of(project, state)
    if landed is not Landing.NOT_YET:
        _refuse_shortfall(project)
    if landed is Landing.VERIFYING:
        return "verifying", None
    if landed is Landing.LANDED:
        archiving.archive(project)
        return "already merged", None
    _require_mergeable(project, state)
    base_branch.require_movable(project)
    base = project.location.git("rev-parse", base_branch.merge_target(project))
    if state.past_merge:
        merging.reduce_to_record(project, state, base)
        if state.status.pull_branch:
            archiving.archive(project)
            return "archived", None
        state = project.state()
    else:
        base_branch.require_current_checks(project, base)
        state = _tested_and_approved(project, state, base)
    pull = merging.merge_pull_request(project, state, base, ci_seconds, queue_seconds)
    if not state.status.finished:
        _begin_verification(project, pull)
    archiving.archive(project)
    return "merged", pull


def _refuse_shortfall(project: Project) -> None:
    shortfall = shortfall_of(project, project.record.position())
    if shortfall:
        raise shortfall.refusal(project)


def _require_mergeable(project: Project, state: ProjectState) -> None:
    if state.status.abandoned:
        why = "it was abandoned"
    elif state.past_merge or landing.awaits_merge(state):
        return
    elif state.step == "gate":
        why = f"{state.gate_name} is not approved"
    else:
        why = f"it is in its {state.phase.id} phase"
    hint = f"See `porch status {project.id}`."
    raise Refused(f"Project {project.id} cannot be merged: {why}.", hint)


def _tested_and_approved(project: Project, state: ProjectState, base: str) -> ProjectState:
    """Return the project's state, if its committed content is what was checked and approved."""
    if state.status.batch:
        state = project.record.apply(events.LeftBatch(), seen=state)
        commit_record(project, "to be merged alone")
    logged_before = len(state.status.log)
    if state.stale_evidence is None:
        # Changes can pass alone and fail together.
        merging.merge_base_into_branch(project, state, base)

    need = RunLoop(project).drive()
    state = project.state()
    is_ready = need in (Need.NOTHING, Need.MERGE) and landing.awaits_merge(state)
    if not is_ready or not state.evidence_holds:
        why = state.status.blocked or "its checks no longer pass"
        changed = state.status.latest(LogEvent.CHANGED)
        if changed and changed in state.status.log[logged_before:]:
            why = str(changed.text)
        hint = f"Go on with `porch run {project.id}`."
        raise Refused(f"Project {project.id} is not merged: {why}.", hint)
    merging.require_whole_work(project, state)
    return state


def _begin_verification(project: Project, pull: PullRequest) -> None:
    """The phase after the merge is a person's work, so its gate is asked at once."""
    merged = events.PullMerged(pull.number)
    project.record.apply(merged, events.HandedIn(), events.Built(), events.Asked())
    pushing.commit_and_push(project, f"PR #{pull.number} merged" if pull.number else "merged")
