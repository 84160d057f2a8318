"""Runs a test command, and learns which tests and which lines it ran."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from porch.checks.shell import CommandResult, Shell
from porch.runners import coverage_reports, junit
from porch.runners.base import Observation, Request, combined
from porch.runners.named_reports import NamedReports
from porch.runners.table import RUNNERS
from porch.toolchains.base import Command


@dataclass
class Watch:
    """Give its `run` to `Script.run`, and then ask for its `observation`."""

    only: Sequence[str] | None = None
    keep_going: bool = False
    lines: Mapping[str, Collection[int]] = field(default_factory=dict)
    junit: Sequence[str] = ()
    """Globs of the JUnit files that the commands write, relative to their folder."""
    coverage: Sequence[str] = ()
    """Likewise, of LCOV and Cobertura files."""

    def __post_init__(self) -> None:
        self._runs: list[Observation] = []
        self._reported_lines: list[Observation] = []
        self._junit_reports = NamedReports("JUnit", self.junit, junit.cases)
        self._coverage_reports = NamedReports("coverage", self.coverage, coverage_reports.lines)

    @property
    def observation(self) -> Observation | None:
        """None if no runner that porch knows has run, and no JUnit report was read."""
        if not self._runs:
            return None
        return combined([*self._runs, *self._reported_lines])

    @property
    def measured_lines(self) -> Mapping[str, Mapping[int, bool]]:
        """The lines of `observation`. A coverage report gives them even where that is None."""
        together = combined([*self._runs, *self._reported_lines])
        if together is None:
            return {}
        return together.lines

    @property
    def problems(self) -> list[str]:
        """A sentence for each named report that is missing or cannot be read."""
        return self._junit_reports.problems + self._coverage_reports.problems

    def run(self, shell: Shell, command: Command, timeout: float) -> CommandResult:
        if command.purpose != "tests":
            return shell.run(command.text, timeout=timeout, cwd=command.folder)
        with tempfile.TemporaryDirectory(prefix="porch-", ignore_cleanup_errors=True) as name:
            scratch = Path(name).resolve()
            request = Request(
                root=shell.root,
                cwd=command.folder,
                folder=scratch / "reports",
                output=scratch / "output",
                only=self.only,
                keep_going=self.keep_going,
                lines=self.lines,
                root_inside=_root_inside(shell),
            )
            request.folder.mkdir()
            watched = replace(shell, variables=_variables(shell, request), exchange=request.folder)
            self._junit_reports.note_existing(request)
            self._coverage_reports.note_existing(request)
            result = watched.run(
                command.text, timeout=timeout, cwd=command.folder, copy_to=request.output
            )
            self._read(request)
        return result

    def _read(self, request: Request) -> None:
        runs = []
        for runner in RUNNERS:
            observation = runner.read(request)
            if observation is not None:
                runs.append(observation)
        reports = self._junit_reports.read_new(request)
        if reports:
            # The reports hold the same tests, which must not count twice.
            runs = [run._replace(cases=()) for run in runs]
            runs += [Observation(cases) for cases in reports]
        self._runs += runs
        for lines in self._coverage_reports.read_new(request):
            self._reported_lines.append(Observation(lines=lines))


def _root_inside(shell: Shell) -> Path | None:
    if shell.sandbox is None:
        return None
    return shell.sandbox.inside(shell.root)


def _variables(shell: Shell, request: Request) -> dict[str, str]:
    variables = dict(shell.variables)
    usual = dict(os.environ)
    if shell.sandbox:
        # A runner adds to a variable's value, and must not carry in one that the sandbox keeps out.
        usual = shell.sandbox.inherited_variables()
    usual |= shell.toolchain(request.cwd)
    for runner in RUNNERS:
        variables |= runner.prepare(request, usual | variables)
    return variables
