"""Verifies the approvals of a completed phase. `engine/approvals.py` says what makes one valid."""

from porch.audit import policy
from porch.audit.report import AuditReport
from porch.engine import approvals
from porch.engine.approvals import Flaw
from porch.engine.policy import rule_name
from porch.engine.position import review_gate_name
from porch.evidence.signatures import SIGNERS_FILE
from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.protocol.model import Phase
from porch.repo.history import History
from porch.status.model import PRE_APPROVED_CHANNEL, Status

_COMMITS_SEARCHED = 200


def verify(
    project: Project, history: History, state: ProjectState, phase: Phase, report: AuditReport
) -> None:
    base = project.location.base
    for name in _gates_of(state.status, phase):
        gate = state.status.gate(name)
        report.approvals[name] = _kind_of_approval(state, name)
        flaws = approvals.flaws(state, phase, name)
        if Flaw.NOT_APPROVED in flaws:
            report.gaps.append(f"{name} was never approved")
            continue
        if Flaw.UNSIGNED in flaws:
            unsigned = f"{name} has no valid signature by a key in {SIGNERS_FILE} on {base}"
            report.gaps.append(unsigned)
        policy.verify(project, state, phase, name, report)

        if Flaw.NOT_LOGGED in flaws:
            gap = f"{name} is marked approved, but the log has no such approval"
            report.gaps.append(gap if gate.digest else f"{gap} (unbound)")
        elif Flaw.NOT_PREAPPROVED in flaws:
            gap = f"{name} is marked pre-approved, but its document is not approved on {base}"
            report.gaps.append(gap)
        elif not gate.digest:
            note = f"{name} is unbound: it was approved without a digest of the content"
            report.notes.append(note)
        elif Flaw.CONTENT_CHANGED not in flaws:
            continue
        elif approvals.is_lasting(state.protocol, phase, name):
            report.gaps.append(f"the content is not what was approved at {name}")
        else:
            report.notes.append(_changes_since(project, history, state, name))


def _gates_of(status: Status, phase: Phase) -> list[str]:
    """Return the phase's own gate, or else those at which a person had to settle a review."""
    if phase.gate:
        return [phase.gate]
    last_rounds = {}
    for review in status.reviews:
        if review.phase == phase.id and not review.void:
            last_rounds[review.plan_phase or phase.id] = review
    return [review_gate_name(step) for step, review in last_rounds.items() if review.needs_person]


def _kind_of_approval(state: ProjectState, name: str) -> str:
    gate = state.status.gate(name)
    if not gate.approved:
        return "missing"
    signer = state.content.signer(name, gate)
    if rule_name(gate.channel) is not None:
        return f"{gate.channel}, signed by {signer}" if signer else str(gate.channel)
    if signer:
        return f"signed by {signer}"
    if gate.channel == PRE_APPROVED_CHANNEL:
        return "pre-approved"
    if gate.digest:
        return "bound"
    return "unbound"


def _changes_since(project: Project, history: History, state: ProjectState, name: str) -> str:
    """Say what came after an earlier code gate. The last gate has judged all of that."""
    now = state.content
    commits = history.commits(f"{now.fork}..{now.tip}", merges=True)
    for commit in commits[:_COMMITS_SEARCHED]:
        then = content.state_at(project.location, state, commit.id).content
        if then.change != state.status.gate(name).digest:
            continue
        # The rest of the difference is the base's, which a merge has brought in.
        own_files = {changed.path for changed in (*then.files, *now.files)}
        differing = history.changed_paths(commit.id, now.snapshot)
        later = [path for path in differing if path in own_files]
        names = ", ".join(later[:10]) or "nothing"
        return f"{name} matches commit {commit.id[:10]}; changed since: {names}"
    return (
        f"what {name} approved is in no commit of this branch, "
        "so only the last gate vouches for the code"
    )
