"""Works out which command runs a Python project's tests."""

import posixpath
import re
from collections.abc import Sequence

from porch.toolchains import ci_job, python_tox, scripts
from porch.toolchains.base import Command, shell_path
from porch.toolchains.folder import Folder, is_inside, is_own_code, strings, table
from porch.toolchains.python_needs import RUNNERS, Needs, section

PYTEST = "python -m pytest"
TEST_FILES = r"(^|/)(test_[^/]*|[^/]*_tests?|tests|tests?/test[^/]*)\.py$"

# A sample is enough to tell the test framework, and a large repository has thousands.
_MAX_TEST_FILES = 50
_PYTEST_DEFAULT = r"(^|/)test_[^/]*$|_test\.py$"
# Such a switch rewrites files, or needs more than the checkout.
_UNFIT_SWITCH = r"update|regen|record|write|network|online|remote|live|integration|e2e|docker|only"
_PYTEST_SECTIONS = {
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


def own_test_files(folder: Folder, others: Sequence[str]) -> list[str]:
    """Return the folder's test files, less those of the other projects inside it."""
    found = folder.find(TEST_FILES)
    return [path for path in found if not any(is_inside(path, other) for other in others)]


def pytest_settings(folder: Folder) -> tuple[str, list[str]] | None:
    """Return the file that configures pytest, if there is one, with its `testpaths`."""
    tool = table(folder.toml("pyproject.toml"), "tool")
    if "pytest" in tool:
        settings = table(tool, "pytest", "ini_options") or table(tool, "pytest")
        return "pyproject.toml", " ".join(strings(settings.get("testpaths"))).split()
    for file, name in _PYTEST_SECTIONS.items():
        if f"[{name}]" in folder.text(file):
            return file, section(folder, file, name).get("testpaths", "").split()
    file = folder.first("pytest.ini", "pytest.toml") or ""
    if file:
        return file, []
    return None


def direct(folder: Folder, lists: list[Needs], others: Sequence[str]) -> Command | None:
    """Return the command that runs the tests with the project's own Python."""
    test_files = own_test_files(folder, others)
    settings = pytest_settings(folder)
    django = _django(folder, lists, others)
    if django:
        return django
    if others and not test_files and not settings:
        return None

    pytest = PYTEST + _django_settings_option(folder, lists) + _own_options(folder)
    has_testpaths = settings and settings[1]
    if not has_testpaths:
        for place in [*others, *_not_the_products(folder, test_files)]:
            pytest += f" --ignore {shell_path(place)}"
    if settings:
        return Command("tests", pytest, settings[0])
    # By itself, pytest takes neither tests.py nor unit_tests.py.
    if not any(re.search(_PYTEST_DEFAULT, path) for path in test_files):
        pytest += "".join(f" {shell_path(path)}" for path in test_files[:_MAX_TEST_FILES])
    source = folder.first("conftest.py", "tests/conftest.py") or _file_naming_pytest(folder)
    if source and (test_files or folder.is_top):
        return Command("tests", pytest, source)
    script = folder.first("runtests.py", "tests/runtests.py", "run_tests.py")
    if script:
        return Command("tests", f"python {script}", script)
    if not test_files:
        return None
    for path in test_files[:_MAX_TEST_FILES]:
        text = folder.text(path)
        is_plain_function = re.search(r"(?m)^(async )?def test", text)
        if "pytest" in text or (is_plain_function and "unittest" not in text):
            return Command("tests", pytest, path)
    if "unittest" not in folder.text(*test_files[:_MAX_TEST_FILES]):
        return Command("tests", pytest, test_files[0])
    return _unittest(folder, test_files) or Command("tests", pytest, test_files[0])


def through_runner(folder: Folder) -> Command | None:
    """Return the command of hatch, tox or nox, which make an environment of their own."""
    tool = table(folder.toml("pyproject.toml"), "tool")
    source = "hatch.toml" if folder.first("hatch.toml") else "pyproject.toml"
    environments = table(folder.toml("hatch.toml"), "envs") or table(tool, "hatch", "envs")
    if "hatch-test" in environments:
        return Command("tests", "hatch test", source)
    for name, script in (("default", "test"), ("test", "test"), ("test", "run")):
        if script in table(environments, name, "scripts"):
            return Command("tests", f"hatch run {name}:{script}", source)

    environment = python_tox.environment(folder)
    if environment:
        return Command("tests", f"tox -e {environment}", "tox.ini")
    if folder.first("tox.toml") or "tox" in tool:
        return Command("tests", "tox -e py", folder.first("tox.toml") or "pyproject.toml")

    session = re.search(r"(?m)^def (tests?|unit|pytest|unit_tests)\(", folder.text("noxfile.py"))
    if session:
        text = f"nox --session {session[1]} --force-python python3"
        return Command("tests", text, "noxfile.py")
    if "test" in environments:
        return Command("tests", "hatch run test:pytest", source)
    return None


def _own_options(folder: Folder) -> str:
    """Return the project's own switches that tox or CI gives to pytest. They turn checks on."""
    defining = folder.find(r"(^|/)(conftest|plugin)\.py$")[:_MAX_TEST_FILES]
    switch = r"""addoption\(\s*["'](--[\w-]+)["'],\s*action=["']store_true"""
    switches = dict.fromkeys(re.findall(switch, folder.text(*defining)))
    if not switches:
        return ""
    job = "\n".join([ci_job.testing(folder, RUNNERS), *python_tox.commands(folder)])
    given = " ".join(re.findall(r"\bpy\.?test .*", job)).split()
    wanted = [name for name in switches if name in given and not re.search(_UNFIT_SWITCH, name)]
    return "".join(f" {name}" for name in wanted)


def _not_the_products(folder: Folder, own_files: list[str]) -> list[str]:
    """Return the folders, such as docs/, whose tests CI leaves out, and which may not import."""
    found = set()
    for path in filter(re.compile(r"/(test_[^/]*|[^/]*_test)\.py$").search, folder.files):
        top = path.partition("/")[0]
        is_passed_over = top.startswith(".") or top in ("node_modules", "venv")
        if not is_own_code(f"{top}/") and not is_passed_over:
            found.add(top)
    if not found or not own_files:
        return []
    job = ci_job.testing(folder, RUNNERS) + folder.text("tox.ini")
    in_ci = " ".join(re.findall(r"\bpytest .*", job))
    own_folders = {path.partition("/")[0] for path in own_files}
    if not any(re.search(rf"\s(\./)?{re.escape(top)}\b", in_ci) for top in own_folders):
        return []  # CI lets pytest look everywhere.
    return sorted(top for top in found if not scripts.names(in_ci, top))


def _django(folder: Folder, lists: list[Needs], others: Sequence[str]) -> Command | None:
    """pytest cannot even collect Django's tests, unless the project has set it up to."""
    settings = folder.text(*_PYTEST_SECTIONS, "pyproject.toml", "conftest.py", "tests/conftest.py")
    if any(needs.has("pytest-django") for needs in lists):
        return None
    if pytest_settings(folder) and re.search(r"DJANGO_SETTINGS_MODULE|--ds\b", settings):
        return None
    if re.search(r"django\.setup\(|settings\.configure\(", settings):
        return None
    for place in ["", *folder.projects(["manage.py"])]:
        script = posixpath.join(place, "manage.py")
        is_own = not any(is_inside(place, other) for other in others)
        # Without --noinput, it asks before it replaces a test database that a kill has left.
        if is_own and "django" in folder.text(script).lower():
            return Command("tests", "python manage.py test --noinput", script, place)
    if folder.first("runtests.py", "tests/runtests.py") or pytest_settings(folder):
        return None
    if "INSTALLED_APPS" in folder.text("tests/settings.py"):
        text = "python -m django test --noinput --settings tests.settings"
        return Command("tests", text, "tests/settings.py")
    return None


def _django_settings_option(folder: Folder, lists: list[Needs]) -> str:
    """pytest-django needs the settings' name, which may be only in tox's or CI's variables."""
    name = r"""DJANGO_SETTINGS_MODULE["']? *[=:] *["']?(\w+(\.\w+)*)\s"""
    known = folder.text("conftest.py", "tests/conftest.py", "pytest.ini", "setup.cfg")
    known += str(section(folder, "tox.ini", "pytest"))
    known += str(table(folder.toml("pyproject.toml"), "tool", "pytest"))
    if re.search(r"(?i)django_settings_module|--ds\b|settings\.configure", known):
        return ""
    found = re.search(name, f"{folder.text('tox.ini')}\n{folder.ci_text()}\n")
    if found is None or not any(needs.has("pytest-django") for needs in lists):
        return ""
    return f" --ds {found[1]}"


def _file_naming_pytest(folder: Folder) -> str | None:
    for pattern in ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt"):
        for path in sorted(folder.path.glob(pattern)):
            if "pytest" in folder.text(path.name):
                return path.name
    return None


def _unittest(folder: Folder, test_files: list[str]) -> Command | None:
    """Return None if one run of unittest would not find them all."""
    if any(not posixpath.basename(path).startswith("test") for path in test_files):
        return None
    # unittest finds modules and packages, but does not look into plain folders.
    starts = {_outside_packages(folder, path) for path in test_files}
    if len(starts) > 1:
        return None
    text = "python -m unittest discover"
    [start] = starts
    if start:
        text += f" -s {shell_path(start)}"
    return Command("tests", text, test_files[0])


def _outside_packages(folder: Folder, path: str) -> str:
    """Return the nearest folder above a file that is not a package."""
    place = posixpath.dirname(path)
    while place and (folder.path / place / "__init__.py").is_file():
        place = posixpath.dirname(place)
    return place
