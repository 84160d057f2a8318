"""Starts the build and the tests on code that no agent has touched, to see that they can run."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from porch import process
from porch.checks import symptoms
from porch.checks.commands import Script
from porch.checks.shell import CommandResult, Shell
from porch.checks.watching import Watch
from porch.runners.base import Case
from porch.toolchains.base import Command

START_SECONDS = 15
"""A command that still runs after this long has started, and need not be waited for."""


class OutOfTime(Exception):
    pass


class Trial(NamedTuple):
    problem: str | None
    """Why a check cannot run."""
    result: CommandResult | None = None
    """What a run of the whole script gives, if the trial went far enough to know."""
    cases: Sequence[Case] | None = None
    """Likewise, how each test ends."""


def missing_program(shell: Shell, command: Command) -> str | None:
    """Say so if a command begins with a program that is not installed. It is not run."""
    # A path may be that of a script which the change will add.
    program = re.match(r"\s*([A-Za-z][\w.+-]*)(\s|$)(?!\s*\()", command.text)
    if program is None or not (shell.root / command.folder).is_dir():
        return None
    look = f"command -v {shlex.quote(program[1])}"
    result = shell.run(look, timeout=START_SECONDS, cwd=command.folder)
    if result.status in (0, None):
        return None
    # The shell says nothing of a program that it lacks, so these words are a sandbox's.
    if result.tail:
        return f"`{command.from_the_top}` cannot start: {result.tail.splitlines()[-1]}"
    return f"`{command.from_the_top}` cannot start: {program[1]} is not installed"


def run(shell: Shell, script: Script, has_spare_time: Callable[[], bool]) -> Trial:
    """Try each command. While there is spare time, even a slow one may run to its end."""
    results: list[CommandResult | None] = []
    watch = Watch()
    without_tests = []
    test_commands = [command for command in script.commands if command.purpose == "tests"]
    for command in script.commands:
        try:
            result = Script([command], script.timeout).run(limited(shell, has_spare_time), watch)
        except OutOfTime:
            result = None
        results.append(result)
        has_passed = result is not None and result.status == 0
        if result:
            reason = symptoms.why_not_started(command.text, result)
            if reason:
                return Trial(f"`{command.from_the_top}` cannot start: {reason}")
            sign = symptoms.sign_of_no_tests(result)
            if sign and command in test_commands:
                without_tests.append(command)
                # A part with no tests that passes does no harm beside others that have some.
                if not has_passed or without_tests == test_commands:
                    return Trial(f"`{command.from_the_top}` collects no tests: {sign}")
        if command.purpose == "build" and not has_passed:
            break  # The tests may need what it makes.
    observation = watch.observation
    if None in results or observation is None or observation.is_cut_short:
        return Trial(None, _of_the_whole(results))
    return Trial(None, _of_the_whole(results), observation.cases)


def limited(shell: Shell, has_spare_time: Callable[[], bool]) -> Shell:
    """Return a shell whose commands raise OutOfTime once they have been given long enough."""
    has_time = process.countdown(START_SECONDS)

    def tick() -> None:
        shell.tick()
        if not has_time() and not has_spare_time():
            raise OutOfTime

    return replace(shell, tick=tick)


def _of_the_whole(results: list[CommandResult | None]) -> CommandResult | None:
    for result in results:
        if result is None or result.status != 0:
            return result
    return CommandResult(0, "", 0)
