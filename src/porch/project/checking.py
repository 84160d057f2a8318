"""Runs a project's checks, for a run or for a single command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from porch import process
from porch.checks import bytecode, suite
from porch.checks.proofs import prover
from porch.checks.runner import CheckReport, Runner
from porch.engine import events
from porch.engine.situation import DueCheck
from porch.project.check_settings import check_commands
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.shell import set_up_for_checks, tool_shell, undo_edits
from porch.project.slots import CheckSlot
from porch.status.model import Outcome
from porch.status.proofs import Proofs

PR_EXISTS_SECONDS = 60


def run_checks(
    project: Project,
    state: ProjectState,
    checks: list[DueCheck],
    *,
    fresh: bool = False,
    cache_results: bool = True,
) -> list[CheckReport]:
    """Run checks until one fails. With `fresh`, no earlier pass is reused."""
    with _runner(project, state, checks, fresh=fresh, cache_results=cache_results) as runner:
        return runner.run(checks)


def check_and_prove(
    project: Project, state: ProjectState, checks: list[DueCheck]
) -> tuple[list[CheckReport], events.Checked]:
    """Run checks until one fails. If none does, run the proofs that a gate will show."""
    with _runner(project, state, checks, fresh=False, cache_results=True) as runner:
        reports = runner.run(checks)
        proofs = None
        # What is approved is only tested again, for its merge.
        if not first_failure(reports) and not state.is_decided:
            proofs = runner.prove(reports)
    return reports, checked_event(reports, proofs)


def lacks_proofs(project: Project, state: ProjectState) -> bool:
    """Say whether tests have passed for which there are no proofs, or more time is now allowed."""
    for due in filter(suite.runs_tests, state.due_checks):
        result = state.result(due)
        if result and result.command and result.outcome != "failed":
            seconds = project.workspace.config.porch.evidence.seconds
            return not prover.are_current(state.proofs, state, state.content, seconds)
    return False


@contextmanager
def _runner(
    project: Project,
    state: ProjectState,
    checks: list[DueCheck],
    *,
    fresh: bool,
    cache_results: bool,
) -> Iterator[Runner]:
    if any(due.kind.method != "command" and due.phase.document for due in checks):
        project.workspace.require_local_documents()
    process.end_orphans(project.private.processes)
    if any(due.kind.method in ("command", "regression") for due in checks):
        set_up_for_checks(project, state)
        changed = {file.path for file in state.content.files}
        bytecode.forget_compiled(project.location.root, changed)
    slot = CheckSlot(project)

    def starting(due: DueCheck, command: str) -> None:
        slot.take(project.raise_if_stopped)
        project.say("step", f"{due.name}: {command.strip()}")

    # Raising the guard measures the content, before any command can touch the files.
    with tool_shell(project, state) as shell, closing(slot):
        yield Runner(
            state,
            state.content,
            project.workspace.config,
            check_commands(project),
            shell,
            project.private.folder,
            partial(_find_pull_request, project),
            starting,
            partial(_announce, project),
            partial(undo_edits, project, state),
            fresh,
            cache_results,
        )


def checked_event(reports: list[CheckReport], proofs: Proofs | None = None) -> events.Checked:
    return events.Checked({report.due.key: report.result for report in reports}, proofs)


def first_failure(reports: list[CheckReport]) -> CheckReport | None:
    for report in reports:
        if report.failed:
            return report
    return None


def why_it_failed(failure: CheckReport) -> str:
    check = failure.due.name
    if failure.result.command:
        check += f" (`{failure.result.command}`)"
    return f"the check {check} failed: {failure.result.detail}"


def _announce(project: Project, report: CheckReport) -> None:
    result = report.result
    if report.due.kind.only_new and result.outcome == "not applicable" and not result.command:
        return  # Many repositories have no linter, and the gate says so.
    text = f"{report.due.name} {result.outcome}"
    if result.seconds is not None and not report.reused:
        text += f" in {result.seconds:g} s"
    if result.tests:
        text += f": {result.tests}"
    if result.detail:
        text += f" ({result.detail})"
    if report.reused:
        text += " (reused: the content is the same)"
    if result.outcome in ("passed", "not applicable"):
        project.say("good", text)
    elif report.failed:
        project.say("bad", text)
    else:
        project.say("warning", text)
    if report.output:
        project.say("output", report.output)


def _find_pull_request(project: Project) -> tuple[Outcome, str]:
    workspace = project.workspace
    branch = project.location.pull_branch
    if project.location.on_base or branch is None:
        return "not applicable", "the work is on the base branch"
    if workspace.config.forge.pr_exists:
        return _ask_configured_command(project, workspace.config.forge.pr_exists, branch)
    if not workspace.has_hosted_forge:
        return "passed", f"the branch {branch}"
    pull = workspace.forge.find(branch)
    if pull and pull.state != "closed":
        return "passed", f"#{pull.number}"
    return "failed", f"{branch} has no pull request; open it with `porch pr {project.id}`"


def _ask_configured_command(project: Project, command: str, branch: str) -> tuple[Outcome, str]:
    """Run Codev's `forge.pr-exists` in the main checkout. It prints `true`, or a count."""
    workspace = project.workspace
    variables = {"CODEV_BRANCH_NAME": branch}
    for key, value in (workspace.config.forge.model_extra or {}).items():
        variables[f"CODEV_{key.upper().replace('-', '_')}"] = str(value)
    done = process.run(
        ["/bin/sh", "-c", command],
        cwd=workspace.repo.main,
        env=process.environment(**variables),
        timeout=PR_EXISTS_SECONDS,
    )
    answer = done.stdout.decode(errors="replace").strip()
    detail = f"forge.pr-exists says {answer[:50] or 'nothing'}"
    counts_some = answer.isdigit() and int(answer) > 0
    if done.returncode == 0 and (answer == "true" or counts_some):
        return "passed", detail
    return "failed", detail
