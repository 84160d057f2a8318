"""Verifies the signatures on check results, proofs and reviews, where the base lists a key."""

from porch.audit.report import AuditReport
from porch.evidence import statements
from porch.evidence.signatures import SIGNERS_FILE
from porch.project.content import ProjectState
from porch.protocol.model import Phase


def verify(state: ProjectState, completed: list[Phase], report: AuditReport) -> None:
    if not state.content.signs_evidence:
        return
    reached = [*completed, state.phase]
    _verify_results(state, reached, report)
    _verify_proofs(state, report)
    _verify_batch(state, report)
    _verify_rounds(state, reached, report)
    for phase in completed:
        _verify_last_review(state, phase, report)


def _verify_results(state: ProjectState, reached: list[Phase], report: AuditReport) -> None:
    status = state.status
    in_force = {(phase.id, name) for phase in reached for name in phase.checks}
    for phase_id, results in status.checks.items():
        for name, result in results.items():
            statement = statements.of_result(status.id, phase_id, name, result)
            fault = _fault(state, result.signature, statement, report)
            if fault is None:
                continue
            finding = f"the check {name} of {phase_id} {fault}"
            if (phase_id, name) in in_force:
                report.gaps.append(finding)
            else:
                report.notes.append(f"{finding}; nothing rests on it")


def _verify_proofs(state: ProjectState, report: AuditReport) -> None:
    proofs = state.status.proofs
    if proofs is None:
        return
    fault = _fault(state, proofs.signature, statements.of_proofs(state.status.id, proofs), report)
    if fault:
        report.gaps.append(f"the entry for the proofs {fault}")


def _verify_batch(state: ProjectState, report: AuditReport) -> None:
    batch = state.status.batch
    if batch is None:
        return
    fault = _fault(state, batch.signature, statements.of_batch(state.status.id, batch), report)
    if fault:
        report.gaps.append(f"the entry for its batch {fault}")


def _verify_rounds(state: ProjectState, reached: list[Phase], report: AuditReport) -> None:
    """A round from before the key was listed is harmless once its phase is reviewed again.

    If it was changed after that, the later round's signature fails.
    """
    status = state.status
    reached_ids = [phase.id for phase in reached]
    for index, review in enumerate(status.reviews):
        statement = statements.of_review(status.id, review, status.reviews[:index])
        fault = _fault(state, review.signature, statement, report)
        if fault is None:
            continue
        finding = f"review {review.iteration} of {review.plan_phase or review.phase} {fault}"
        is_replaced = any(later.phase == review.phase for later in status.reviews[index + 1 :])
        if is_replaced:
            report.notes.append(f"{finding}; a later review replaces it")
        elif review.phase in reached_ids and not review.void:
            report.gaps.append(finding)
        else:
            report.notes.append(f"{finding}; nothing rests on it")


def _verify_last_review(state: ProjectState, phase: Phase, report: AuditReport) -> None:
    """The log is not signed, so its word that there was a review is not enough."""
    if not state.needs_signed_review(phase):
        return
    review = state.last_round_of(phase)
    if review is None or review.void:
        report.gaps.append(f"{phase.id} has no signed review")
        return
    # A person may edit a document at its gate, and code may change before the last gate.
    if not state.protocol.delivers(phase) or state.protocol.judges_document(phase):
        return
    reviewed = review.digest
    if review.objections and review.answered:
        reviewed = review.answered
    if reviewed != state.judged_digest(phase):
        report.gaps.append(f"the last review of {phase.id} is of other content")


def _fault(
    state: ProjectState, signature: str | None, statement: bytes, report: AuditReport
) -> str | None:
    """Say what is wrong with a signature. If nothing is, add its signer to the report."""
    content = state.content
    if not signature:
        return f"is not signed, and {SIGNERS_FILE} on {content.base} requires that"
    signer = content.evidence_signer(signature, statement)
    if signer is None:
        return f"has no valid signature by an evidence key in {SIGNERS_FILE} on {content.base}"
    if signer not in report.evidence_signers:
        report.evidence_signers.append(signer)
    return None
