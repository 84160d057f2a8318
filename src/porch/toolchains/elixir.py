"""Elixir, with Mix."""

import re

from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder

_TEST_FILES = r"_test\.exs$"


def detect(folder: Folder) -> Part | None:
    if not folder.first("mix.exs") or not folder.find(r"\.(ex|erl)$|_test\.exs$"):
        return None
    if not folder.is_top and not folder.find(_TEST_FILES):
        return None
    manifest = re.sub(r"(?m)^\s*#.*", "", folder.text("mix.exs"))
    commands = [
        Command("setup", "mix deps.get", "mix.exs"),
        Command("build", "mix compile", "mix.exs"),
        Command("tests", "mix test", "mix.exs"),
    ]
    if folder.first(".formatter.exs"):
        text = "mix format --check-formatted"
        commands.append(Command("lint", text, ".formatter.exs", probe="command -v mix"))
    if re.search(r"\{\s*:credo\s*,", manifest):
        commands.append(Command("lint", "mix credo", "mix.exs", probe="mix credo --version"))
    # At the top of an umbrella project, Mix runs a task in each of its applications.
    members = [f"{path}/*" for path in re.findall(r'apps_path:\s*"([^"]+)"', manifest)]
    return Part(commands, "mix", members)


ECOSYSTEM = Ecosystem(
    "Elixir",
    detect,
    markers=("mix.exs",),
    manifests=("mix.exs", "mix.lock"),
    test_files=_TEST_FILES,
    runners=r"\bmix (test|coveralls)\b",
    found_no_tests=r"(?m)There are no tests to run|^(0 tests, )?0 failures|^Result: 0 tests",
    found_tests=r"\b[1-9]\d* (tests?|doctests?|propert(y|ies)),|Result: (\d+/)?[1-9]\d* passed",
)
