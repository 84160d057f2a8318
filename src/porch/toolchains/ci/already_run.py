"""Says whether a command does no more than the commands that porch runs."""

import fnmatch
import re
from collections.abc import Sequence
from contextlib import suppress

from porch.errors import PorchError
from porch.toolchains import recipes, scripts
from porch.toolchains.base import Command
from porch.toolchains.ci import plumbing
from porch.toolchains.ci.calls import Call, calls_in
from porch.toolchains.folder import Folder

_MAX_DEPTH = 6
"""How many scripts deep a command is followed. It also ends a cycle."""

# With one of these, a tool checks all that it checks without it.
_WIDENING = {"--workspace", "--all-targets", "-Dwarnings", "-race", "./..."}
# Given no path, these tools look into the usual folders too.
_SEARCHING = ("pytest", "ruff")
_USUAL_FOLDERS = {"src", "test", "tests"}


class Running:
    def __init__(self, top: Folder, commands: Sequence[Command]) -> None:
        self._top = top
        self._calls: set[Call] = set()
        for command in commands:
            self._calls.update(calls_in(command.text, command.folder))
        newest = self._calls
        for _ in range(_MAX_DEPTH):
            inside = {inner for call in newest for inner in self._inside(call)}
            newest = inside - self._calls
            self._calls |= newest

    def includes(self, call: Call, depth: int = 0) -> bool:
        if any(_does_all_of(own, call) for own in self._calls):
            return True
        if depth == _MAX_DEPTH:
            return False
        inside = [inner for inner in self._inside(call) if plumbing.checks(inner)]
        return bool(inside) and all(self.includes(inner, depth + 1) for inner in inside)

    def _inside(self, call: Call) -> list[Call]:
        """Return what the package script, recipe or shell file that a command names runs.

        `scripts.expand` may include too much, which here would hide a suite that does not run.
        """
        script = ""
        with suppress(PorchError, OSError):  # Detection says what is wrong with a broken file.
            script = _script_of(self._top.below(call.folder), call)
        found = calls_in(script, call.folder)
        return [inner._replace(suite=inner.suite or call.suite) for inner in found]


def _does_all_of(own: Call, other: Call) -> bool:
    if (own.folder, own.tool, own.suite) != (other.folder, other.tool, other.suite):
        return False
    only_own = set(own.arguments) - set(other.arguments)
    only_other = set(other.arguments) - set(own.arguments)
    if own.tool in _SEARCHING and not set(own.arguments) & _USUAL_FOLDERS:
        only_other -= _USUAL_FOLDERS
    return only_own <= _WIDENING and not only_other


def _script_of(folder: Folder, call: Call) -> str:
    if not folder.files:
        return ""
    if call.tool in recipes.READERS:
        return _recipe(folder, call)
    if call.tool in ("npm-run-all", "run-s", "run-p"):
        names = [name for name in call.arguments if not name.startswith("-")]
        bodies = scripts.package_scripts(folder)
        called = [found for name in names for found in fnmatch.filter(bodies, name)]
        return "\n".join(f"npm run {name}" for name in called)
    if call.tool == "npm" and call.arguments:
        name, *added = call.arguments
        bodies = scripts.package_scripts(folder)
        # yarn and pnpm also start an installed program by its name.
        main = " ".join([bodies.get(name, name), *added])
        return "\n".join([bodies.get(f"pre{name}", ""), main, bodies.get(f"post{name}", "")])
    if call.tool in folder.files and not call.arguments:
        text = folder.text(call.tool)
        if call.tool.endswith(".sh") or re.match(r"#!.*\b(ba)?sh\b", text):
            return text
    return ""


def _recipe(folder: Folder, call: Call) -> str:
    found = recipes.READERS[call.tool](folder)
    if found is None or not set(call.arguments) <= found.bodies.keys():
        return ""
    if len(call.arguments) != 1:
        return "\n".join(f"{call.tool} {name}" for name in call.arguments)
    lines = found.bodies[call.arguments[0]].replace("\\\n", " ").split("\n")
    if call.tool == "task":
        return "\n".join(lines)

    needed = [name for name in lines[0].partition("#")[0].split()[1:] if name in found.bodies]
    script = [f"{call.tool} {name}" for name in needed]
    for line in lines[1:]:
        command = line.lstrip("\t @-+").replace("$(MAKE)", "make")
        script.append(f"( {command}\n)")  # Each line has a shell of its own, so a `cd` ends there.
    return "\n".join(script)
