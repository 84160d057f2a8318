"""The commands that a check runs: its own, or those that porch detects."""

import shutil
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from porch.checks.shell import CommandResult, Shell
from porch.checks.watching import Watch
from porch.config.model import Config
from porch.errors import PorchError
from porch.protocol.model import Check
from porch.toolchains.base import CONFIGURED, Command, Part, as_one_line
from porch.toolchains.folder import Folder, normalised
from porch.toolchains.listing import top_folder
from porch.toolchains.parts import commands_for, find_parts

NO_TEST_COMMAND = PorchError(
    "porch found no way to run this repository's tests.",
    'Set one in .codev/config.json: {"porch": {"checks": {"tests": {"command": "make test"}}}}. '
    'To go without, use {"skip": true}; every gate will say so.',
)


class Script(NamedTuple):
    """Commands that run in turn, each in its folder, until one fails."""

    commands: Sequence[Command]
    timeout: float
    """For all of them together."""

    @property
    def text(self) -> str:
        """What the record says was run. A check's own command stands as it was given."""
        if len(self.commands) == 1 and self.commands[0].source == CONFIGURED:
            return self.commands[0].text
        return as_one_line(self.commands)

    def then(self, other: "Script") -> "Script":
        return Script([*self.commands, *other.commands], self.timeout + other.timeout)

    def run(self, shell: Shell, watch: Watch | None = None) -> CommandResult:
        """A command whose folder this checkout lacks is passed over."""
        started = time.monotonic()
        status: int | None = 0
        outputs = []
        for command in self.commands:
            if not (shell.root / command.folder).is_dir():
                continue
            time_left = self.timeout - (time.monotonic() - started)
            if watch:
                status, output, _ = watch.run(shell, command, time_left)
            else:
                status, output, _ = shell.run(command.text, timeout=time_left, cwd=command.folder)
            if len(self.commands) > 1:
                output = f"$ {command.from_the_top}\n{output}"
            outputs.append(output)
            if status != 0:
                break
        return CommandResult(status, "\n".join(outputs), round(time.monotonic() - started, 1))


class CheckCommands:
    """For the checkout `root`. Detection looks at the main one, which no builder controls."""

    def __init__(self, main: Path, root: Path, config: Config) -> None:
        self._main = main
        self._root = root
        self._skipped = config.porch.skip_folders
        self._parts_by_folder: dict[str, list[Part]] = {}

    @cached_property
    def top(self) -> Folder:
        # What the main checkout does not track is in no worktree.
        return top_folder(self._main, self._main, untracked_too=self._root == self._main)

    def parts(self, cwd: str | None = None) -> list[Part]:
        """Return the projects in and below a folder, or those of the whole repository."""
        folder = self.top.below(cwd or "")
        if folder.name not in self._parts_by_folder:
            self._parts_by_folder[folder.name] = find_parts(folder, self._skipped)
        return self._parts_by_folder[folder.name]

    def script(self, name: str, check: Check) -> Script:
        """Return what a check runs. It has no commands if there is nothing to run."""
        purpose = check.kind(name).detects
        if check.command:
            folder = normalised(check.cwd or "")
            own = Command(purpose or "tests", check.command, CONFIGURED, folder, needs_build=True)
            return Script([own], check.timeout)
        commands = []
        if purpose:
            for command in commands_for(self.parts(check.cwd), purpose):
                # The change may have removed a part, and an older base may not have it yet.
                if (self._root / command.folder).is_dir():
                    commands.append(self._with_usable_python(command))
        return Script(commands, check.timeout)

    def _with_usable_python(self, command: Command) -> Command:
        # A worktree has `python` in its .venv, but many systems have only `python3`.
        if self._root != self._main or shutil.which("python"):
            return command
        if not command.text.startswith("python "):
            return command
        return command._replace(text=command.text.replace("python", "python3", 1))
