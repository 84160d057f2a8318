"""What a Python project says that it needs: its dependencies, extras, groups and other lists."""

import configparser
import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from porch.toolchains import ci_job
from porch.toolchains.folder import Folder, strings, table

Kind = Literal["main", "group", "extra", "file", "pipfile"]

RUNNERS = r"\b(py\.?test|unittest|tox|nox|hatch|runtests|(manage\.py|django|pdm run) test)\b"

_INSTALL = r"\b(?:pip3?|uv|poetry|pdm) (?:install|sync|run)\b.*"
# In a list's name: the tests do without it, or it holds other versions of what they need.
_NOT_FOR_TESTS = r"""(?x)
    (?<![a-z]) (docs? | lint\w* | bench\w* | min\w* | old(est)? | lowest | nightly | release) \b
"""
_OPTION_WITH_VALUE = r"(?<!\S)(-[rcefpt]|--(group|python|target|\w+-(binary|strategy))) +\S+"
# No test imports these.
_TOOLS_OF_CI = r"""(?xi) pip | setuptools\S* | wheel | \S*build | twine | virtualenv | uv
    | poetry\S* | hatch\S* | flit\S* | [nt]ox\S* | pytest(-(cov|xdist|github\S*))?
    | \S*cov(erage|eralls)? | flake8\S* | ruff | black | isort | mypy | pylint | pycodestyle
    | pre-commit | types-\S*
"""
_FOR_ONE_PYTHON = r"(py|-)3\.?\d"
_TEST_NAMES = ("test", "tests", "testing", "dev")
# A requirement in setup.py's list. Only its name and version are taken.
_QUOTED = r"""(?<=[\[,\s])["']([A-Za-z][\w.\[\],<>=!~* -]*)["']\s*(?=[,\]#]|$)"""
_INSTALL_REQUIRES = r"(?s)install_requires\s*=\s*(\[.*?\])\s*[,)]"
_FILES = (
    *("requirements*.txt", "requirements/*.txt", "requirements/*.in", "*[-_]requirements.txt"),
    *("tests/requirements.txt", "test/requirements.txt"),
)


class Needs(NamedTuple):
    """One list of requirements."""

    kind: Kind
    name: str
    """Of a file, its path."""
    requirements: list[str]

    def has(self, package: str) -> bool:
        """Say whether it names the package, or a plug-in that brings it, such as pytest-cov."""
        pattern = rf"(?i)\s*{package}(?![\w.-])"
        if package == "pytest":
            pattern = r"(?i)\s*pytest"
        return any(re.match(pattern, requirement) for requirement in self.requirements)

    @property
    def label(self) -> str:
        """What it is for: `dev` for a group of that name, and for requirements-dev.txt."""
        if self.kind != "file":
            return self.name
        return re.sub(r"\.(txt|in)$|requirements|[/_-]", "", self.name)


def declared(folder: Folder) -> list[Needs]:
    """Return every list of requirements in the folder's files."""
    pyproject = folder.toml("pyproject.toml")
    project = table(pyproject, "project")
    found = [Needs("main", "", strings(project.get("dependencies")))]
    groups = table(pyproject, "dependency-groups")
    for name in groups:
        found.append(Needs("group", name, _group_requirements(groups, name)))
    for name, listed in table(project, "optional-dependencies").items():
        found.append(Needs("extra", name, strings(listed)))
    found += _of_managers(table(pyproject, "tool"))
    found += _of_setuptools(folder)
    pipfile = folder.toml("Pipfile")
    if pipfile:
        # Only pipenv can install these, and no option of its names them.
        names = [*table(pipfile, "packages"), *table(pipfile, "dev-packages")]
        found.append(Needs("pipfile", "", names))
    found += _of_files(folder)
    return found


def chosen(folder: Folder, tools: Collection[str]) -> list[Needs]:
    """Return the lists to install, so that the tests and these tools can run."""
    lists = declared(folder)
    picked = [needs for needs in lists if needs.kind in ("main", "pipfile")]
    for kind in ("group", "extra"):
        for name in _TEST_NAMES:
            named = [needs for needs in lists if (needs.kind, needs.name) == (kind, name)]
            picked += named
            if named:
                break
    used = _used_for_tests(folder, lists)
    usual_labels = ["", *_TEST_NAMES]
    # Each file may pin its own versions, and pip cannot install two of them.
    if any(needs.has("pytest") and ("file", needs.name) in used for needs in lists):
        usual_labels.remove("dev")
    for needs in lists:
        is_usual_file = needs.name.endswith(".txt") and needs.label in usual_labels
        if needs.kind == "file" and is_usual_file:
            picked.append(needs)
    for needs in lists:
        # What CI installs to start tox stays outside the tests' environment, and has other pins.
        only_starts_tox = needs.kind == "file" and needs.has("tox") and not needs.has("pytest")
        if needs not in picked and (needs.kind, needs.name) in used and not only_starts_tox:
            picked.append(needs)
    for tool in tools:
        having = [needs for needs in lists if needs.has(tool)]
        # A file for another Python pins other versions than those that are picked.
        having = [needs for needs in having if not re.search(_FOR_ONE_PYTHON, needs.name)]
        if having and not any(needs.has(tool) for needs in picked):
            picked.append(min(having, key=lambda needs: len(needs.requirements)))
    return picked


def only_in_ci(folder: Folder, lists: list[Needs]) -> list[str]:
    """Return the packages that CI installs by name before the tests, and that these lists lack."""
    names = []
    for line in re.findall(r"\bpip3? install ([^\n;&|#]*)", ci_job.testing(folder, RUNNERS)):
        line = re.sub(rf"\$\{{\{{.*?\}}\}}|[\"']|{_OPTION_WITH_VALUE}", "", line)
        names += re.findall(r"(?<!\S)([A-Za-z][\w-]*)(?=[\s<>=!~\[]|$)", line)
    known = {_package_of(line) for needs in lists for line in needs.requirements}
    missing = [name for name in names if _package_of(name) not in known]
    return [name for name in dict.fromkeys(missing) if not re.fullmatch(_TOOLS_OF_CI, name)]


def _package_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0].lower().replace("_", "-")


def _used_for_tests(folder: Folder, lists: list[Needs]) -> set[tuple[Kind, str]]:
    """Return the kind and name of each list that tox, hatch or CI installs with the tests."""
    tool = table(folder.toml("pyproject.toml"), "tool")
    tox = table(folder.toml("tox.toml"), "env_run_base") or table(tool, "tox", "env_run_base")
    for key, text in section(folder, "tox.ini", "testenv").items():
        # A line such as `py39: name` is for only some environments.
        tox[key] = [line for line in text.split("\n") if not re.match(r"[\w!,{}.-]+: ", line)]
    extras = strings(tox.get("extras"))
    for name in ("hatch-test", "test"):
        extras += strings(table(tool, "hatch", "envs", name).get("features"))

    for line in re.findall(_INSTALL, folder.ci_text()):
        named = re.findall(r"(?:\.\[|--extras?[ =]|-E )([\w,-]+)", line)
        if set(_words(named)) & set(_TEST_NAMES):
            extras += named
        # uv refuses to install extras together that the project says conflict.
        if "--all-extras" in line and "conflicts" not in table(tool, "uv"):
            extras += [needs.name for needs in lists if needs.kind == "extra"]

    used: set[tuple[Kind, str]] = {("extra", name) for name in _words(extras)}
    used.update(("group", name) for name in _words(strings(tox.get("dependency_groups"))))
    for line in strings(tox.get("deps")):
        if line.startswith("-r"):
            used.add(("file", re.sub(r"^-r\s*(\{tox(inidir|_root)\}/)?", "", line)))
    default_groups = strings(table(tool, "uv").get("default-groups"))
    if not folder.first("uv.lock"):  # Otherwise uv installs them by itself.
        used.update(("group", name) for name in default_groups)
    before_tests = [ci_job.testing(folder, RUNNERS), *strings(tox.get("commands_pre"))]
    for line in re.findall(_INSTALL, "\n".join(before_tests)):
        used.update((needs.kind, needs.name) for needs in _installed_by(line, lists))
    return used


def _installed_by(line: str, lists: list[Needs]) -> Iterator[Needs]:
    """Yield the lists that an install command names."""
    line = re.sub("[\"']", "", line)
    extras = _words(re.findall(r"(?:\.\[|--extras?[ =]|-E )([\w,-]+)", line))
    groups = _words(re.findall(r"(?:--group[ =]|--with[ =]|-d?G ?)([\w:,-]+)", line))
    if "pdm " in line:
        extras += groups  # It has one option for both.
    named = {
        "extra": extras,
        "group": groups,
        "file": re.findall(r"(?:-r ?|--requirement[ =])(?:\./)?(\S+\.txt)", line),
    }
    whole_kinds = []
    if ":all" in groups:
        whole_kinds = ["extra", "group"]
    elif "--all-groups" in line:
        whole_kinds = ["group"]
    for needs in lists:
        is_installed = needs.kind in whole_kinds or needs.name in named.get(needs.kind, [])
        is_special = any(re.search(sign, needs.name) for sign in (_NOT_FOR_TESTS, _FOR_ONE_PYTHON))
        if is_installed and not is_special:
            yield needs


def _words(texts: list[str]) -> list[str]:
    return " ".join(texts).replace(",", " ").split()


def _group_requirements(groups: dict[str, Any], name: str) -> list[str]:
    """Return the requirements of a dependency group, with those of the groups that it includes."""
    # Leaving this group out ends the search even if groups include each other.
    other_groups = dict(groups)
    entries = other_groups.pop(name, [])
    requirements = strings(entries)
    if isinstance(entries, list):
        for entry in entries:
            for included in strings(table(entry).get("include-group")):
                requirements += _group_requirements(other_groups, included)
    return requirements


def _of_managers(tool: dict[str, Any]) -> Iterator[Needs]:
    """Yield the lists that uv, Rye, pdm and Poetry keep under their own keys."""
    for manager in ("uv", "rye"):
        if "dev-dependencies" in table(tool, manager):
            yield Needs("group", "dev", strings(tool[manager]["dev-dependencies"]))
    for name, listed in table(tool, "pdm", "dev-dependencies").items():
        yield Needs("group", name, strings(listed))
    poetry = table(tool, "poetry")
    if "dev-dependencies" in poetry:
        yield Needs("group", "dev", list(table(poetry, "dev-dependencies")))
    for name, group in table(poetry, "group").items():
        yield Needs("group", name, list(table(group, "dependencies")))
    for name, listed in table(poetry, "extras").items():
        yield Needs("extra", name, strings(listed))


def _of_setuptools(folder: Folder) -> Iterator[Needs]:
    required = section(folder, "setup.cfg", "options").get("install_requires", "").split("\n")
    for listed in re.findall(_INSTALL_REQUIRES, folder.text("setup.py")):
        required += re.findall(_QUOTED, listed)
    yield Needs("main", "", [line for line in required if line and not line.startswith("file:")])
    for name, listed in section(folder, "setup.cfg", "options.extras_require").items():
        yield Needs("extra", name, listed.strip().split("\n"))
    _, _, extras = folder.text("setup.py").partition("extras_require")
    for name, listed in re.findall(r"""["']([\w-]+)["']\s*:\s*(\[[^\]]*)""", extras):
        yield Needs("extra", name, re.findall(_QUOTED, listed))


def _of_files(folder: Folder) -> Iterator[Needs]:
    for pattern in _FILES:
        for path in sorted(folder.path.glob(pattern)):
            name = str(path.relative_to(folder.path))
            lines = [line.strip() for line in folder.text(name).split("\n")]
            yield Needs("file", name, [line for line in lines if line and line[0] != "#"])


def section(folder: Folder, file: str, name: str) -> dict[str, str]:
    """Return a section of an INI file. Its own tool says what is wrong with a broken one."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(folder.text(file))
    except configparser.Error:
        return {}
    if not parser.has_section(name):
        return {}
    return dict(parser[name])
