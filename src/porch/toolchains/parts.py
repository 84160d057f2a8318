"""Finds the projects in a checkout: at its top, in its workspaces and in its subfolders."""

import posixpath
import re
import shutil
from collections.abc import Sequence

from porch import globs
from porch.errors import PorchError
from porch.toolchains import node, scripts
from porch.toolchains.base import Command, Ecosystem, Part, Purpose
from porch.toolchains.folder import Folder, is_inside, is_member
from porch.toolchains.table import BEFORE_MAKE, ECOSYSTEMS, RECIPES

MAX_PARTS = 30
"""Of those in subfolders. The tests of any more are named as not run."""

_CI_HELPERS = ("tox.ini", "noxfile.py")


def find_parts(start: Folder, skipped: Sequence[str] = ()) -> list[Part]:
    """Return the projects in and below a folder, less those in folders that `skipped` selects."""
    at_start = []
    below = []
    for ecosystem in ECOSYSTEMS:
        first = _detect(ecosystem, start)
        if first:
            at_start.append(first)
        below += _parts_below(ecosystem, start, first, skipped)
    below = [part for part in below if not _is_set_apart(start, part, at_start)]
    below.sort(key=lambda part: part.folder)
    return _with_recipes(start, at_start + below[:MAX_PARTS])


def commands_for(parts: Sequence[Part], purpose: Purpose) -> list[Command]:
    if purpose == "build":
        # A back end often embeds what its front end builds.
        parts = sorted(parts, key=lambda part: part.ecosystem != node.ECOSYSTEM.name)
    return [command for part in parts for command in part.commands_for(purpose)]


def runs_tests_of(script: str, cwd: str, ecosystem: str, folder: str) -> bool:
    """Say whether a script that runs in `cwd` seems to run an ecosystem's tests in a folder."""
    runners = [known.runners for known in ECOSYSTEMS if known.name == ecosystem and known.runners]
    has_runner = any(re.search(pattern, script) for pattern in runners)
    if folder == cwd:
        return has_runner
    relative = posixpath.relpath(folder or ".", cwd or ".")
    lines = [line for line in script.split("\n") if scripts.names(line, relative)]
    if has_runner:
        return bool(lines)
    # As in `make -C web test`.
    return any(scripts.names(line, "test") for line in lines)


def _detect(ecosystem: Ecosystem, folder: Folder) -> Part | None:
    part = ecosystem.detect(folder)
    if part is None:
        return None
    commands = []
    for command in part.commands:
        source = posixpath.normpath(posixpath.join(folder.name, command.source))
        commands.append(command._replace(folder=folder.below(command.folder).name, source=source))
    return part._replace(commands=commands, folder=folder.name, ecosystem=ecosystem.name)


def _parts_below(
    ecosystem: Ecosystem, start: Folder, first: Part | None, skipped: Sequence[str]
) -> list[Part]:
    seen = [first] if first else []
    found = []
    for name in start.projects(ecosystem.markers):
        folder = start.below(name)
        if skipped and globs.matches(f"{folder.name}/.", skipped):
            continue
        if any(_includes(part, folder.name) for part in seen):
            continue
        try:
            part = _detect(ecosystem, folder)
        except PorchError:
            continue  # It may be a template. If it has tests, they are named as not run.
        if part is None:
            continue
        seen.append(part)
        if any(command.purpose in ("tests", "lint", "types") for command in part.commands):
            found.append(part)
    return found


def _is_set_apart(start: Folder, part: Part, at_start: list[Part]) -> bool:
    """Say whether a project is no part of the main one, and CI does not take it up either.

    It is then mostly a sample, or needs another SDK. Its tests are named as not run.
    """
    main_builds = {main.ecosystem for main in at_start if main.commands_for("tests")}
    if not main_builds or not start.ci_files():
        return False
    in_ci = scripts.expand(start.top, start.ci_text() + start.top.text(*_CI_HELPERS))
    if scripts.names(in_ci, part.folder):
        return False
    listing = {ecosystem.name for ecosystem in ECOSYSTEMS if ecosystem.lists_its_modules}
    if part.ecosystem in listing and main_builds & listing:
        return True
    # CI may go through all the projects of a kind, without naming one.
    return part.ecosystem not in main_builds and not runs_tests_of(in_ci, "", part.ecosystem, "")


def _includes(part: Part, folder: str) -> bool:
    if not is_inside(folder, part.folder):
        return False
    return is_member(posixpath.relpath(folder, part.folder or "."), part.members)


def _with_recipes(start: Folder, parts: list[Part]) -> list[Part]:
    """Add a task runner's recipes, in place of the tests that they run."""
    for ecosystem in RECIPES:
        recipes = _detect(ecosystem, start)
        if recipes is None or not _is_used(start, recipes, parts):
            continue
        tests = recipes.commands_for("tests")
        if tests:
            script = scripts.expand(start, tests[0].text)
            parts = [_less_what_is_run_by(script, start, part) for part in parts]
        here = [part for part in parts if part.folder == start.name]
        taken = {command.purpose for part in here for command in part.commands} - {"tests"}
        kept = [command for command in recipes.commands if command.purpose not in taken]
        parts.append(recipes._replace(commands=kept))
        if tests:
            break
    return parts


def _is_used(start: Folder, recipes: Part, parts: list[Part]) -> bool:
    """Any recipes will do where nothing else has tests. Some come before the usual command."""
    tested = [part for part in parts if part.commands_for("tests")]
    if not tested:
        return True
    texts = [command.text for command in recipes.commands if command.purpose in ("build", "tests")]
    script = scripts.expand(start, "\n".join(texts))
    acts_on_machine = scripts.names(script, "docker") or scripts.names(script, "sudo")
    if acts_on_machine or not shutil.which(str(recipes.tool)):
        return False
    tests = recipes.commands_for("tests")
    if tests and _ci_does_without(start, tests[0], [part.ecosystem for part in tested]):
        return False
    rivals = [part.ecosystem for part in tested if part.folder == start.name]
    if not rivals:
        return True
    if not tests:
        return False
    if recipes.tool != "make":
        return True
    # One that git does not have is generated, as by CMake.
    is_tracked = posixpath.basename(tests[0].source) in start.files
    return is_tracked and not set(rivals) & set(BEFORE_MAKE)


def _ci_does_without(start: Folder, recipe: Command, ecosystems: list[str]) -> bool:
    """Say whether CI calls the usual runner itself, and never this recipe."""
    in_ci = start.ci_text()
    tool, *_, name = recipe.text.split()
    if re.search(rf"\b{tool}\b.* {re.escape(name)}\b", in_ci):
        return False
    return any(runs_tests_of(in_ci, "", ecosystem, "") for ecosystem in ecosystems)


def _less_what_is_run_by(script: str, start: Folder, part: Part) -> Part:
    replaced = []
    if runs_tests_of(script, start.name, part.ecosystem, part.folder):
        replaced = ["tests"]
    elif part.folder == start.name and part.ecosystem not in BEFORE_MAKE:
        # Such as a CMakeLists.txt beside a Makefile: another way to build and test the same code.
        replaced = ["build", "tests"]
    others = [command for command in part.commands if command.purpose not in replaced]
    return part._replace(commands=others)
