"""Has a rule of `porch.policy` approve the gate that waits. The caller commits the record."""

from porch.delivery import followup
from porch.engine import events, policy
from porch.errors import PorchError
from porch.evidence import signatures, signing_key
from porch.forge import remarks
from porch.project.content import ProjectState
from porch.project.policy import FORGE_IS_SILENT, GatePolicy, note_forge_objection
from porch.project.project import Project
from porch.project.pulls import open_pull


def has_rules(project: Project, state: ProjectState) -> bool:
    """Whether there is a policy to apply, or one to warn of."""
    committed = state.content.base_policy
    return bool(committed.rules or committed.errors or project.workspace.config.porch.policy)


def approve(project: Project, state: ProjectState) -> ProjectState | None:
    """Return the state after the approval, or None if the gate is left to a person."""
    note_forge_objection(project, state, None)  # The forge is asked afresh.
    judged = GatePolicy(project, state)
    name = judged.approving_rule
    if name is None:
        _say_why_not(project, judged)
        return None
    objection = _forge_objection(project, state)
    if objection:
        note_forge_objection(project, state, objection)
        project.workspace.warn_once(f"No rule approves {state.gate_name}: {objection}")
        return None

    approval = _approval(project, state, name)
    graded = events.Graded(judged.risk.level, judged.risk.first_concern)
    after = project.record.apply(graded, approval, seen=state)
    project.say("good", f"{approval.gate} is approved by {approval.by}.")
    return after


def _approval(project: Project, state: ProjectState, name: str) -> events.Approved:
    digest = state.judged_digest()
    signature = None
    listed = state.content.policy_signers
    if listed is not None:
        statement = signatures.statement(project.id, state.gate_name, digest, name)
        signature = signing_key.POLICY.sign(project.workspace.repo, listed, statement)
    channel = policy.channel(name)
    return events.Approved(state.gate_name, digest, channel, channel, signature=signature)


def _say_why_not(project: Project, judged: GatePolicy) -> None:
    """Each is said once, since a run that waits comes here again and again."""
    for line in [*judged.rulings, *judged.trials, *judged.warnings]:
        project.workspace.warn_once(f"Project {project.id}: {line}")


def _forge_objection(project: Project, state: ProjectState) -> str | None:
    """Return why the pull request needs a person. A forge that does not answer is a reason."""
    if not state.status.pr_history and not state.phase.opens_pr:
        return None
    try:
        pull = open_pull(project)
        if pull is None:
            return None
        comments = project.workspace.forge.comments(pull)
    except PorchError as error:
        return f"{FORGE_IS_SILENT} {error.message}"

    for comment in remarks.requests(comments):
        # The builder's answer settles a remark. A rejection stands until its author lifts it.
        is_rejection = comment.verdict == "changes requested" or remarks.command(comment)
        if is_rejection or followup.news_id(comment) not in state.status.handled:
            return f"{comment.author} asks for changes on #{pull.number}"
    return None
