"""Runs the checks that are due, in order, until one fails."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from porch import globs, process
from porch.checks import builtin, regression
from porch.checks.baseline import MISSING_PROGRAM_STATUSES, Baseline
from porch.checks.detect import detected_command
from porch.checks.shell import CommandResult, Shell
from porch.config.model import Config
from porch.engine.situation import DueCheck, Situation
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.protocol.model import Check
from porch.status.model import Outcome, Result
from porch.status.times import timestamp

NO_TEST_COMMAND = PorchError(
    "porch found no way to run this repository's tests.",
    'Set one in .codev/config.json: {"porch": {"checks": {"tests": {"command": "make test"}}}}. '
    'To go without, use {"skip": true}; every gate will say so.',
)


class CheckReport(NamedTuple):
    """A check's result, with what the record does not keep about it."""

    due: DueCheck
    result: Result
    reused: bool = False
    """Whether this is an earlier pass on the same content."""
    output: str = ""
    """The end of what a failing command printed."""
    missing_tool: bool = False
    """Whether the failure is the machine's, so that no agent can mend it."""

    @property
    def failed(self) -> bool:
        return not self.due.accepts(self.result)


def command_of(name: str, check: Check, main: Path, root: Path) -> str | None:
    """Return the command that a check runs in the checkout `root`: its own, or one detected."""
    if check.command:
        return check.command
    purpose = check.kind(name).detects
    if purpose is None:
        return None
    # Detection looks at the main checkout, which the builder does not control.
    command = detected_command(main / (check.cwd or ""), purpose)
    if command is None:
        return None
    # A worktree has `python` in its .venv, but many systems have only `python3`.
    if root == main and command.startswith("python ") and not shutil.which("python"):
        return command.replace("python", "python3", 1)
    return command


def applies(check: Check, content: ContentDigests) -> bool:
    """Return whether the change touches the check's `paths`. A check with none always applies."""
    if not check.paths:
        return True
    return any(globs.matches(changed.path, check.paths) for changed in content.files)


def log_path(private: Path, due: DueCheck) -> Path:
    """Return the file that holds the output of the check's last run."""
    return private / "checks" / f"{due.phase.id}.{due.name}.log"


class Runner(NamedTuple):
    """Runs checks on one state of a project's content."""

    situation: Situation
    content: ContentDigests
    config: Config
    shell: Shell
    private: Path
    """The project's uncommitted folder, for logs and cached results."""
    pull_request: Callable[[], tuple[Outcome, str]]
    """Says whether the pull request exists, with a detail for the record."""
    starting: Callable[[DueCheck, str], None]
    """Called before a slow check, with what it is about to run."""
    finished: Callable[[CheckReport], None]
    fresh: bool = False
    """Whether to run a check even though it has passed on this content."""
    cache_results: bool = True
    """Whether to cache results for later runs."""

    def run(self, checks: list[DueCheck]) -> list[CheckReport]:
        """Return a report for each check that ran. None starts after one has failed."""
        reports: list[CheckReport] = []
        for batch in _batches(checks):
            reports += process.in_parallel(self._reuse_or_perform, batch)
            if any(report.failed for report in reports):
                break
        return reports

    def _reuse_or_perform(self, due: DueCheck) -> CheckReport:
        earlier = self._earlier_result(due)
        if earlier and earlier.outcome == "passed":
            report = CheckReport(due, earlier, reused=True)
        else:
            report = self._perform(due)
            if self.cache_results and due.kind.reusable:
                write_atomic(self._cache_file(due), report.result.model_dump_json())
        self.finished(report)
        return report

    def _earlier_result(self, due: DueCheck) -> Result | None:
        """Return the last result for this content and rule, if reuse is allowed."""
        may_reuse = due.kind.reusable and due.check.cache
        if self.fresh or not may_reuse:
            return None
        # The cache comes first, since `porch check` writes there and not to the record.
        cache_file = self._cache_file(due)
        if cache_file.exists():
            cached = Result.model_validate_json(cache_file.read_bytes())
            if cached.digest == due.digest(self.content) and cached.rule == due.check.rule:
                return cached
        return self.situation.result(due)

    def _perform(self, due: DueCheck) -> CheckReport:
        if due.check.skip:
            return self._report(due, "skipped", "skip is set")
        if not applies(due.check, self.content):
            paths = ", ".join(due.check.paths)
            return self._report(due, "not applicable", f"the change touches none of {paths}")
        if due.kind.method == "command":
            return self._run_command(due)
        if due.kind.method == "regression":
            return self._report(due, *self._prove_regression(due))
        if due.kind.method == "pull_request":
            return self._report(due, *self.pull_request())
        problem = builtin.problem(due, self.content)
        if problem:
            return self._report(due, "failed", problem)
        return self._report(due, "passed", None)

    def _run_command(self, due: DueCheck) -> CheckReport:
        check = due.check
        command = self._command(due)
        if not command:
            if not due.kind.may_be_absent:
                raise NO_TEST_COMMAND
            return self._report(due, "not applicable", "this repository has no build command")
        if not (self.shell.root / (check.cwd or "")).is_dir():
            return self._report(due, "failed", f"its directory, {check.cwd}, does not exist")

        # The result is about the content as it is before the command can touch it.
        digest = due.digest(self.content)
        self.starting(due, command)
        log = log_path(self.private, due)
        ran = self.shell.run(command, timeout=check.timeout, cwd=check.cwd, log=log)
        result = Result(
            outcome="passed" if ran.status == 0 else "failed",
            digest=digest,
            rule=check.rule,
            at=timestamp(),
            command=command,
            seconds=ran.seconds,
        )
        if ran.status == 0:
            return CheckReport(due, result)
        result.detail, missing_tool = self._explain_failure(due, command, ran)
        return CheckReport(due, result, output=ran.tail, missing_tool=missing_tool)

    def _explain_failure(self, due: DueCheck, command: str, ran: CommandResult) -> tuple[str, bool]:
        """Return why a command failed, and whether the machine is at fault and not the change."""
        if ran.status is None:
            return f"timed out after {due.check.timeout:g} s", False
        detail = f"exit status {ran.status}"
        if due.check.optional:
            return detail, False
        status_on_base = self._baseline().status(self._with_build(due))
        if status_on_base == ran.status and self._lacks_tool(command, ran):
            return "a tool that it needs is not installed", True
        if status_on_base:
            detail += "; it fails on the base as well, without this change"
        return detail, False

    def _lacks_tool(self, command: str, ran: CommandResult) -> bool:
        output = ran.tail
        # A script that the change adds is missing on the base too, but the builder can mend it.
        for changed in self.content.files:
            if changed.kind == "A" and changed.path in output:
                return False
        if ran.status in MISSING_PROGRAM_STATUSES:
            return True
        module = re.search(r"-m (\w+)", command)
        return module is not None and f"No module named {module[1]}" in output

    def _prove_regression(self, due: DueCheck) -> tuple[Outcome, str]:
        tests = self._tests_check()
        if tests is None or tests.check.skip or not self._command(tests):
            return "not proven", "there is no tests check to prove it with"
        if not applies(tests.check, self.content):
            return "not proven", "the tests check does not apply to this change"
        self.starting(due, "the new tests, on the base code")
        return regression.prove(self.content, self._baseline(), self._with_build(tests))

    def _tests_check(self) -> DueCheck | None:
        for due in self.situation.due_checks:
            if due.kind.detects == "tests":
                return due
        return None

    def _with_build(self, due: DueCheck) -> list[Check]:
        """Return the commands that reproduce a check in a fresh checkout: the build comes first."""
        steps = []
        if due.kind.detects != "build":
            for other in self.situation.due_checks:
                if other.kind.detects == "build" and not other.check.skip:
                    steps.append(other)
        steps.append(due)

        checks = []
        for step in steps:
            command = self._command(step)
            if command:
                cwd, timeout = step.check.cwd, step.check.timeout
                checks.append(Check.model_construct(command=command, cwd=cwd, timeout=timeout))
        return checks

    def _command(self, due: DueCheck) -> str | None:
        return command_of(due.name, due.check, self.shell.main, self.shell.root)

    def _report(self, due: DueCheck, outcome: Outcome, detail: str | None) -> CheckReport:
        result = Result(
            outcome=outcome,
            digest=due.digest(self.content),
            rule=due.check.rule,
            at=timestamp(),
            detail=detail,
        )
        return CheckReport(due, result)

    def _cache_file(self, due: DueCheck) -> Path:
        return log_path(self.private, due).with_suffix(".json")

    def _baseline(self) -> Baseline:
        return Baseline(self.content, self.config, self.shell, self.private)


def _batches(checks: list[DueCheck]) -> list[list[DueCheck]]:
    """Put the checks in order. Neighbours that are marked `parallel` share a batch."""
    batches: list[list[DueCheck]] = []
    follows_parallel = False
    for due in sorted(checks, key=lambda due: due.kind.order):
        if due.check.parallel and follows_parallel:
            batches[-1].append(due)
        else:
            batches.append([due])
        follows_parallel = due.check.parallel
    return batches
