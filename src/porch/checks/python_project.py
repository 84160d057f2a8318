"""Reads a Python project's files: how its tests are run, and which packages they need."""

import shlex
from itertools import chain, islice
from pathlib import Path
from typing import Any

from porch import lazy
from porch.errors import PorchError
from porch.files import read_text

PYTEST_COMMAND = "python -m pytest"

_PROJECT_FILES = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "pytest.ini",
    "tox.ini",
)
_TEST_FILES = (
    "tests/**/test*.py",
    "test/**/test*.py",
    "test_*.py",
    "*_test.py",
    "tests/*_test.py",
    "[!._]*/tests/test*.py",
    "src/*/tests/test*.py",
)
# A sample is enough to tell the test framework, and a large repository has thousands.
_MAX_TEST_FILES = 50
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_GROUP_REQUIREMENTS_FILES = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "requirements/{}.txt",
    "{}-requirements.txt",
)


def is_project(root: Path) -> bool:
    """Return whether the folder has Python packaging files, or Python tests."""
    if any((root / name).is_file() for name in _PROJECT_FILES):
        return True
    return bool(_test_files(root))


def uses_poetry(root: Path) -> bool:
    poetry = _pyproject(root).get("tool", {}).get("poetry", {})
    return (root / "poetry.lock").is_file() or "dependencies" in poetry


def test_extras(root: Path) -> list[str]:
    """Return the name of the extra that holds the tests' dependencies, if there is one."""
    extras = _pyproject(root).get("project", {}).get("optional-dependencies", {})
    return _first_test_group(extras)


def test_command(root: Path) -> str | None:
    """Return the command that runs the tests, by pytest unless they use only unittest."""
    test_files = _test_files(root)
    if _configures_pytest(root):
        return PYTEST_COMMAND
    if not test_files:
        return None
    for path in test_files:
        source = path.read_bytes()
        if b"pytest" in source or b"unittest" not in source:
            return PYTEST_COMMAND
    # From the top, unittest finds modules and packages, but does not look into plain folders.
    top = test_files[0].relative_to(root).parts[0]
    if (root / top).is_file() or (root / top / "__init__.py").is_file():
        return "python -m unittest discover"
    return f"python -m unittest discover -s {shlex.quote(top)}"


def pip_arguments(root: Path) -> list[str]:
    """Return what `pip install` must be given for the project and its tests."""
    pyproject = _pyproject(root)
    project = pyproject.get("project", {})
    arguments = []

    extras = test_extras(root)
    needs_installing = any(project.get(key) for key in ("dependencies", "dynamic", "scripts"))
    if extras:
        arguments += ["-e", f".[{','.join(extras)}]"]
    elif needs_installing or (root / "setup.py").is_file():
        arguments += ["-e", "."]

    groups = pyproject.get("dependency-groups", {})
    for group in _first_test_group(groups):
        arguments += _group_requirements(groups, group)

    requirements_files = ["requirements.txt"]
    for group in _TEST_GROUPS:
        requirements_files += [form.format(group) for form in _GROUP_REQUIREMENTS_FILES]
    for name in requirements_files:
        if (root / name).is_file():
            arguments += ["-r", name]
    return arguments


def _configures_pytest(root: Path) -> bool:
    for name in ("pytest.ini", "conftest.py", "tests/conftest.py"):
        if (root / name).is_file():
            return True
    settings = [root / "pyproject.toml", root / "setup.cfg", root / "tox.ini"]
    settings += root.glob("requirements*.txt")
    return any(b"pytest" in path.read_bytes() for path in settings if path.is_file())


def _pyproject(root: Path) -> dict[str, Any]:
    path = root / "pyproject.toml"
    if not path.is_file():
        return {}
    try:
        return lazy.tomllib.loads(read_text(path))
    except lazy.tomllib.TOMLDecodeError as error:
        raise PorchError(f"{path}: not valid TOML: {error}.", "Correct it and try again.") from None


def _first_test_group(groups: dict[str, Any]) -> list[str]:
    for name in _TEST_GROUPS:
        if name in groups:
            return [name]
    return []


def _group_requirements(groups: dict[str, Any], name: str) -> list[str]:
    """Return the requirements of a dependency group, with those of the groups that it includes."""
    # Leaving this group out ends the search even if groups include each other.
    other_groups = dict(groups)
    entries = other_groups.pop(name, [])
    requirements = []
    for entry in entries:
        if isinstance(entry, str):
            requirements.append(entry)
        else:
            requirements += _group_requirements(other_groups, entry["include-group"])
    return requirements


def _test_files(root: Path) -> list[Path]:
    found = chain.from_iterable(root.glob(pattern) for pattern in _TEST_FILES)
    return sorted(islice(found, _MAX_TEST_FILES))
