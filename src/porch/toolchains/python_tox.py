"""Chooses the environment of tox.ini that runs a project's tests with the Python that is here."""

import re

from porch.toolchains.folder import Folder
from porch.toolchains.python_needs import RUNNERS, section

_CONDITION = r"[\w!,{}.-]+: "
"""Begins a line that is for only some environments, as in `sqlite: pytest`."""
_MAX_ENVIRONMENTS = 500
_MAX_LIST_LENGTH = 10_000
# In a factor: it brings unreleased or outdated packages, or does something other than testing.
_UNUSUAL = r"(main|master|dev|devdeps|nightly|pre|tip|git)$|min|old|lowest|lint|style|flake|doc"
# Neither works with today's Python and setuptools.
_OUTDATED = r"(?m)setup\.py test|^[^#\n]*\bnosetests\b"


def environment(folder: Folder) -> str | None:
    """Return its name. That begins with `py`, whichever Pythons the project lists."""
    if not _runs_tests(folder):
        return None
    settings = section(folder, "tox.ini", "testenv")
    if re.search(r"(?m)^([\w-]+,)*all(,[\w-]+)*:", settings.get("extras", "")):
        return "py-all"

    # Without the packages that other factors bring, tests may skip themselves.
    needs = f"{settings.get('deps', '')}\n{settings.get('extras', '')}"
    conditions = " ".join(re.findall(rf"(?m)^{_CONDITION}", needs))
    bringing = {factor for name in _names(conditions) for factor in name.split("-")}
    listed = section(folder, "tox.ini", "tox")
    best: list[str] = []
    for name in _names(listed.get("envlist") or listed.get("env_list", "")):
        python, *factors = name.split("-")
        is_usual = not any(re.search(_UNUSUAL, factor) for factor in factors)
        factors = [factor for factor in factors if factor in bringing]
        # Of equals, the last has the newest packages.
        if re.fullmatch(r"py[\d.]*", python) and is_usual and len(factors) >= len(best):
            best = factors
    return "-".join(["py", *best])


def commands(folder: Folder) -> list[str]:
    """Return the commands that every environment runs."""
    lines = section(folder, "tox.ini", "testenv").get("commands", "").split("\n")
    return [line for line in lines if not re.match(_CONDITION, line)]


def _runs_tests(folder: Folder) -> bool:
    text = folder.text("tox.ini")
    if "[testenv" not in text or re.search(_OUTDATED, text):
        return False
    settings = section(folder, "tox.ini", "testenv")
    if re.search(r"\{env_?name\}", settings.get("deps", "")):
        return False  # There is a file of requirements for each of the project's own names.
    if re.search(RUNNERS, settings.get("commands", "")):
        return any(re.search(RUNNERS, line) for line in commands(folder))
    return True


def _names(text: str) -> list[str]:
    """Return the names in a list such as `lint, py{311,312}-django{42,51}`, in its order."""
    waiting = re.findall(r"(?:[\w.-]|\{[\w., -]*\})+", text[:_MAX_LIST_LENGTH])
    names: list[str] = []
    while waiting and len(names) < _MAX_ENVIRONMENTS:
        name = waiting.pop(0)
        group = re.search(r"\{(.*?)\}", name)
        if group is None:
            names.append(name)
            continue
        choices = group[1].replace(" ", "").split(",")
        waiting[:0] = [name.replace(group[0], choice, 1) for choice in choices]
    return names
