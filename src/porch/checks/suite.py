"""The checks that run tests: what their runners reported, and the proofs that build on that."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from porch.checks import symptoms
from porch.checks.baseline import Baseline
from porch.checks.commands import CheckCommands, Script
from porch.checks.proofs import coverage, prover
from porch.checks.proofs.sides import Sides
from porch.checks.shell import CommandResult
from porch.checks.watching import Watch
from porch.engine.situation import DueCheck, Situation
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.runners.base import Case, Observation, combined
from porch.status.model import Result
from porch.status.proofs import Counts, Listed, Proofs
from porch.toolchains.base import Command
from porch.toolchains.table import ECOSYSTEMS

NO_TEST_RAN = "no test ran"


def runs_tests(due: DueCheck) -> bool:
    """Say whether this is `tests`, or a check of the team's own that starts a test runner."""
    if due.kind.method != "command" or due.check.skip:
        return False
    if due.kind.detects or due.kind.only_new:
        return due.kind.detects == "tests"
    if due.check.junit or due.check.coverage:
        return True
    runners = [ecosystem.runners for ecosystem in ECOSYSTEMS if ecosystem.runners]
    return any(re.search(pattern, due.check.command or "") for pattern in runners)


def counts(observation: Observation) -> Counts:
    outcomes = [case.outcome for case in observation.cases]
    return Counts(
        passed=outcomes.count("passed") + outcomes.count("flaky"),
        failed=outcomes.count("failed") + outcomes.count("not loaded"),
        skipped=outcomes.count("skipped"),
    )


class Suite:
    """The tests of one state of a project's content. `private` is the project's folder."""

    def __init__(
        self,
        situation: Situation,
        content: ContentDigests,
        commands: CheckCommands,
        baseline: Baseline,
        private: Path,
    ) -> None:
        self._situation = situation
        self._content = content
        self._commands = commands
        self._baseline = baseline
        self._folder = private / "checks"

    def watch(self, due: DueCheck, *, with_lines: bool) -> Watch:
        lines = {}
        if with_lines:
            lines = coverage.lines_to_watch(self._sides_by_name)
        return Watch(lines=lines, junit=due.check.junit, coverage=due.check.coverage)

    def why_no_pass(self, due: DueCheck, result: CommandResult, watch: Watch) -> str | None:
        """Say why a command that exited 0 has not shown that the tests pass."""
        observation = watch.observation
        if observation is None:
            sign = symptoms.sign_of_no_tests(result)
            if sign:
                return f"{NO_TEST_RAN}: {sign}"
            if not symptoms.has_run_tests(result) and self._base_cases([due]):
                return f"{NO_TEST_RAN}: the command no longer starts the runner of the base"
            return None
        tally = counts(observation)
        if observation.is_cut_short:
            return "the test runner was cut short, and exited 0"
        if tally.failed:
            return f"the command exited 0, though {tally.failed} of its tests failed"
        if tally.skipped and not tally.passed:
            return f"{NO_TEST_RAN}: all {tally.skipped} are skipped"
        if not tally.passed and not symptoms.has_run_tests(result):
            return NO_TEST_RAN
        return None

    def note(self, due: DueCheck, result: Result, watch: Watch, earlier: Result | None) -> None:
        """Add what the runner reported to a result. `earlier` is the last one for this content."""
        observation = watch.observation
        flaky = []
        if observation:
            result.tests = counts(observation)
            flaky = [case.id for case in observation.cases if case.outcome == "flaky"]
        has_failed_before = earlier is not None and earlier.outcome == "failed"
        if result.outcome == "passed":
            before = self.observation(due)
            if has_failed_before and before:
                flaky += [case.id for case in before.cases if case.outcome == "failed"]
            if earlier and earlier.flaky:
                flaky += earlier.flaky.names
            if flaky or has_failed_before or (earlier and earlier.flaky):
                result.flaky = Listed.of(flaky)
        if observation is None and watch.measured_lines:
            observation = Observation(lines=watch.measured_lines)
        self._keep(due, observation)

    def _keep(self, due: DueCheck, observation: Observation | None) -> None:
        """The proofs need it, also where a pass is reused."""
        write_atomic(self._file(due), json.dumps([self._key(due), observation]))
        if observation and observation.cases and not observation.is_cut_short:
            # Once this has landed, it is the base of other projects.
            self._baseline.keep_cases(self._script(due), self._content.code, observation.cases)

    def observation(self, due: DueCheck) -> Observation | None:
        """Return what the check's last run reported, if that was on this content."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            key, (cases, lines, is_cut_short) = json.loads(self._file(due).read_bytes())
            if key == self._key(due):
                by_number = {}
                for path, ran in lines.items():
                    by_number[path] = {int(line): ran[line] for line in ran}
                return Observation([Case(*case) for case in cases], by_number, is_cut_short)
        return None

    def sides(self, checks: Sequence[DueCheck]) -> Sides:
        observation = self._combined(checks)
        if observation is None or not observation.cases:
            return self._sides_by_name
        files = {case.file for case in observation.cases}
        return Sides(self._content, self._sides_by_name.commands, files)

    def prove(
        self,
        checks: Sequence[DueCheck],
        build: Script,
        seconds: float,
        starting: Callable[[str], None],
    ) -> Proofs:
        """Run the proofs with these checks, which have passed."""
        script = build
        junit: list[str] = []
        for due in checks:
            script = script.then(self._script(due))
            junit += due.check.junit
        proving = prover.Prover(
            self.sides(checks),
            self._baseline,
            script,
            junit,
            self._combined(checks),
            self._base_cases(checks),
            self._folder,
            seconds,
            starting,
        )
        digest = prover.digest(self._situation, self._content)
        return proving.prove(digest, fix_must_be_proven=prover.needs_fix(self._situation))

    @cached_property
    def _sides_by_name(self) -> Sides:
        return Sides(self._content, commands_of(self._situation, self._commands))

    def _combined(self, checks: Sequence[DueCheck]) -> Observation | None:
        observations = [self.observation(due) for due in checks]
        return combined([one for one in observations if one is not None])

    def _base_cases(self, checks: Sequence[DueCheck]) -> list[Case] | None:
        cases: list[Case] = []
        for due in checks:
            known = self._baseline.known_cases(self._script(due))
            if known is None:
                return None
            cases += known
        return cases

    def _script(self, due: DueCheck) -> Script:
        return self._commands.script(due.name, due.check)

    def _key(self, due: DueCheck) -> str:
        return f"{self._content.code} {due.check.rule}"

    def _file(self, due: DueCheck) -> Path:
        return self._folder / f"{due.phase.id}.{due.name}.cases"


def commands_of(situation: Situation, commands: CheckCommands) -> list[Command]:
    """Return the commands that run the tests."""
    found: list[Command] = []
    for due in filter(runs_tests, situation.due_checks):
        found += commands.script(due.name, due.check).commands
    return found
