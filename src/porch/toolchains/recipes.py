"""The task runners `just`, Task and make."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from porch.toolchains.base import Command, Ecosystem, Part, Purpose
from porch.toolchains.folder import Folder, strings, table


class Recipes(NamedTuple):
    file: str
    bodies: dict[str, str]
    """The commands of each recipe that needs no argument, with a call for what it depends on."""


_NAMES: dict[Purpose, tuple[str, ...]] = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check"),
    "build": ("build", "all"),
    "tests": ("test", "tests", "check"),
}
# `NAME := value` is not a rule. The body is the indented lines that follow.
_MAKE_RULE = r"(?m)^([\w .-]+):(?!=)(.*(?:\n(?:\t.*|$))*)"
_JUST_RECIPE = r"""(?mx) ^@? ([\w-]+)
    (?: [ ]+ (?: \*\$?[\w-]+ | [+*]?\$?[\w-]+ = (?: "[^"\n]*" | '[^'\n]*' | \([^)\n]*\) | \w+ ) ) )*
    [ ]* :(?!=) (.* (?: \n (?: [ \t].* | $ ) )* )
"""


def read_make(folder: Folder) -> Recipes | None:
    # This is the order in which make itself looks.
    file = folder.first("GNUmakefile", "makefile", "Makefile")
    if file is None:
        return None
    bodies: dict[str, str] = {}
    for targets, body in re.findall(_MAKE_RULE, folder.text(file)):
        for target in targets.split():
            bodies[target] = bodies.get(target, "") + f"make {body}\n"
    return Recipes(file, bodies)


def read_just(folder: Folder) -> Recipes | None:
    file = folder.first("[Jj]ustfile", "JUSTFILE", ".justfile")
    if file is None:
        return None
    text = folder.text(file)
    bodies = {name: f"just {body}" for name, body in re.findall(_JUST_RECIPE, text)}
    for alias, name in re.findall(r"(?m)^alias +([\w-]+) *:= *([\w-]+)", text):
        if name in bodies:
            bodies[alias] = f"just {name}"
    return Recipes(file, bodies)


def read_task(folder: Folder) -> Recipes | None:
    file = folder.first("[Tt]askfile.yml", "[Tt]askfile.yaml", "[Tt]askfile.dist.y*ml")
    if file is None:
        return None
    bodies = {}
    for name, task in table(folder.yaml(file), "tasks").items():
        needs_variables = table(task, "requires").get("vars")
        if not needs_variables and not table(task).get("internal"):
            bodies[name] = _words_of(task)
    return Recipes(file, bodies)


def _words_of(task: object) -> str:
    """Return the texts that say what a task runs, and where, a line each."""
    if isinstance(task, dict):
        calls = [f"task {name}" for name in strings(task.get("deps")) + strings(task.get("task"))]
        keys = ("cmd", "cmds", "deps", "dir")
        return _words_of([calls, *(task[key] for key in keys if key in task)])
    if isinstance(task, list):
        return "\n".join(map(_words_of, task))
    return str(task)


READERS: dict[str, Callable[[Folder], Recipes | None]] = {
    "just": read_just,
    "task": read_task,
    "make": read_make,
}


def _detect(tool: str, folder: Folder) -> Part | None:
    recipes = READERS[tool](folder)
    if recipes is None:
        return None
    commands = []
    for purpose, names in _NAMES.items():
        defined = [name for name in names if name in recipes.bodies]
        if defined:
            is_linter = purpose in ("lint", "types")
            probe = f"command -v {tool}" if is_linter else None
            commands.append(Command(purpose, f"{tool} {defined[0]}", recipes.file, probe=probe))
    return Part(commands, tool)


JUST = Ecosystem("just", partial(_detect, "just"))
TASK = Ecosystem("Task", partial(_detect, "task"))
MAKE = Ecosystem("make", partial(_detect, "make"))
