"""Finds the test files that none of some commands runs, as far as can be told without running."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from porch.toolchains import scripts
from porch.toolchains.base import CONFIGURED, Command, Ecosystem, Part
from porch.toolchains.folder import BESIDE_THE_PRODUCT, Folder, is_inside, is_member, is_own_code
from porch.toolchains.parts import runs_tests_of
from porch.toolchains.table import ECOSYSTEMS, RECIPES

# Languages and runners that porch has no detector for.
_OTHER_TESTS = r"""(?x)
    Tests?\.swift$ | _test\.dart$ | (Spec|Suite)\.(scala|hs)$ | _SUITE\.erl$ | \.(bats|robot)$
    | ^scripts/[^/]+-tests\.[cm]?js$ | ^t/.*\.(t|sh)$ | ^features/.*\.feature$
    | (^|/) (tests?|spec) / ([^/]+/)? [^/]+
        \.(elm|lua|[Rr]|jl|hs|ml|zig|clj[sc]?|nim|cr|vim|vader|tcl|exp|purs|gleam|erl|swift|dart) $
    | (^|/) tests? / ([^/]*(test|spec)[^/]* \.(sh|zsh|fish|ps1) | [^/]+\.bash) $
"""


def places(top: Folder, parts: Sequence[Part], tests: Sequence[Command]) -> list[str]:
    """Return each folder with such tests, and their language.

    `parts` are the detected ones, and `tests` the commands that run, whether detected or not.
    """
    kinds: dict[str, set[str]] = {}
    for folder, file in _test_files(top, parts, tests):
        shown = folder or posixpath.dirname(file).partition("/")[0] or "."
        kinds.setdefault(shown, set()).add(f"*{posixpath.splitext(file)[1]}")
    return [f"{folder}/ ({' '.join(sorted(kinds[folder]))})" for folder in sorted(kinds)]


def _test_files(
    top: Folder, parts: Sequence[Part], tests: Sequence[Command]
) -> Iterator[tuple[str, str]]:
    """Yield each test file that is not run, after the folder of its project."""
    # What a person's own command runs, and a recipe's, is known only from its words.
    recipe_names = [ecosystem.name for ecosystem in RECIPES]
    by_recipe = [part.commands for part in parts if part.ecosystem in recipe_names]
    opaque = {}
    for command in tests:
        if command.source == CONFIGURED or any(command in listed for listed in by_recipe):
            opaque[command] = scripts.expand(top.below(command.folder), command.text)

    unrun: dict[str, str] = {}
    run = set()
    for ecosystem in ECOSYSTEMS:
        if not ecosystem.test_files:
            continue
        # Such as e2e/, which porch does not run. What lies deeper in tests/ is only their data.
        projects = top.folders_with(_markers_of_language(ecosystem))
        projects = [name for name in projects if not re.search(BESIDE_THE_PRODUCT, name)]
        projects = [name for name in projects if not _only_sets_module_type(top.below(name))]
        verdicts: dict[str, bool] = {}
        for file in top.find(ecosystem.test_files):
            # The last that holds it is the innermost.
            holders = [folder for folder in projects if is_inside(file, folder)]
            folder = holders[-1] if holders else ""
            if folder not in verdicts:
                is_detected = _runs_detected(ecosystem, folder, parts, tests)
                verdicts[folder] = is_detected or _runs_opaque(ecosystem, folder, parts, opaque)
            if verdicts[folder] and not _is_off_the_test_paths(ecosystem, file, parts, tests):
                run.add(file)
            else:
                unrun[file] = max(folder, unrun.get(file, ""), key=len)
    yield from _of_samples_in_ci(top)
    runs_cucumber = any("cucumber" in command.text for command in tests)
    for file in top.find(_OTHER_TESTS):
        if runs_cucumber and file.endswith(".feature"):
            continue
        if not any(_may_run_any(script, file) for script in opaque.values()):
            unrun.setdefault(file, "")
    # Several ecosystems share a language.
    for file, folder in unrun.items():
        if file not in run:
            yield folder, file


def _of_samples_in_ci(top: Folder) -> Iterator[tuple[str, str]]:
    """A sample's tests are no concern of porch's, unless CI or Go's workspace names it."""
    in_ci = top.ci_text()
    workspace = top.text("go.work")
    products = top.projects(["go.mod"])
    for ecosystem in ECOSYSTEMS:
        for name in top.folders_with(ecosystem.markers):
            is_named_sample = not is_own_code(f"{name}/") and scripts.names(in_ci, name)
            is_other_member = name not in products and scripts.names(workspace, name)
            if (is_named_sample or is_other_member) and ecosystem.test_files:
                for file in top.below(name).find(ecosystem.test_files):
                    yield name, f"{name}/{file}"


def _markers_of_language(ecosystem: Ecosystem) -> list[str]:
    """Maven does not run the tests of a Gradle project inside its own, nor the other way round."""
    markers: list[str] = []
    for other in ECOSYSTEMS:
        if other.test_files == ecosystem.test_files:
            markers += other.markers
    return markers


def _only_sets_module_type(folder: Folder) -> bool:
    text = folder.text("package.json")
    return bool(text) and re.search(r'"(scripts|\w*[Dd]ependencies)"', text) is None


def _runs_detected(
    ecosystem: Ecosystem, folder: str, parts: Sequence[Part], tests: Sequence[Command]
) -> bool:
    for part in parts:
        if part.ecosystem != ecosystem.name or not is_inside(folder, part.folder):
            continue
        commands = part.commands_for("tests")
        own = [command for command in commands if command.folder == folder]
        if own:
            return _any_runs(own, tests)
        relative = posixpath.relpath(folder or ".", part.folder or ".")
        if relative == "." or is_member(relative, part.members):
            whole = [command for command in commands if is_inside(folder, command.folder)]
            if relative == ".":
                whole = commands
            if _any_runs(whole, tests):
                return True
    return False


def _any_runs(detected: Sequence[Command], tests: Sequence[Command]) -> bool:
    # The text may have been fitted to this machine.
    running = {(command.folder, command.source) for command in tests}
    return any((command.folder, command.source) in running for command in detected)


def _runs_opaque(
    ecosystem: Ecosystem, folder: str, parts: Sequence[Part], opaque: dict[Command, str]
) -> bool:
    owner = _owner(ecosystem, folder, parts)
    for command, script in opaque.items():
        places = {folder, owner}
        if any(runs_tests_of(script, command.folder, ecosystem.name, place) for place in places):
            return True
        # A script that names no known runner is taken at its word, for its own folder.
        if command.folder in places and not _names_a_runner(script):
            return True
    return False


def _may_run_any(script: str, file: str) -> bool:
    return not _names_a_runner(script) or posixpath.dirname(file) + "/" in script


def _names_a_runner(script: str) -> bool:
    return any(re.search(known.runners, script) for known in ECOSYSTEMS if known.runners)


def _is_off_the_test_paths(
    ecosystem: Ecosystem, file: str, parts: Sequence[Part], tests: Sequence[Command]
) -> bool:
    """Say whether a file is in a folder of tests where its part's runner does not look."""
    holders = [part for part in parts if part.ecosystem == ecosystem.name]
    holders = [part for part in holders if is_inside(file, part.folder)]
    if not holders or not holders[-1].test_paths or not re.search(r"(^|/)tests?/", file):
        return False
    part = holders[-1]
    if any(command.source == CONFIGURED for command in tests):
        return False  # Its words may name any folder.
    patterns = [*part.test_paths, *(f"{path}/**" for path in part.test_paths)]
    return not is_member(posixpath.relpath(file, part.folder or "."), patterns)


def _owner(ecosystem: Ecosystem, folder: str, parts: Sequence[Part]) -> str:
    """Return the top of the workspace whose command also runs this folder's tests."""
    for part in parts:
        if part.ecosystem != ecosystem.name or not is_inside(folder, part.folder):
            continue
        has_own = any(command.folder == folder for command in part.commands_for("tests"))
        relative = posixpath.relpath(folder or ".", part.folder or ".")
        if not has_own and is_member(relative, part.members):
            return part.folder
    return folder
