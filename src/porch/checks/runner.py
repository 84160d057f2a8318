"""Runs the checks that are due, in order, until one fails."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from porch import globs, process
from porch.checks import builtin
from porch.checks.baseline import Baseline
from porch.checks.detect import detected
from porch.checks.shell import Shell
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


@dataclass(frozen=True)
class CheckReport:
    due: DueCheck
    result: Result
    reused: bool = False
    output: str = ""
    """The end of what a failing command printed."""
    obstacle: bool = False
    """Whether the failure is the machine's, so that no agent can mend it."""

    @property
    def failed(self) -> bool:
        return not self.due.accepts(self.result)


def command_of(name: str, check: Check, main: Path, root: Path) -> str | None:
    """Detection looks at the main checkout, which the builder does not control."""
    if check.command or name not in ("build", "tests"):
        return check.command
    command = detected(main / (check.cwd or ""), name)
    if command and command.startswith("python ") and not shutil.which("python") and root == main:
        return command.replace("python", "python3", 1)
    return command


def applies(check: Check, content: ContentDigests) -> bool:
    """Return whether the change touches the check's `paths`. A check with none always applies."""
    if not check.paths:
        return True
    return any(globs.matches(changed.path, check.paths) for changed in content.files)


def log_path(private: Path, due: DueCheck) -> Path:
    return private / "checks" / f"{due.phase.id}.{due.name}.log"


@dataclass(frozen=True)
class Runner:
    now: Situation
    content: ContentDigests
    config: Config
    shell: Shell
    private: Path
    pull_request: Callable[[], tuple[Outcome, str]]
    starting: Callable[[DueCheck, str], None]
    finished: Callable[[CheckReport], None]
    fresh: bool = False
    remember: bool = True

    def run(self, checks: list[DueCheck]) -> list[CheckReport]:
        reports: list[CheckReport] = []
        # What only reads goes first, since it is instant. The regression proof builds on passing tests.
        ordered = sorted(
            checks,
            key=lambda due: {"command": 1, "pull_request": 1, "regression": 2}.get(
                due.kind.method, 0
            ),
        )
        for parallel, neighbours in groupby(ordered, key=lambda due: due.check.parallel):
            for batch in [list(neighbours)] if parallel else [[due] for due in neighbours]:
                reports += process.in_parallel(self._one, batch)
                if any(report.failed for report in reports):
                    return reports
        return reports

    def _one(self, due: DueCheck) -> CheckReport:
        report = self._earlier(due) or self._perform(due)
        if self.remember and due.kind.method in ("command", "regression") and not report.reused:
            write_atomic(self._memo(due), report.result.model_dump_json())
        self.finished(report)
        return report

    def _earlier(self, due: DueCheck) -> CheckReport | None:
        if self.fresh or not due.check.cache or due.kind.method not in ("command", "regression"):
            return None
        memo = self._memo(due)
        result = Result.model_validate_json(memo.read_bytes()) if memo.exists() else None
        if not result or (result.digest, result.rule) != (due.digest(self.content), due.check.rule):
            result = self.now.result(due)
        return (
            CheckReport(due, result, reused=True) if result and result.outcome == "passed" else None
        )

    def _perform(self, due: DueCheck) -> CheckReport:
        check = due.check
        if check.skip:
            return self._report(due, "skipped", "skip is set")
        if not applies(check, self.content):
            return self._report(
                due, "not applicable", f"the change touches none of {', '.join(check.paths)}"
            )
        if due.kind.method == "pull_request":
            return self._report(due, *self.pull_request())
        if due.kind.method == "regression":
            return self._regression(due)
        if due.kind.method != "command":
            problem = builtin.problem(due, self.content)
            return self._report(due, "failed" if problem else "passed", problem)
        if command := self._command(due):
            return self._execute(due, command)
        if due.name == "tests":
            raise NO_TEST_COMMAND
        return self._report(due, "not applicable", "this repository has no build command")

    def _execute(self, due: DueCheck, command: str) -> CheckReport:
        check = due.check
        if not (self.shell.root / (check.cwd or "")).is_dir():
            return self._report(due, "failed", f"its directory, {check.cwd}, does not exist")
        digest = due.digest(self.content)
        self.starting(due, command)
        ran = self.shell.run(
            command, timeout=check.timeout, cwd=check.cwd, log=log_path(self.private, due)
        )
        result = Result(
            outcome="passed",
            digest=digest,
            rule=check.rule,
            at=timestamp(),
            command=command,
            seconds=ran.seconds,
        )
        if ran.status == 0:
            return CheckReport(due, result)
        result.outcome = "failed"
        if ran.status is None:
            result.detail = f"timed out after {check.timeout:g} s"
            return CheckReport(due, result, output=ran.tail)
        on_base = None if check.optional else self._baseline.status(self._built_first(due))
        runner = re.search(r"-m (\w+)", command)
        absent = ran.status in (126, 127) or bool(
            runner and f"No module named {runner[1]}" in ran.tail
        )
        result.detail = f"exit status {ran.status}"
        if obstacle := absent and on_base == ran.status and not self._mentions_new_file(ran.tail):
            result.detail = "a tool that it needs is not installed"
        elif on_base:
            result.detail += "; it fails on the base as well, without this change"
        return CheckReport(due, result, output=ran.tail, obstacle=obstacle)

    def _regression(self, due: DueCheck) -> CheckReport:
        tests = next((it for it in self.now.due_checks if it.name == "tests"), None)
        if not tests or tests.check.skip or not self._command(tests):
            return self._report(due, "not proven", "there is no tests check to prove it with")
        if not applies(tests.check, self.content):
            return self._report(due, "not proven", "the tests check does not apply to this change")
        self.starting(due, "the new tests, on the base code")
        return self._report(due, *self._baseline.regression(self._built_first(tests)))

    def _built_first(self, due: DueCheck) -> list[Check]:
        """The commands that reproduce a check in a fresh checkout."""
        build = [
            it for it in self.now.due_checks if it.name == "build" != due.name and not it.check.skip
        ]
        commands = [(it, self._command(it)) for it in (*build, due)]
        return [
            Check.model_construct(command=command, cwd=it.check.cwd, timeout=it.check.timeout)
            for it, command in commands
            if command
        ]

    def _mentions_new_file(self, output: str) -> bool:
        return any(it.kind == "A" and it.path in output for it in self.content.files)

    def _command(self, due: DueCheck) -> str | None:
        return command_of(due.name, due.check, self.shell.main, self.shell.root)

    def _report(self, due: DueCheck, outcome: Outcome, detail: str | None) -> CheckReport:
        digest = due.digest(self.content)
        return CheckReport(
            due,
            Result(
                outcome=outcome, digest=digest, rule=due.check.rule, at=timestamp(), detail=detail
            ),
        )

    def _memo(self, due: DueCheck) -> Path:
        return log_path(self.private, due).with_suffix(".json")

    @property
    def _baseline(self) -> Baseline:
        return Baseline(self.content, self.config, self.shell, self.private)
