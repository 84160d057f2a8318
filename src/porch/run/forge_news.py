"""Takes up what has happened on the pull request: a writer's decision, or news for the builder."""

from porch.delivery import followup, forge_gate, publishing
from porch.engine import events
from porch.errors import PorchError, Superseded
from porch.forge.base import Comment, PullRequest
from porch.project import landing, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.pulls import open_pull


def take_up(project: Project) -> bool:
    """Look at the pull request, if the project waits on it. Say whether the project has moved."""
    state = project.state()
    if not _listens_to_forge(project, state):
        return False
    try:
        pull = open_pull(project)
        comments = []
        if pull:
            comments = project.workspace.forge.comments(pull)
        news = followup.news_for_builder(project, state, pull, comments)
        decision = _decision(project, state, pull, comments)
    except PorchError as error:
        warning = f"Cannot look at the pull request. {error.message} {error.hint}"
        project.workspace.warn(warning.rstrip())
        return False

    try:
        # Work that must go back to the builder is not approved first.
        if isinstance(decision, events.Rejected) or (decision and not news):
            _record(project, state, decision)
            if pull and isinstance(decision, events.Approved):
                forge_gate.confirm(project, pull, decision)
        elif news:
            ids = ", ".join(item.id for item in news)
            project.say("step", f"The pull request has news for the builder: {ids}")
            project.record.apply(events.Reopened(news), seen=state)
            commit_record(project)
    except Superseded:
        return True  # A person has decided here meanwhile.
    return bool(decision or news)


def _decision(
    project: Project, state: ProjectState, pull: PullRequest | None, comments: list[Comment]
) -> events.Approved | events.Rejected | None:
    if pull is None:
        return None
    gate = forge_gate.ForgeGate(project, state, pull, comments)
    gate.post()
    return gate.decision()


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
