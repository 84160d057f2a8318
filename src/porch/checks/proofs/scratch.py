"""Runs the tests on a mixture of the base and the change, in one scratch worktree."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from porch.checks import symptoms
from porch.checks.baseline import Baseline
from porch.checks.commands import Script
from porch.checks.shell import CommandResult, Shell
from porch.checks.watching import Watch
from porch.errors import PorchError
from porch.files import write_atomic
from porch.runners.base import Case, Observation

# For runners that porch does not know.
_NOT_LOADED = (
    r"ImportError|ModuleNotFoundError|Cannot find module|ERR_MODULE_NOT_FOUND|LoadError"
    r"|does not provide an export|cannot find symbol|undefined reference|error CS\d|error\[E\d"
    r"|uninitialized constant|Call to undefined|UndefinedFunctionError"
)


class NotMeasured(Exception):
    """The tests cannot be tried. The message says why."""


class Run(NamedTuple):
    result: CommandResult
    observation: Observation | None

    @property
    def cases(self) -> Sequence[Case]:
        if self.observation is None:
            return ()
        return self.observation.cases

    @property
    def failing(self) -> list[Case]:
        return [case for case in self.cases if case.outcome in ("failed", "not loaded")]

    @property
    def is_whole(self) -> bool:
        """Whether the command came to its end, and so did each runner."""
        if self.observation and self.observation.is_cut_short:
            return False
        return self.result.status is not None

    @property
    def has_not_loaded(self) -> bool:
        """Whether the output tells of a failure to import or compile, and of no assertion."""
        output = self.result.output
        return re.search(_NOT_LOADED, output) is not None and "AssertionError" not in output


class Scratch:
    """The worktree is made for the first run, and removed by `close`.

    `script` builds and tests. `tick` is called while anything runs, and may raise to end it.
    """

    def __init__(
        self, baseline: Baseline, script: Script, junit: Sequence[str], tick: Callable[[], None]
    ) -> None:
        self.baseline = baseline
        self.script = script
        self._junit = junit
        self._tick = tick
        self._stack = ExitStack()
        self._shell: Shell | None = None
        self._tree = ""

    def run(self, tree: str, only: Sequence[str] | None, log: Path) -> Run:
        """Run the tests of this tree: all of them, or `only` those of some files."""
        watch = Watch(only=only, keep_going=True, junit=self._junit)
        result = self.script.run(self.shell_in(tree), watch)
        write_atomic(log, result.output)
        run = Run(result, watch.observation)
        if not run.cases and symptoms.lacks_program(self.script.text, result):
            last_line = result.tail.rpartition("\n")[2]
            raise NotMeasured(f"a program is missing in the scratch worktree: {last_line}")
        return run

    def shell_in(self, tree: str) -> Shell:
        """Give the worktree these files, and what they need to run."""
        self._tick()
        try:
            if self._shell is None:
                shell = self._stack.enter_context(self.baseline.checkout(tick=self._tick))
                # Python takes a cached module for current if the file has its size and second.
                variables = {**shell.variables, "PYTHONDONTWRITEBYTECODE": "1"}
                self._shell = replace(shell, variables=variables)
                self._tree = self.baseline.commit
            self.baseline.switch(self._shell, self._tree, tree)
        except PorchError as error:
            cause = error.message.splitlines()[0]
            raise NotMeasured(f"a scratch worktree could not be set up: {cause}") from None
        finally:
            self._tree = tree
        return self._shell

    def close(self) -> None:
        self._stack.close()
