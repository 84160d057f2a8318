"""Verifies that each required check ran as the base requires, and passed on the final content."""

from porch import secret_scan
from porch.audit.report import AuditReport
from porch.checks.runner import applies
from porch.config.layers import CONFIG_FILE
from porch.engine.position import DueCheck, Position
from porch.evidence import batches
from porch.project.content import ProjectState
from porch.protocol.model import Phase
from porch.status.log import LogEvent
from porch.status.model import Result


def verify(
    state: ProjectState, completed: list[Phase], report: AuditReport, *, was_rewritten: bool
) -> None:
    """Work that `was_rewritten` was squashed or rebased, so the checked tree may be gone."""
    status = state.status
    final = {due.key: due for due in final_checks(state, completed)}
    every = {}
    for phase in completed:
        for name, check in phase.checks.items():
            every[phase.id, name] = DueCheck(phase, name, check)
    every.update(final)
    preapproved = {moment.phase for moment in status.log if moment.event == LogEvent.PRE_APPROVED}

    for key, due in every.items():
        label = f"the check {due.name} of {due.phase.id}"
        is_final = key in final
        result = state.recorded_result(due)
        if result is None:
            # A pre-approved phase is passed over, with its checks. Codev records none at all.
            is_expected = status.has_full_log and (is_final or due.phase.id not in preapproved)
            if is_expected or _must_be_signed(state, due, is_final):
                report.gaps.append(f"{label} never ran")
            continue
        if is_final:
            _verify_in_batch(state, due, result, label, report)
        # The batch has run the commands on the newer base, and the rest judge the work alone.
        is_replaced = was_rewritten and status.batch is not None and not due.kind.proves_fix
        fault = _fault(state, due, result, is_final)
        if fault:
            report.gaps.append(f"{label} {fault}")
        elif is_final and not is_replaced and result.digest != due.digest(state.content):
            _report_other_content(state, label, report, was_rewritten)
        else:
            _note_weakness(state, due, result, label, report)


def final_checks(state: ProjectState, completed: list[Phase]) -> list[DueCheck]:
    """Return the checks whose results must be about the audited content itself."""
    for phase in completed:
        if state.protocol.delivers(phase):
            at_delivery = state.status.model_copy(update={"phase": phase.id})
            return Position(state.protocol, at_delivery).due_checks
    if state.step in ("gate", "approved"):
        return state.due_checks
    return []


def _verify_in_batch(
    state: ProjectState, due: DueCheck, own: Result, label: str, report: AuditReport
) -> None:
    """A command that ran on the work must have run on its batch too."""
    batch = state.status.batch
    if batch is None or not own.command or not batches.is_run_on_batch(due):
        return
    result = batch.checks.get(due.name)
    fault: str | None = "never ran"
    if result:
        fault = _fault(state, due, result, is_final=True)
    if fault:
        report.gaps.append(f"in its batch, {label} {fault}")


def _must_be_signed(state: ProjectState, due: DueCheck, is_final: bool) -> bool:
    """The log is not signed, so where results are, it cannot excuse a missing one."""
    if not state.content.signs_evidence:
        return False
    if is_final:
        return True
    return state.status.has_full_log and due.phase.id not in state.content.preapproved


def _fault(state: ProjectState, due: DueCheck, result: Result, is_final: bool) -> str | None:
    """Say why a result is not what the base asks for, whatever content it was about."""
    base = state.content.base
    if not due.accepts(result):
        return "failed"
    if result.outcome == "skipped" and not due.check.skip:
        return f"was skipped, which {CONFIG_FILE} on {base} does not allow"
    if result.outcome == "not applicable" and is_final and _must_run(state, due):
        return f"was not applicable, it says, but {base} requires it"
    # The record holds a command with its secrets masked.
    ran = secret_scan.masked(result.command or "")
    required = secret_scan.masked(due.check.command or "")
    if ran and required and ran != required:
        return f"ran `{ran}`, and {base} requires `{required}`"
    return None


def _must_run(state: ProjectState, due: DueCheck) -> bool:
    return applies(due.check, state.content) and not due.kind.may_be_absent


def _report_other_content(
    state: ProjectState, label: str, report: AuditReport, was_rewritten: bool
) -> None:
    if was_rewritten:
        base = state.content.base
        report.notes.append(f"{label} ran before the work was put onto a newer {base}")
    else:
        again = f"`porch run {state.status.id}` runs it again"
        report.gaps.append(f"{label} ran on other content; {again}")


def _note_weakness(
    state: ProjectState, due: DueCheck, result: Result, label: str, report: AuditReport
) -> None:
    if result.outcome in ("skipped", "not proven", "failed"):
        report.notes.append(f"{label}: {result.outcome} ({result.detail})")
    elif result.command and result.rule != due.check.rule:
        base = state.content.base
        report.notes.append(f"{label} ran `{result.command}`, by settings that are not on {base}")
