"""Runs the checks again on the audited content, and compares their results with the record's."""

from contextlib import closing
from functools import partial

from porch import secret_scan
from porch.audit import checks, scratch
from porch.audit.delivered import Delivered
from porch.audit.report import AuditReport, Rerun
from porch.audit.scratch import Scratch
from porch.checks import suite
from porch.checks.runner import CheckReport, Runner
from porch.engine.position import DueCheck
from porch.errors import PorchError, Stopped
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.slots import CheckSlot
from porch.protocol.model import Phase
from porch.status.model import Outcome, Result
from porch.status.proofs import Counts


def verify(
    project: Project,
    delivered: Delivered,
    completed: list[Phase],
    trusted: str,
    report: AuditReport,
) -> None:
    """`trusted` is the base's ref."""
    state = delivered.state
    due_checks = checks.final_checks(state, completed) or state.due_checks
    # Whether a pull request was open is no fact about the content.
    due_checks = [due for due in due_checks if not due.kind.needs_pull_request]
    if not any(state.recorded_result(due) for due in due_checks):
        report.notes.append("no check has a result yet, so none was run again")
        return
    slot = CheckSlot(project)
    try:
        with scratch.checkout(project, delivered, trusted) as place, closing(slot):
            slot.take(project.raise_if_stopped)
            runner = _runner(project, state, place)
            # One at a time, since the runner starts no check after one has failed.
            for due in sorted(due_checks, key=lambda due: due.kind.order):
                _run_again(project, runner, state, due, report)
    except Stopped:
        raise
    except PorchError as error:
        report.gaps.append(f"the checks cannot be run again: {error.message}")


def _runner(project: Project, state: ProjectState, place: Scratch) -> Runner:
    def starting(due: DueCheck, command: str) -> None:
        project.say("step", f"{due.name}: {command.strip()}")

    def pull_request() -> tuple[Outcome, str]:
        return "not applicable", "an audit does not ask the forge"

    return Runner(
        state,
        state.content,
        place.config,
        place.commands,
        place.shell,
        place.private,
        pull_request,
        starting,
        lambda check_report: None,
        partial(scratch.restore, place.shell.root, state.content),
        fresh=True,
        cache_results=False,
    )


def _run_again(
    project: Project, runner: Runner, state: ProjectState, due: DueCheck, report: AuditReport
) -> None:
    label = f"the check {due.name} of {due.phase.id}"
    recorded = state.recorded_result(due)
    try:
        [again] = runner.run([due])
    except Stopped:
        raise
    except PorchError as error:
        report.reruns.append(Rerun(due.phase.id, due.name, recorded, None))
        report.gaps.append(f"{label} cannot be run again: {error.message}")
        return
    report.reruns.append(Rerun(due.phase.id, due.name, recorded, again.result))
    if again.output:
        project.say("output", again.output)
    if recorded is None:
        return  # Where one is required, the rest of the audit says so.

    gap = None
    if again.missing_tool:
        gap = f"cannot be run again: {again.result.detail}"
    elif recorded.outcome == "passed" and _claims_this_content(state, due, recorded):
        gap = _why_pass_does_not_hold(again)
    if gap:
        report.gaps.append(f"{label} {gap}")
    else:
        report.notes += [f"{label} {text}" for text in _differences(recorded, again.result)]


def _claims_this_content(state: ProjectState, due: DueCheck, recorded: Result) -> bool:
    """While the builder is at work, a result may be about what it has since changed."""
    if state.step in ("build", "check", "answer") and not state.phase.after_merge:
        return state.status.finished or recorded.digest == due.digest(state.content)
    return True


def _why_pass_does_not_hold(again: CheckReport) -> str | None:
    result = again.result
    if result.outcome == "failed":
        return f"is recorded as passed, and fails when run again: {result.detail}"
    if result.outcome in ("skipped", "not applicable"):
        return f"is recorded as passed, and cannot be run again: {result.detail}"
    if result.outcome == "not proven" and suite.runs_tests(again.due):
        return f"is recorded as passed, and is not proven when run again: {result.detail}"
    return None


def _differences(recorded: Result, now: Result) -> list[str]:
    found = []
    if recorded.outcome != now.outcome:
        found.append(f"is recorded as {recorded.outcome}, and is {now.outcome} when run again")
    command = secret_scan.masked(now.command or "")
    if recorded.command and command and recorded.command != command:
        found.append(f"ran `{recorded.command}`, and was run again as `{command}`")
    if recorded.tests and recorded.tests != now.tests:
        before, after = _counted(recorded.tests), _counted(now.tests)
        found.append(f"had {before}, and has {after} when run again")
    return found


def _counted(counts: Counts | None) -> str:
    if counts is None:
        return "no count of tests"
    return f"{counts.passed} passed, {counts.failed} failed and {counts.skipped} skipped"
