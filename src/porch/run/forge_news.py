"""Takes up what has happened on the pull request: a writer's decision, or news for the builder."""

from porch.delivery import base_branch, followup, forge_gate, publishing
from porch.engine import events
from porch.errors import PorchError, Superseded
from porch.forge.base import Look
from porch.project import forge_watch, landing, pulls, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.project import Project


def take_up(project: Project) -> bool:
    """Look at the pull request, if the project waits on it. Say whether the project has moved."""
    state = project.state()
    if not _listens_to_forge(project, state):
        _note_idle(project, state)
        return False
    number = forge_watch.read_note(project.workspace, state.status).number
    note = forge_watch.Note(number=number, content=pulls.local_version(project, state))
    try:
        return _look(project, state, note)
    finally:
        if project.workspace.has_hosted_forge:
            forge_watch.write_note(project, state.status, note)


def take_up_if_changed(project: Project) -> bool:
    """Do as `take_up` does, if the forge's summary or this clone shows a reason to look."""
    state = project.state()
    if forge_watch.with_news(project.workspace, [state.status]):
        return take_up(project)
    if not _listens_to_forge(project, state):
        return False
    note = forge_watch.read_note(project.workspace, state.status)
    has_changed_here = note.content != pulls.local_version(project, state)
    # A failed look at a known pull request is repeated when the summary says so.
    has_failed_unwatched = note.fingerprint is None and note.number is None
    if has_changed_here or has_failed_unwatched or base_branch.conflict_news(project, state):
        return take_up(project)
    return False


def _look(project: Project, state: ProjectState, note: forge_watch.Note) -> bool:
    """Look in full. `note` gets its fingerprint only once all that was found is dealt with."""
    decision = None
    is_all_posted = True
    try:
        look = _read_pull(project, note)
        if look is None and note.number is not None and _was_merged(project, state):
            note.fingerprint = forge_watch.NOT_OPEN
            return False
        news = followup.news_for_builder(project, state, look)
        if look:
            gate = forge_gate.ForgeGate(project, state, look)
            is_all_posted = gate.post()
            decision = gate.decision()
    except PorchError as error:
        warning = f"Cannot look at the pull request. {error.message} {error.hint}"
        project.workspace.warn(warning.rstrip())
        return False

    try:
        # Work that must go back to the builder is not approved first.
        if isinstance(decision, events.Rejected) or (decision and not news):
            _record(project, state, decision)
            if look and isinstance(decision, events.Approved):
                forge_gate.confirm(project, look.pull, decision)
        elif news:
            ids = ", ".join(item.id for item in news)
            project.say("step", f"The pull request has news for the builder: {ids}")
            project.record.apply(events.Reopened(news), seen=state)
            commit_record(project)
    except Superseded:
        return True  # A person has decided here meanwhile.
    if look is None:
        note.fingerprint = forge_watch.NOT_OPEN
    elif is_all_posted:
        note.fingerprint = look.fingerprint
    return bool(decision or news)


def _read_pull(project: Project, note: forge_watch.Note) -> Look | None:
    """Return the open pull request, and put in `note` what to watch."""
    if not project.workspace.has_hosted_forge:
        return None
    tip = pulls.pushed_tip(project)
    if tip:
        note.commits = pulls.commits_with_same_code(project, tip)
    look = project.workspace.forge.look(str(project.location.pull_branch), note.commits)
    if look is None:
        return None
    note.number = look.pull.number
    if not project.location.git.commit_of(look.pull.head):
        base_branch.fetch(project)  # Someone else has pushed.
    return look


def _was_merged(project: Project, state: ProjectState) -> bool:
    """Fetch the base of a pull request that is not open. No later summary will prompt that."""
    if not project.workspace.has_hosted_forge:
        return False
    base_branch.fetch(project)
    landing.record_outside_merge(project)
    now = project.state()
    return now.version != state.version or landing.is_over(project, now)


def _note_idle(project: Project, state: ProjectState) -> None:
    if state.status.pr_history:
        forge_watch.note_idle(project, state.status, is_over=landing.is_over(project, state))


def _record(
    project: Project, state: ProjectState, decision: events.Approved | events.Rejected
) -> None:
    project.record.apply(decision, seen=state)
    if isinstance(decision, events.Approved):
        project.say("good", f"{decision.by} has approved {decision.gate} on the forge.")
    else:
        project.say("step", f"{decision.by} has rejected {decision.gate} on the forge.")
    pushing.commit_and_push(project)
    publishing.refresh(project)


def _listens_to_forge(project: Project, state: ProjectState) -> bool:
    if not project.location.has_worktree or project.record.is_held_by_run:
        return False
    if state.status.blocked or landing.is_over(project, state):
        return False
    at_last_gate = state.at_gate and state.protocol.delivers(state.phase)
    return at_last_gate or landing.awaits_merge(state)
