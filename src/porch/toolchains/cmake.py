"""CMake, with CTest."""

import posixpath
import re

from porch.toolchains import scripts
from porch.toolchains.base import Command, Ecosystem, Part, shell_path
from porch.toolchains.folder import Folder, is_inside

_LISTS = "CMakeLists.txt"
# A project may track a build/, and its user may have one that is configured in another way.
_BUILD_FOLDER = ".porch-build"
_OTHER_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod")
_ENABLES_TESTS = r"(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\s*\)"
_OPTION = r'(?i)option\s*\(\s*(\w+)((?:"[^"]*"|[^")])*)'
_TURNED_ON = r"-D ?(\w+)(?::BOOL)?=(?i:ON|TRUE|YES|1)\b"
_MAIN_TEST_OPTION = r"(?i)(build|enable|with)_*(unit_*)?test(s|ing)?$"
_OTHER_TEST_OPTION = r"(?i)^(?!.*(disable|skip|without|(^|_)no_|install|fuzz)).*_test(s|ing)?$"


def detect(folder: Folder) -> Part | None:
    if not _is_project(folder):
        return None
    others = _other_projects(folder)
    files = []
    for path in folder.find(r"(^|/)CMakeLists\.txt$|\.cmake$"):
        if not any(is_inside(path, other) for other in others):
            files.append(path)
    tests_folder = _tests_folder(folder, files)
    # Beside another manifest, it builds an extension, which that project's own tool sees to.
    if tests_folder is None and (not folder.is_top or folder.first(*_OTHER_MANIFESTS)):
        return None

    configure = f"cmake -S . -B {_BUILD_FOLDER}"
    if tests_folder is not None:
        configure += "".join(f" -D{name}=ON" for name in _test_options(folder, files))
    # No project's .gitignore knows this folder. With no number, make starts every job at once.
    build = (
        f"mkdir -p {_BUILD_FOLDER} && echo '*' > {_BUILD_FOLDER}/.gitignore"
        f" && {configure} && cmake --build {_BUILD_FOLDER} --parallel 4"
    )
    commands = [Command("build", build, _LISTS)]
    if tests_folder is not None:
        place = shell_path(posixpath.normpath(f"{_BUILD_FOLDER}/{tests_folder}"))
        # CTest builds nothing, so by itself it would test the programs of an earlier change.
        tests = f"{build} && ctest --test-dir {place} --output-on-failure --no-tests=error"
        commands.append(Command("tests", tests, _LISTS))
    members = ["**"]
    for other in others:
        members += [f"!{other}", f"!{other}/**"]
    return Part(commands, "cmake", members)


def only_in_ci(folder: Folder, command: str) -> list[str]:
    """Return the project's options that CI turns on, and that are off for this command."""
    declared = dict(re.findall(_OPTION, _code(folder, _LISTS)))
    names = re.findall(_TURNED_ON, scripts.expand(folder.top, folder.ci_text()))
    names = [name for name in dict.fromkeys(names) if name in declared]
    off = [name for name in names if not re.search(r"(?i)\s(ON|TRUE)\s*$", declared[name])]
    return [name for name in off if f"-D{name}=" not in command]


def _code(folder: Folder, *files: str) -> str:
    return re.sub(r"(?m)^\s*#.*", "", folder.text(*files))


def _is_project(folder: Folder) -> bool:
    return re.search(r"(?im)^\s*project\s*\(", _code(folder, _LISTS)) is not None


def _other_projects(folder: Folder) -> list[str]:
    """Return the projects below that no `add_subdirectory` takes in."""
    code = _code(folder, *folder.find(r"(^|/)CMakeLists\.txt$"))
    added = re.findall(r'(?i)add_subdirectory\s*\(\s*"?([^\s")]+)', code)
    added_names = {posixpath.basename(path.rstrip("/")) for path in added}
    # A loop over a variable may add any folder.
    if any("$" in name for name in added_names):
        return []
    others = []
    for name in folder.projects([_LISTS]):
        if posixpath.basename(name) not in added_names and _is_project(folder.below(name)):
            others.append(name)
    return others


def _tests_folder(folder: Folder, files: list[str]) -> str | None:
    """Return the folder from which CTest finds the tests: it sees none above `enable_testing`."""
    places = []
    for path in files:
        if re.search(_ENABLES_TESTS, _code(folder, path)):
            # A module is most often included from the top.
            places.append(posixpath.dirname(path) if path.endswith(_LISTS) else "")
    return min(places, key=len, default=None)


def _test_options(folder: Folder, files: list[str]) -> list[str]:
    """Return the options that turn the usual tests on, with the options that they depend on."""
    near_the_top = [path for path in files if path.count("/") <= 1]
    code = _code(folder, *near_the_top)
    declared = dict(re.findall(_OPTION, code))
    names = [name for name in declared if re.search(_MAIN_TEST_OPTION, name)]
    if not names:
        # Of FMT_TEST and FMT_CUDA_TEST, the longer is for tests that need something more.
        candidates = [name for name in declared if re.search(_OTHER_TEST_OPTION, name)]
        names = sorted(candidates, key=len)[:1]
    if re.search(r"\bBUILD_TESTING\b", code):
        names.append("BUILD_TESTING")
    # Such as the one that fetches GoogleTest, or the one without which only the library is built.
    for name in re.findall(_TURNED_ON, folder.ci_text()):
        if name in declared and re.search(r"DOWNLOAD|FETCH|DEVELOPER|DEV_MODE", name):
            names.append(name)
    for name in list(names):
        # As in cmake_dependent_option(NAME "Help" ON "FIRST;SECOND" OFF).
        conditions = re.findall(r'"([^"]*)"', declared.get(name, ""))[1:]
        names += [word for word in ";".join(conditions).split(";") if word in declared]
    return sorted(set(names))


ECOSYSTEM = Ecosystem(
    "CMake",
    detect,
    markers=(_LISTS,),
    lists_its_modules=True,
    test_files=r"((^|/)test_[^/]*|[_.-](unit)?tests?|Tests?)\.(c|cc|cpp|cxx)$",
    runners=r"\bctest\b|\bcmake --build\b.* test\b",
    found_no_tests=r"No tests were found",
    found_tests=r"tests? (passed|failed) out of [1-9]",
)
