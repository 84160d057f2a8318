"""Tells from a command's status and output that it could not start, or that it ran no test."""

import re

from porch.checks.shell import CommandResult
from porch.toolchains.table import ECOSYSTEMS

# What a shell returns for a program that it cannot run, or cannot find.
MISSING_PROGRAM_STATUSES = (126, 127)

# make, Task, uv, Poetry and pnpm have their own status for that.
_MISSING_UNDER_RUNNER = r"""(?mx)
    ^make.*\]\ Error\ 12[67]$ | ^task:.*\ exit\ status\ 12[67]$ | ^error:\ Failed\ to\ spawn:
    | ^Command\ not\ found: | ELIFECYCLE.*\ exit\ code\ 12[67]\b | ^\s*spawn\ ENOENT
"""
_MISSING_PROGRAM = r"(?m)^.*(?:not found|Permission denied|No such file|No module named).*"
_NOT_STARTED = r"""(?mx) ^.*? (
    ^(/bin/)?sh:\ \d+:\ (cannot\ open|Can't\ open)\  | :\ can't\ open\ file\ '
    | No\ rule\ to\ make\ target
    | Missing\ script: | Command\ "[^"]+"\ not\ found
    | file\ or\ directory\ not\ found: | error:\ unrecognized\ arguments:
    | Couldn't\ import\ Django | Could\ not\ find\ (gem|.*\ in\ locally\ installed\ gems)
    | JAVA_HOME\ .*\ not\ (set|defined) | Could\ not\ open\ input\ file:
) .*
"""
# A package is missing, and so not one test has run.
_NOT_COLLECTED = r"errors? during collection|while loading conftest|django/core/management"
_MISSING_MODULE = r"(?m)(ModuleNotFoundError: No module named|ImproperlyConfigured:) .*"
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"


def without_colour(output: str) -> str:
    return re.sub(_COLOUR, "", output)


def lacks_program(command: str, result: CommandResult) -> bool:
    """Say whether a command failed because a program that it starts is not installed."""
    if result.status in MISSING_PROGRAM_STATUSES:
        return True
    modules = re.findall(r"-m (\w+)", command)
    if any(f"No module named {module}" in result.tail for module in modules):
        return True
    return bool(result.status) and re.search(_MISSING_UNDER_RUNNER, result.tail) is not None


def why_not_started(command: str, result: CommandResult) -> str | None:
    """Return the line of output which shows that a command lacks something that it needs."""
    if result.status in (0, None):
        return None
    if result.refusal:
        return result.refusal
    output = without_colour(result.tail)
    if lacks_program(command, result):
        lines: list[str] = re.findall(_MISSING_PROGRAM, output)
        if lines:
            return lines[-1]
        return f"exit status {result.status}"
    if _has_run_tests(output):
        return None  # A test may print anything.
    found = re.search(_NOT_STARTED, output)
    if not found and re.search(_NOT_COLLECTED, output):
        found = re.search(_MISSING_MODULE, output)
    if found:
        return found[0].strip()
    return None


def sign_of_no_tests(result: CommandResult) -> str | None:
    """Return the line in which a test runner says that it found none, if no other part had any."""
    output = without_colour(result.output)
    if result.status is None or _has_run_tests(output):
        return None
    for ecosystem in ECOSYSTEMS:
        for line in output.split("\n"):
            if ecosystem.found_no_tests and re.search(ecosystem.found_no_tests, line):
                return line.strip(" =")
    return None


def has_run_tests(result: CommandResult) -> bool:
    """Say whether a runner's own summary shows that tests ran."""
    return _has_run_tests(without_colour(result.output))


def _has_run_tests(output: str) -> bool:
    patterns = [ecosystem.found_tests for ecosystem in ECOSYSTEMS if ecosystem.found_tests]
    return any(re.search(pattern, output) for pattern in patterns)
