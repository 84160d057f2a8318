"""What pip installs into the environment of a plain Python project."""

import json
import re
import shlex
import shutil

from porch.files import write_atomic
from porch.toolchains import python, python_tests
from porch.toolchains.base import Part
from porch.toolchains.folder import Folder, table
from porch.toolchains.python_needs import Needs, declared

# The requirements that the user's environment is taken to meet.
_BORROWED_FILE = ".venv/porch-borrowed.json"
_PIP_INSTALL = (
    "{ python -m pip --version || python -m ensurepip; } >/dev/null 2>&1; python -m pip install -q"
)


def script(folder: Folder, part: Part, *, borrows: bool) -> str | None:
    """Return the script that installs what the worktree cannot borrow, if there is anything."""
    lists = python.needed(folder)
    if borrows and python.users_bin(folder.main, folder.name):
        arguments = _beyond_the_borrowed(folder, lists)
    else:
        arguments = _whole_project(folder, lists)

    steps = []
    if arguments[:1] == ["-e"] and arguments[2:] and _must_come_apart(folder):
        steps.append(f"{_PIP_INSTALL} {shlex.join(arguments[2:])} || exit")
        arguments = arguments[:2]
    if arguments:
        steps.append(f"{_PIP_INSTALL} {shlex.join(arguments)}")
    for command in part.commands_for("tests"):
        program = command.text.split()[0]
        if command.text.startswith(python_tests.PYTEST):
            steps.append(f"python -c 'import pytest' 2>/dev/null || {{ {_PIP_INSTALL} pytest; }}")
        elif program in python.RUNNERS:
            steps.append(f"command -v {program} >/dev/null || {{ {_PIP_INSTALL} {program}; }}")
    if not steps:
        return None
    return "\n".join(steps)


def summary(folder: Folder, part: Part) -> str:
    """Say what a first set-up does."""
    users_bin = python.users_bin(folder.main, folder.name)
    if users_bin:
        return f"a .venv that borrows the packages of {users_bin.parent}"
    lists = python.needed(folder)
    arguments = _whole_project(folder, lists)
    has_pytest = any(needs.has("pytest") for needs in lists)
    for command in part.commands_for("tests"):
        program = command.text.split()[0]
        if command.text.startswith(python_tests.PYTEST) and not has_pytest:
            arguments.append("pytest")
        elif program in python.RUNNERS and not shutil.which(program):
            arguments.append(program)
    text = "a .venv"
    if "-e" not in arguments and python.has_src_layout(folder.path):
        text += " with src/ on its path"
    if arguments:
        text += f", and pip install {shlex.join(arguments)}"
    return text


def _must_come_apart(folder: Folder) -> bool:
    """pip cannot install the project at once with a copy of it, or with hashed requirements."""
    lines = [line for needs in declared(folder) for line in needs.requirements]
    return any(re.match(r"(file:)?\.($|[\[#])|.*--hash=", line) for line in lines)


def _whole_project(folder: Folder, lists: list[Needs]) -> list[str]:
    project = table(folder.toml("pyproject.toml"), "project")
    extras = [needs.name for needs in lists if needs.kind == "extra"]
    has_dependencies = any(needs.requirements for needs in lists if needs.kind == "main")
    needs_installing = has_dependencies or project.get("dynamic") or project.get("scripts")
    arguments = []
    if extras:
        arguments += ["-e", f".[{','.join(dict.fromkeys(extras))}]"]
    elif needs_installing or folder.first("setup.py"):
        arguments += ["-e", "."]
    for needs in lists:
        if needs.kind == "group":
            arguments += needs.requirements
        elif needs.kind == "file":
            arguments += ["-r", needs.name]
    return arguments


def _beyond_the_borrowed(folder: Folder, lists: list[Needs]) -> list[str]:
    """Return the requirements that the builder, or a newer base, has added or changed."""
    borrowed = _borrowed(folder)
    arguments = []
    for needs in lists:
        new = [requirement for requirement in needs.requirements if requirement not in borrowed]
        if new and needs.kind == "file":
            arguments += ["-r", needs.name]
        elif needs.kind != "pipfile":
            arguments += new
    return arguments


def _borrowed(folder: Folder) -> list[str]:
    """Return what the main checkout required when this environment was made."""
    file = folder.path / _BORROWED_FILE
    if not file.exists():
        lists = python.needed(Folder(folder.main, folder.main, folder.all_files, folder.name))
        write_atomic(file, json.dumps([line for needs in lists for line in needs.requirements]))
    return list(json.loads(file.read_bytes()))
