"""An approval that was given on the forge can be taken back there, until the merge."""

from porch.delivery import followup
from porch.delivery.forge_gate import asked_mark
from porch.engine.policy import rule_name
from porch.errors import Refused
from porch.forge import remarks
from porch.forge.base import PullRequest
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.status.model import FORGE_CHANNEL, Gate


def require_approval_stands(project: Project, state: ProjectState, pull: PullRequest) -> None:
    """Refuse a merge if the approval came from the forge, and has been taken back there since.

    A writer who asks for changes there overrules a rule's approval too.
    """
    gate = _delivering_gate(state)
    is_by_rule = rule_name(gate.channel) is not None
    is_from_forge = gate.channel == FORGE_CHANNEL
    if not (is_from_forge or is_by_rule) or state.past_merge or pull.number is None:
        return
    forge = project.workspace.forge
    comments = forge.comments(pull)
    for comment in remarks.requests(comments):
        if followup.news_id(comment) not in state.status.handled:
            message = f"Project {project.id} is not merged: {comment.author} asks for changes."
            raise Refused(message, f"`porch run {project.id}` gives that to the builder.")
    if not is_from_forge:
        return

    asked = asked_mark(gate)
    start = 0
    for comment, words in followup.own_marks(pull, comments):
        if words.startswith(asked):
            start = comments.index(comment)
    comments = comments[start:]
    if any(map(remarks.approves, remarks.by_writers(comments))):
        return
    # The push that recorded the approval may be what dismissed it.
    is_dismissed = any(comment.verdict == "dismissed" for comment in comments)
    if is_dismissed and not state.status.pull_branch and forge.push_voids_approvals(pull.base):
        return
    message = f"Project {project.id} is not merged: {gate.approved_by}'s approval is withdrawn."
    raise Refused(message, f"Approve it again at {pull.url}, or say there what is to change.")


def _delivering_gate(state: ProjectState) -> Gate:
    """A project with a verification waits for its merge in the phase after that gate."""
    for phase in state.passed_phases:
        if phase.gate and state.protocol.delivers(phase):
            return state.status.gate(phase.gate)
    return state.gate
