"""What the repository's CI runs or installs that porch does not, and how to add it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count

from porch import secret_scan
from porch.errors import first_few
from porch.toolchains import cmake, python, python_needs
from porch.toolchains.base import Command, Part, as_one_line
from porch.toolchains.ci import plumbing, workflows
from porch.toolchains.ci.already_run import Running
from porch.toolchains.ci.calls import Call
from porch.toolchains.ci.workflows import CiCommand
from porch.toolchains.folder import Folder
from porch.views.doctor.findings import Diagnosis

MAX_SHOWN = 8
MAX_NAMED = 100
MAX_COMMAND_LENGTH = 400

_TOPIC = "CI"


def not_run(top: Folder, running: Sequence[Command], phases: Sequence[str]) -> Iterator[Diagnosis]:
    """Yield a note for each CI file that cannot be read, and each check that only CI runs."""
    found = workflows.read(top)
    for problem in found.problems:
        yield Diagnosis(_TOPIC, "note", f"not compared with porch's checks: {_one_line(problem)}")

    distinct: dict[Call, CiCommand] = {}
    for command in found.commands:
        distinct.setdefault(command.call, command)
    # Those that porch runs are named too, so that the name of one that was added stays taken.
    named = _by_name(list(distinct.values()))
    already = Running(top, running)
    missing = [name for name, command in named.items() if not already.includes(command.call)]
    missing.sort(key=lambda name: _rank(named[name]))

    for name in missing[:MAX_SHOWN]:
        command = named[name]
        yield Diagnosis(_TOPIC, "note", _describe(command), _hint(top, name, command, phases))
    left = [named[name] for name in missing[MAX_SHOWN:]]
    if left:
        files = first_few(sorted({command.file for command in left}), 3)
        summaries = [f"`{_short(command.summary)}`" for command in left]
        text = f"and {len(left)} more that porch does not run, in {files}"
        yield Diagnosis(_TOPIC, "note", text, first_few(summaries, MAX_NAMED))


def not_set_up(top: Folder, parts: Sequence[Part]) -> Iterator[Diagnosis]:
    """Yield a note for each project whose tests get packages or options from CI alone."""
    for part in parts:
        tests = as_one_line(part.commands_for("tests"))
        folder = top.below(part.folder)
        if not tests:
            continue
        if part.ecosystem == cmake.ECOSYSTEM.name:
            names = cmake.only_in_ci(folder, tests)
            text = f"porch does not turn on {first_few(names, MAX_NAMED)}, as CI does"
            hint = "If one of them adds tests, give `tests` a `command` that has it."
        elif part.ecosystem == python.NAME and not set(tests.split()) & set(python.RUNNERS):
            names = python_needs.only_in_ci(folder, python.needed(folder))
            text = f"porch does not install {first_few(names, MAX_NAMED)}, as CI does for the tests"
            hint = "Tests may fail or be skipped. List what they need in requirements-test.txt."
        else:
            continue
        if names:
            yield Diagnosis(_TOPIC, "note", text, hint)


def _rank(command: CiCommand) -> tuple[bool, bool]:
    """Put first what is surely a check, and of those what can be pasted."""
    return not plumbing.is_named_as_check(command.call), bool(command.unknowns)


def _by_name(commands: Sequence[CiCommand]) -> dict[str, CiCommand]:
    """Give each a check's name. Its prefix keeps it apart from porch's checks and the team's."""
    named = {}
    numbers: dict[str, Iterator[int]] = {}
    for command in commands:
        call = command.call
        plain = [word for word in call.arguments if re.fullmatch(r"\w[\w:,-]*", word)]
        parts = [call.folder, call.tool.rpartition("/")[2], *plain[:2]]
        if call.tool == "npm":
            parts = [call.folder, *plain[:2]]
        words = re.findall(r"[a-z0-9]+", " ".join(parts).lower())
        name = "-".join(["ci", *words])[:40].rstrip("-")
        if name in named:
            name = f"{name}_{next(numbers.setdefault(name, count(2)))}"
        named[name] = command
    return named


def _describe(command: CiCommand) -> str:
    text = f"`{_short(command.summary)}`"
    if command.folder:
        text += f" in {_short(command.folder)}"
    return f"porch does not run {text} ({command.file}, job {_short(command.job)})"


def _one_line(text: str) -> str:
    """A line break in a workflow's text could pass for a line of the doctor's."""
    return " ".join(text.split())


def _short(text: str) -> str:
    line = _one_line(text)
    if len(line) > 100:
        return f"{line[:99]}…"
    return line


def _hint(top: Folder, name: str, command: CiCommand, phases: Sequence[str]) -> str:
    if len(command.text) + len(command.folder) > MAX_COMMAND_LENGTH:
        return "It is too long to show. Put it in a script, and add that to `porch.checks`."
    check: dict[str, object] = {"phase": list(phases), "command": command.text}
    if command.folder:
        check["cwd"] = command.folder
    settings = '"porch": ' + json.dumps({"checks": {name: check}})

    if command.unknowns:
        unknowns = _short(first_few(command.unknowns, 3))
        return f"Fill in {unknowns}, which CI sets, and add to .codev/config.json:\n{settings}"
    # The doctor's report hides what looks like a secret, even a test database's password.
    if secret_scan.redacted(settings) != settings:
        return f"Fill in [secret] from the workflow, and add to .codev/config.json:\n{settings}"
    if command.folder and not top.below(command.folder).files:
        lead = "Its folder is not in the repository. Make that first, and add"
        return f"{lead} to .codev/config.json:\n{settings}"
    return f"Add to .codev/config.json: {settings}"
