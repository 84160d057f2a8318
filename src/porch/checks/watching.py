"""Runs a test command, and learns which tests and which lines it ran."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from porch.checks.shell import CommandResult, Shell
from porch.runners.base import Observation, Request, combined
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
    _seen: list[Observation] = field(default_factory=list)

    @property
    def observation(self) -> Observation | None:
        """None if no runner that porch knows has run."""
        return combined(self._seen)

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
            result = watched.run(
                command.text, timeout=timeout, cwd=command.folder, copy_to=request.output
            )
            for runner in RUNNERS:
                observation = runner.read(request)
                if observation is not None:
                    self._seen.append(observation)
        return result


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
