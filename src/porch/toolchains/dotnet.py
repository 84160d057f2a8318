""".NET. Each command names its solution or project, since `dotnet` refuses to choose."""

import posixpath
import re

from porch.toolchains.base import Command, Ecosystem, Part, shell_path
from porch.toolchains.folder import Folder

_SOLUTIONS = ("*.sln", "*.slnx")
_PROJECTS = ("*.csproj", "*.fsproj", "*.vbproj")
_PROJECT_FILE = r"\.(cs|fs|vb)proj"
_TARGETS = r"<TargetFrameworks?>([^<]*)"
_TEST_SETTING = r"""(?xi)
    Microsoft\.NET\.Test\.Sdk | <IsTestProject>\s*true
    | " (MSTest(\.Sdk[^"]*)? | TUnit | xunit(\.v3)? | NUnit3TestAdapter) "
"""


def detect(folder: Folder) -> Part | None:
    solution = _best_solution(folder)
    if solution:
        targets = [solution]
        projects = _projects_in(folder, solution)
    elif folder.is_top or folder.first(*_PROJECTS):
        targets = projects = _without_a_solution(folder)
    else:
        return None
    tested = [project for project in projects if _is_test_project(folder, project)]
    if not targets or not (tested or folder.is_top):
        return None

    framework = _framework_option(folder, tested)
    commands = []
    for target in targets:
        path = shell_path(target)
        restore = f"dotnet restore {path}"
        if folder.find(r"(^|/)packages\.lock\.json$"):
            restore += " --locked-mode"
        commands.append(Command("setup", restore, target))
        commands.append(Command("build", f"dotnet build {path}", target))
        if tested:
            commands.append(Command("tests", _test_command(folder, target) + framework, target))
    return Part(commands, "dotnet", [posixpath.dirname(project) for project in projects])


def _best_solution(folder: Folder) -> str | None:
    """Return the one with the most test projects, and of those the one with the least else."""
    ranked = []
    for solution in folder.find(r"^[^/]+\.slnx?$"):
        projects = _projects_in(folder, solution)
        tested = [project for project in projects if _is_test_project(folder, project)]
        if projects:  # A solution may hold only C++.
            ranked.append((-len(tested), len(projects), solution))
    if not ranked:
        return None
    return min(ranked)[-1]


def _projects_in(folder: Folder, solution: str) -> list[str]:
    """Return the project files that a solution lists, relative to the folder."""
    text = folder.text(solution).replace("\\", "/")
    projects = []
    for listed in re.finditer(rf'"([^"\n]+{_PROJECT_FILE})"', text):
        projects.append(posixpath.normpath(posixpath.join(posixpath.dirname(solution), listed[1])))
    return list(dict.fromkeys(projects))


def _without_a_solution(folder: Folder) -> list[str]:
    """Return the test projects that no solution below lists, else the folder's own project."""
    projects = folder.find(rf"{_PROJECT_FILE}$")
    for solution in folder.find(r"\.slnx?$"):
        listed = _projects_in(folder, solution)
        projects = [project for project in projects if project not in listed]
    tested = [project for project in projects if _is_test_project(folder, project)]
    return tested or [project for project in projects if "/" not in project]


def _is_test_project(folder: Folder, project: str) -> bool:
    text = folder.text(project)
    if re.search(r"(?i)<IsTestProject>\s*false", text):
        return False
    # Its packages may be named in a Directory.Build.props, so its name counts too.
    has_test_name = re.search(rf"(Tests?|\.tests?|Specs){_PROJECT_FILE}$", project)
    return bool(has_test_name or re.search(_TEST_SETTING, text))


def _framework_option(folder: Folder, tested: list[str]) -> str:
    """Tests for .NET Framework run only on Windows, so choose the newest target that all have."""
    targets = []
    for project in tested:
        # The nearest file that names any targets decides.
        listed = re.findall(_TARGETS, folder.text(project))
        for place in folder.below(project).above():
            listed = listed or re.findall(_TARGETS, place.text("Directory.Build.props"))
        targets.append({name.strip() for text in listed for name in text.split(";")})
    if not any(re.fullmatch(r"net4\d+", name) for names in targets for name in names):
        return ""
    shared = [name for name in set.intersection(*targets) if re.fullmatch(r"net\d+\.0", name)]
    if not shared:
        return ""
    return f" --framework {max(shared, key=lambda name: float(name.removeprefix('net')))}"


def _test_command(folder: Folder, target: str) -> str:
    settings = "".join(place.text("global.json") for place in (folder, *folder.above()))
    # With this runner, `dotnet test` takes a path only after an option.
    if '"Microsoft.Testing.Platform"' not in settings:
        return f"dotnet test {shell_path(target)}"
    option = "--project" if target.endswith("proj") else "--solution"
    return f"dotnet test {option} {shell_path(target)}"


ECOSYSTEM = Ecosystem(
    ".NET",
    detect,
    markers=(*_SOLUTIONS, *_PROJECTS),
    lists_its_modules=True,
    manifests=(
        *(*_SOLUTIONS, *_PROJECTS, "Directory.*.props"),
        *("packages.lock.json", "global.json", "[Nn]u[Gg]et.[Cc]onfig"),
    ),
    test_files=r"Tests?\.(cs|fs|vb)$",
    runners=r"\bdotnet (test|vstest)\b",
    found_no_tests=r"No test is available|Zero tests ran|No test projects were found",
    found_tests=r"(?i)\btotal( tests)?: +[1-9]",
)
