"""Approving a gate, and getting one ready to be approved."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, tell_host
from porch.engine import events
from porch.errors import Refused
from porch.evidence import signatures
from porch.project import (
    checking,
    forge_approvals,
    grading,
    guard,
    hosts,
    landing,
    pushing,
    signing,
)
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run import deciding
from porch.views.gate import CheckEvidence, GateSummary, check_evidence, summarize

APPROVAL_FLAG = "--a-human-explicitly-approved-this"

Confirm = Callable[[GateSummary], bool]


class Approval(NamedTuple):
    outcome: Literal["approved", "already approved", "declined"]
    decision: Decision


class Recheck(NamedTuple):
    passed: bool
    checks: list[CheckEvidence]
    decision: Decision


@project_action("approve")
def approve(
    caller: Caller,
    workspace: Workspace,
    id: str,
    gate: str | None = None,
    *,
    shown: str | None = None,
    shown_files: str | None = None,
    confirm: Confirm | None = None,
    as_edited: bool = False,
    comment: str | None = None,
    key: Path | None = None,
) -> Approval:
    """Approve exactly the content that the person has seen.

    That is the content with the digest `shown`; or what `confirm` shows them; or, with neither,
    what the gate was asked about. With `as_edited`, they approve their own edit of its document.
    A document's digest says nothing of the files beside it, whose digest is `shown_files`.
    """
    if caller.channel == "script":
        raise Refused(
            "Only a person may approve a gate, and this is not a terminal.",
            f"If one has, add {APPROVAL_FLAG}.",
        )
    if comment:
        comment = deciding.validated_message(comment)
    with hosts.open_for_decision(workspace, id) as project:
        if shown is None:
            repeated = _finish_earlier_approval(project, gate)
            if repeated:
                return Approval("already approved", Decision(repeated, Standing(project), None))
        _ask_verification_gate(project, gate)
        state = deciding.waiting_gate(project, gate, shown)
        if shown_files is not None and shown_files != state.content.tree:
            raise deciding.changed_since_shown()
        will_be_shown = confirm is not None
        state = deciding.recheck_at_gate(
            project, state, take_edit=as_edited or will_be_shown, will_be_shown=will_be_shown
        )
        name = state.gate_name
        digest = shown or state.judged_digest()
        forge_approvals.warn_before_decision(project)
        if confirm:
            if not confirm(summarize(project, state)):
                return Approval("declined", Decision(name, Standing(project), None))
            # Much can happen while a person reads.
            state = deciding.waiting_gate(project, name, digest)
            state = deciding.recheck_at_gate(project, state, take_edit=False, will_be_shown=False)

        signature = _sign(project, state, digest, key)
        by = workspace.repo.identity()
        event = events.Approved(
            name, digest, by, caller.recorded_channel, comment or None, signature
        )
        if signature:
            # A passphrase can take a while, so the content is measured once more.
            state = project.record.apply(event)
        else:
            state = project.record.apply(event, seen=state)
        deciding.save_decision(project, state)
    return Approval("approved", tell_host(project, name))


@project_action("approve")
def recheck(caller: Caller, workspace: Workspace, id: str, gate: str, shown: str) -> Recheck:
    """Run the checks on content that has changed at its gate, and ask again if they pass.

    The gate stays as it is if one fails, or if reviewers are needed that no run would launch.
    """
    with hosts.open_for_decision(workspace, id) as project:
        state = deciding.waiting_gate(project, gate)
        signing.require_key(state.content)
        due = [check for check in state.due_checks if not check.kind.needs_pull_request]
        reports, checked = checking.check_and_prove(project, state, due)
        passed = checking.first_failure(reports) is None
        # An edit is recorded as the person's own only if it is the one that they saw.
        if passed and state.can_amend and shown == state.judged_digest():
            state = project.record.apply(events.Amended(), seen=state)
        is_stranded = state.needs_new_review and not Standing(project).is_looked_after
        if passed and not is_stranded:
            deciding.rerun_checks(project)
        else:
            grading.apply(project, state, checked)
            pushing.commit_and_push(project)
    checks = [check_evidence(project, report.due, report.result) for report in reports]
    return Recheck(passed, checks, tell_host(project, gate))


@project_action("approve")
def take_edit(caller: Caller, workspace: Workspace, id: str) -> bool:
    """Make an edit to the waiting gate's document the person's own, and say whether there was one.

    The gate then asks about that version, which needs no second review.
    """
    with hosts.open_for_decision(workspace, id) as project:
        state = project.state()
        if not state.can_amend:
            return False
        project.record.apply(events.Amended(), seen=state)
        pushing.commit_and_push(project)
    return True


def _finish_earlier_approval(project: Project, name: str | None) -> str | None:
    """If the gate is approved, finish what a kill may have cut short, and return its name."""
    guard.clear_up_after_kill(project)
    state = project.state()
    if name is None and (state.step == "approved" or state.status.finished):
        name = state.gate_name
    if name is None or not state.status.gate(name).approved:
        return None
    if landing.is_over(project, state):
        pushing.commit_and_push(project)
        return name
    if state.stale_evidence and not project.record.is_held_by_run:
        deciding.rerun_checks(project)
        return None
    deciding.save_decision(project, state)
    return name


def _ask_verification_gate(project: Project, name: str | None) -> None:
    """A verification is a person's own work, so approving its gate by name also hands it in."""
    position = project.record.position()
    if position.phase.after_merge and position.step == "build" and name == position.gate_name:
        landing.record_outside_merge(project)
        if project.record.position().past_merge:
            project.record.apply(events.HandedIn(), events.Built(), events.Asked())


def _sign(project: Project, state: ProjectState, digest: str, key: Path | None) -> str | None:
    """Return the approval's signature, if the repository requires one or a key is given."""
    signers = state.content.signers
    if signers is None and key is None:
        return None
    statement = signatures.statement(project.id, state.gate_name, digest)
    signature = signatures.sign(project.workspace.repo, key, statement)
    if signers is not None and not signatures.signer(signers, signature, statement):
        hint = "Use one that is."
        if state.content.signs_evidence:
            hint += " A key that signs evidence does not count for approvals."
        if state.content.policy_signers:
            hint += " A key that signs for a policy does not count for a person."
        raise Refused(
            f"That key is not listed in {signatures.SIGNERS_FILE} on {project.location.base}.",
            hint,
        )
    return signature
