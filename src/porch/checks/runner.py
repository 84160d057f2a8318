"""Runs the checks that are due, in order, until one fails."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from porch import globs, process
from porch.checks import builtin, regression, suite, symptoms
from porch.checks.baseline import Baseline
from porch.checks.commands import NO_TEST_COMMAND, CheckCommands, Script
from porch.checks.linting import Linters, Verdict
from porch.checks.proofs import prover
from porch.checks.shell import CommandResult, Shell
from porch.checks.watching import Watch
from porch.config.model import Config
from porch.engine.situation import DueCheck, Situation
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.protocol.model import Check
from porch.status.model import Outcome, Result
from porch.status.proofs import Proofs
from porch.status.times import timestamp

FAILS_ON_BASE = "it fails on the base as well, without this change"

_ABSENT = {"build": "build command", "lint": "linter", "types": "type checker"}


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
    commands: CheckCommands
    shell: Shell
    private: Path
    """The project's uncommitted folder, for logs and cached results."""
    pull_request: Callable[[], tuple[Outcome, str]]
    """Says whether the pull request exists, with a detail for the record."""
    starting: Callable[[DueCheck, str], None]
    """Called before a slow check, with what it is about to run."""
    finished: Callable[[CheckReport], None]
    undo_edits: Callable[[], None]
    """Puts back the files that a linter has rewritten."""
    fresh: bool = False
    """Whether to run a check even though it has passed on this content."""
    cache_results: bool = True
    """Whether to cache results for later runs."""
    asks_base: bool = True
    """Whether a command that fails is also run on the base, to say whose fault that is."""

    def run(self, checks: list[DueCheck]) -> list[CheckReport]:
        """Return a report for each check that ran. None starts after one has failed."""
        reports: list[CheckReport] = []
        for batch in _batches(checks):
            reports += process.in_parallel(self._reuse_or_perform, batch)
            if any(report.failed for report in reports):
                break
        return reports

    def prove(self, reports: list[CheckReport]) -> Proofs | None:
        """Run the proofs for these results, unless that is done. None if no tests were run."""
        checks = []
        for report in reports:
            has_run = report.result.command and report.result.outcome != "failed"
            if has_run and suite.runs_tests(report.due):
                checks.append(report.due)
        if not checks:
            return None
        return self._proofs(checks)

    def _proofs(self, checks: list[DueCheck]) -> Proofs:
        seconds = self.config.porch.evidence.seconds
        cache_file = self.private / "checks" / "proofs.json"
        known = [self.situation.proofs]
        if cache_file.exists():
            known.insert(0, Proofs.model_validate_json(cache_file.read_bytes()))
        for proofs in known:
            is_current = prover.are_current(proofs, self.situation, self.content, seconds)
            if proofs and is_current and not self.fresh:
                return proofs
        starting = partial(self.starting, checks[0])
        proofs = self._suite().prove(checks, self._build(), seconds, starting)
        if self.cache_results:
            write_atomic(cache_file, proofs.model_dump_json())
        return proofs

    def _reuse_or_perform(self, due: DueCheck) -> CheckReport:
        earlier = None
        if not self.fresh and due.check.cache:
            earlier = self._earlier_result(due)
        # What a linter finds on the base too would only be found again.
        reusable = ("passed", "not proven") if due.kind.only_new else ("passed",)
        if earlier and earlier.outcome in reusable:
            report = CheckReport(due, earlier, reused=True)
        else:
            report = self._perform(due)
            if self.cache_results and due.kind.reusable:
                write_atomic(self._cache_file(due), report.result.model_dump_json())
        self.finished(report)
        return report

    def _earlier_result(self, due: DueCheck) -> Result | None:
        """Return the last result for this content and rule, if it is of a kind that is kept."""
        if not due.kind.reusable:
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
        if not (self.shell.root / (check.cwd or "")).is_dir():
            return self._report(due, "failed", f"its directory, {check.cwd}, does not exist")
        script = self._script(due)
        if not script.commands:
            if not due.kind.may_be_absent:
                raise NO_TEST_COMMAND
            absent = _ABSENT[str(due.kind.detects)]
            return self._report(due, "not applicable", f"this repository has no {absent}")

        # The result is about the content as it is before the command can touch it.
        digest = due.digest(self.content)
        self.starting(due, script.text)
        watch = None
        if suite.runs_tests(due):
            watch = self._suite().watch(due, with_lines=self.config.porch.evidence.seconds > 0)
        if due.kind.only_new:
            verdict = self._lint(due, script)
        else:
            verdict = self._run_script(due, script, watch)
        result = Result(
            outcome=verdict.outcome,
            digest=digest,
            rule=check.rule,
            at=timestamp(),
            command=script.text,
            seconds=verdict.seconds,
            detail=verdict.detail or None,
        )
        if watch:
            self._suite().note(due, result, watch, self._earlier_result(due))
        return CheckReport(due, result, output=verdict.output, missing_tool=verdict.missing_tool)

    def _lint(self, due: DueCheck, script: Script) -> Verdict:
        build = self._build()
        linters = Linters(self.content, self.shell, self._baseline(), build, self.undo_edits)
        verdict = linters.judge(script)
        write_atomic(log_path(self.private, due), linters.log)
        return verdict

    def _run_script(self, due: DueCheck, script: Script, watch: Watch | None) -> Verdict:
        ran = script.run(self.shell, watch)
        write_atomic(log_path(self.private, due), ran.output)
        if ran.status == 0:
            doubt = watch and self._suite().why_no_pass(due, ran, watch)
            if doubt:
                return Verdict("not proven", doubt, seconds=ran.seconds)
            problems = watch.problems if watch else []
            return Verdict("passed", " ".join(problems), seconds=ran.seconds)
        detail, missing_tool = self._explain_failure(due, script, ran)
        return Verdict("failed", detail, ran.tail, missing_tool, ran.seconds)

    def _explain_failure(
        self, due: DueCheck, script: Script, ran: CommandResult
    ) -> tuple[str, bool]:
        """Return why a command failed, and whether the machine is at fault and not the change."""
        if ran.status is None:
            return f"timed out after {due.check.timeout:g} s", False
        detail = f"exit status {ran.status}"
        if due.check.optional or not self.asks_base:
            return detail, False
        on_base = self._baseline().compare(self._with_build(due), ran)
        if on_base is None or not on_base.status:
            return detail, False
        if on_base.status == ran.status and self._lacks_tool(script, ran, on_base):
            return "a tool that it needs is not installed", True
        return f"{detail}; {FAILS_ON_BASE}", False

    def _lacks_tool(self, script: Script, ran: CommandResult, on_base: CommandResult) -> bool:
        # A script that the change adds is missing on the base too, but the builder can mend it.
        for changed in self.content.files:
            if changed.kind == "A" and changed.path in ran.tail:
                return False
        return all(symptoms.lacks_program(script.text, result) for result in (ran, on_base))

    def _prove_regression(self, due: DueCheck) -> tuple[Outcome, str]:
        tests = self._tests_check()
        if tests is None or tests.check.skip or not self._script(tests).commands:
            return "not proven", "there is no tests check to prove it with"
        if not applies(tests.check, self.content):
            return "not proven", "the tests check does not apply to this change"
        checks = []
        for other in self.situation.due_checks:
            if suite.runs_tests(other) and applies(other.check, self.content):
                checks.append(other)
        proof = self._proofs(checks).new_tests
        assert proof
        return regression.judge(self._suite().sides(checks), proof)

    def _tests_check(self) -> DueCheck | None:
        for due in self.situation.due_checks:
            if due.kind.detects == "tests":
                return due
        return None

    def _with_build(self, due: DueCheck) -> Script:
        """Return what reproduces a check in a fresh checkout: the build comes first."""
        if due.kind.detects == "build":
            return self._script(due)
        return self._build().then(self._script(due))

    def _build(self) -> Script:
        for due in self.situation.due_checks:
            if due.kind.detects == "build" and not due.check.skip:
                return self._script(due)
        return Script([], 0)

    def _script(self, due: DueCheck) -> Script:
        return self.commands.script(due.name, due.check)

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

    def _suite(self) -> suite.Suite:
        return suite.Suite(
            self.situation, self.content, self.commands, self._baseline(), self.private
        )

    def _baseline(self) -> Baseline:
        return Baseline(self.content, self.config, self.shell, self.private, fresh=self.fresh)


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
