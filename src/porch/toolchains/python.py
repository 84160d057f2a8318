"""Python, with uv, Poetry, pdm, pipenv or plain pip."""

import os
import re
import shlex
import shutil
from pathlib import Path

from porch.toolchains import python_linters, python_needs, python_tests, scripts
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder, is_inside, is_member, strings, table
from porch.toolchains.python_needs import Needs

NAME = "Python"
LOCK_FILES = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile"}
RUNNERS = ("hatch", "tox", "nox")

_USUAL_PLACES = r"^[^/]+$|^tests?/|^(src/)?[^/]+/tests/"
_DEFINES_A_TEST = r"(?m)^\s*(async )?def test|^class Test|TestCase\b"
_MARKERS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"),
    *("pytest.ini", "tox.ini"),
)


def is_project(path: Path) -> bool:
    return any((path / name).is_file() for name in (*_MARKERS, "manage.py"))


def has_src_layout(path: Path) -> bool:
    src = path / "src"
    return any(src.glob("**/*.py")) and not (src / "__init__.py").exists()


def has_manager(folder: Folder) -> bool:
    """Say whether a package manager would keep an environment in this folder."""
    if folder.first(*LOCK_FILES.values()):
        return True
    return bool(
        re.search(r"\[tool\.(poetry|pdm\.dev|uv\.workspace)", folder.text("pyproject.toml"))
    )


def users_bin(main: Path, folder: str = "") -> Path | None:
    """Return the bin/ of the user's environment: in the main checkout, else the active one."""
    environments = []
    for place in (main / folder, main):
        environments += [place / ".venv", place / "venv"]
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        active = os.environ.get(name)
        if active:
            environments.append(Path(active))
    for environment in environments:
        if (environment / "bin/python").exists():
            return environment / "bin"
    return None


def needed(folder: Folder) -> list[Needs]:
    """Return the lists of requirements that the project's tests and linters need."""
    tools = [command.text.split()[0] for command in python_linters.configured(folder)]
    return python_needs.chosen(folder, ["pytest", *tools])


def detect(folder: Folder) -> Part | None:
    others = _other_projects(folder)
    source = folder.first(*_MARKERS, "manage.py", *python_linters.FILES)
    workspace = _uv_workspace(folder)
    lists = python_needs.declared(folder)
    if workspace and workspace != folder:
        lists += python_needs.declared(workspace)
    tests = python_tests.direct(folder, lists, others)
    # A stray test file does not make a Python project of another language's.
    if source is None and not (tests and _is_in_usual_place(folder, tests, others)):
        return None

    manager = "uv" if workspace else _manager(folder)
    members = ["**"]
    for other in others:
        members += [f"!{other}", f"!{other}/**"]
    settings = python_tests.pytest_settings(folder)
    test_paths = []
    if settings and tests and tests.text.startswith(python_tests.PYTEST):
        test_paths = settings[1]
    if manager:
        return Part(_managed(folder, workspace, manager, tests), manager, members, test_paths)

    commands = [_with_probe(command, lists) for command in python_linters.configured(folder)]
    through_runner = python_tests.through_runner(folder)
    if through_runner and _prefers_runner(folder, through_runner, tests, lists):
        tests = through_runner
        test_paths = []
    if tests:
        commands.append(tests)
    return Part(commands, None, members, test_paths)


def _is_in_usual_place(folder: Folder, tests: Command, others: list[str]) -> bool:
    if tests.source.endswith("manage.py"):
        return True
    files = python_tests.own_test_files(folder, others)
    files = [path for path in files if re.search(_USUAL_PLACES, path)]
    if any(re.search(r"(^|/)test_", path) for path in files):
        return True
    # One such as spec_tests.py may be a script, which the other language's runner starts.
    return re.search(_DEFINES_A_TEST, folder.text(*files)) is not None


def _manager(folder: Folder) -> str | None:
    tool = table(folder.toml("pyproject.toml"), "tool")
    if folder.first("uv.lock"):
        return "uv"
    if folder.first("poetry.lock") or "dependencies" in table(tool, "poetry"):
        return "poetry"
    uses_pdm = folder.first("pdm.lock") or "dev-dependencies" in table(tool, "pdm")
    if uses_pdm and _can_insist_on(folder, "pdm"):
        return "pdm"
    if _uses_pipenv(folder) and _can_insist_on(folder, "pipenv"):
        return "pipenv"
    return None


def _uses_pipenv(folder: Folder) -> bool:
    """Beside a package that CI installs without it, a Pipfile only holds someone's tools."""
    if not folder.first("Pipfile"):
        return False
    if not folder.first("setup.py") or not folder.ci_files():
        return True
    return "pipenv" in scripts.expand(folder, folder.ci_text() + folder.text("tox.ini"))


def _can_insist_on(folder: Folder, tool: str) -> bool:
    """Someone who has an environment, and does without the tool, runs the tests in that."""
    return shutil.which(tool) is not None or users_bin(folder.main, folder.name) is None


def _prefers_runner(
    folder: Folder, through_runner: Command, tests: Command | None, lists: list[Needs]
) -> bool:
    """A runner is slower, and is needed where only its settings say what the tests require."""
    if tests is None:
        return True
    if "manage.py" in tests.text or any(needs.has("pytest") for needs in lists):
        return False
    return _can_insist_on(folder, through_runner.text.split()[0])


def _with_probe(command: Command, lists: list[Needs], run: str = "") -> Command:
    """A linter from elsewhere on the PATH may be another version, and lacks the project's types."""
    tool = command.text.split()[0]
    probe = f"{run}python -c 'import {tool}'"
    if not run and any(needs.has(tool) for needs in lists):
        probe = f"command -v {tool}"
    return command._replace(text=run + command.text, probe=probe)


def _managed(
    folder: Folder, workspace: Folder | None, manager: str, tests: Command | None
) -> list[Command]:
    run = f"{manager} run "
    if manager == "uv":
        options = _uv_options(workspace or folder, is_workspace=workspace is not None)
        setup = "uv sync --quiet" + options
        if (workspace or folder).first("uv.lock"):
            setup = "uv sync --frozen --quiet" + options
        # In planner mode there is no set-up, and `uv run` installs what it is told to.
        run = f"uv run{options} "
    elif manager == "poetry":
        setup = "poetry install --no-interaction" + _poetry_options(folder)
    elif manager == "pipenv" and folder.first("Pipfile.lock"):
        setup = "pipenv sync --dev"
    elif manager == "pipenv":
        setup = "pipenv install --dev --skip-lock"
    else:
        setup = "pdm install --frozen-lockfile" + _options(needed(folder), extra="--group")

    commands = []
    if workspace in (None, folder):
        source = folder.first(LOCK_FILES[manager]) or "pyproject.toml"
        commands.append(Command("setup", setup, source))
    commands += [_with_probe(command, [], run) for command in python_linters.configured(folder)]
    pdm_scripts = table(folder.toml("pyproject.toml"), "tool", "pdm", "scripts")
    if manager == "pdm" and "test" in pdm_scripts:
        commands.append(Command("tests", "pdm run test", "pyproject.toml"))
    elif tests:
        commands.append(tests._replace(text=run + tests.text))
    return commands


def _uv_options(top: Folder, *, is_workspace: bool) -> str:
    """By itself uv installs only the group `dev`, and of a workspace only the package at hand."""
    lists = needed(top)
    options = ""
    if is_workspace:
        options = " --all-packages"
        for member in _uv_members(top):
            lists += needed(top.below(member))
    lists = [needs for needs in lists if (needs.kind, needs.name) != ("group", "dev")]
    return options + _options(lists, group="--group", extra="--extra")


def _poetry_options(folder: Folder) -> str:
    groups = table(folder.toml("pyproject.toml"), "tool", "poetry", "group")
    lists = []
    for needs in needed(folder):
        if needs.kind != "group" or table(groups, needs.name).get("optional"):
            lists.append(needs)
    return _options(lists, group="--with", extra="--extras")


def _options(lists: list[Needs], **flags: str) -> str:
    """Return the options that name these lists, given the flag for each kind."""
    options = []
    for needs in lists:
        if needs.kind in flags:
            options.append(f" {flags[needs.kind]} {shlex.quote(needs.name)}")
    return "".join(dict.fromkeys(options))


def _uv_workspace(folder: Folder) -> Folder | None:
    """Return the top of the uv workspace that the folder is, or is a member of."""
    if "workspace" in table(folder.toml("pyproject.toml"), "tool", "uv"):
        return folder
    for above in folder.above():
        if os.path.relpath(folder.path, above.path) in _uv_members(above):
            return above
    return None


def _uv_members(top: Folder) -> list[str]:
    if "workspace" not in top.text("pyproject.toml"):
        return []
    workspace = table(top.toml("pyproject.toml"), "tool", "uv", "workspace")
    patterns = strings(workspace.get("members"))
    patterns += [f"!{pattern}" for pattern in strings(workspace.get("exclude"))]
    return [name for name in top.folders_with(["pyproject.toml"]) if is_member(name, patterns)]


def _other_projects(folder: Folder) -> list[str]:
    """Return the projects inside this folder whose tests are run from their own."""
    nested: list[str] = []
    for name in folder.projects(_MARKERS):
        is_outermost = not any(is_inside(name, outer) for outer in nested)
        if is_outermost and folder.below(name).find(python_tests.TEST_FILES):
            nested.append(name)
    settings = python_tests.pytest_settings(folder)
    if settings is None and not python_tests.own_test_files(folder, nested):
        return nested
    if settings and settings[1]:
        return [name for name in nested if not _is_on_paths(name, settings[1])]
    shares_settings = _uv_members(folder) if settings else []
    others = []
    for name in nested:
        inner = folder.below(name)
        is_package = inner.first("pyproject.toml", "setup.py", "manage.py")
        has_own_settings = "pytest" in inner.text("pytest.ini") or "[tool.pytest" in inner.text(
            "pyproject.toml"
        )
        if has_own_settings or (is_package and name not in shares_settings):
            others.append(name)
    return others


def _is_on_paths(folder: str, testpaths: list[str]) -> bool:
    for testpath in testpaths:
        # Either may lie inside the other, and a test path may be a glob.
        depth = min(folder.count("/"), testpath.strip("/").count("/")) + 1
        start = "/".join(testpath.removeprefix("./").split("/")[:depth])
        if start == "." or is_member("/".join(folder.split("/")[:depth]), [start]):
            return True
    return False


ECOSYSTEM = Ecosystem(
    NAME,
    detect,
    markers=_MARKERS,
    manifests=(
        *("pyproject.toml", "setup.py", "setup.cfg", *LOCK_FILES.values()),
        *("Pipfile.lock", "*requirements*.txt", "requirements/*"),
    ),
    test_files=python_tests.TEST_FILES,
    runners=python_needs.RUNNERS,
    found_no_tests=r"""(?x) no\ tests\ ran | \bRan\ 0\ tests | Found\ 0\ test
        | collected\ 0\ items (?!\ /\ \d+\ error) | ^=*\ ?\d+\ deselected(,\ \d+\ warnings?)?\ in\b
    """,
    found_tests=r"\bRan [1-9]\d* test|[1-9]\d* (passed|failed)",
)
