"""Node, with npm, pnpm, yarn or bun. A package's scripts say how it is checked."""

import posixpath
import re
from functools import cached_property

from porch.errors import PorchError
from porch.toolchains import ci_job, scripts
from porch.toolchains.base import Command, Ecosystem, Part, Purpose
from porch.toolchains.folder import Folder, is_member, normalised
from porch.validation import refuse_odd_characters

# Where there are several lock files, the first one here decides.
_MANAGER_BY_LOCK_FILE = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
_SCRIPT_NAMES: dict[Purpose, tuple[str, ...]] = {
    "lint": ("lint", "lint:check", "check:lint", "test:lint", "lint:ci"),
    "types": (
        *("typecheck", "type-check", "check-types", "types:check", "check:types", "check:type"),
        *("lint:types", "test:types", "typecheck:ci", "tsc"),
    ),
    "build": ("build",),
    "tests": ("test", "test:unit", "test:ci", "test-unit", "unit"),
}
_TEST_RUNNERS = r"\b(jest|vitest|mocha|ava|tap|karma|jasmine|uvu|bun test|node\b.* --test)\b"
_RUNNERS = rf"\b(npm|pnpm|yarn|bun|turbo|nx)\b.* test\b|{_TEST_RUNNERS}"
_BUILD_SCRIPT = r"(ci:)?(build|compile|generate|codegen)(?![a-z])"
# These run a script in each package of a workspace.
_RUNS_MEMBERS = r"--recursive|--workspaces|\bpnpm\b.* -r\b| -ws\b|\b(turbo|nx|lerna|foreach)\b"
# `npm init` writes a test script that only says so and fails.
_PLACEHOLDER = r"no test specified|^echo [^&;|]*$"
_MAY_BE_TESTS = r"(?i)(test|spec).*\.([cm]?[jt]sx?|html|coffee)$"
# Such a script may open windows, or wait for edits. CI then has another.
_FOR_A_DESK = r"\bkarma start|\bng test|--watch(All)?(?![\w=-])"
# Beside the product, such a suite needs browsers, and the product running.
_END_TO_END = r"^(npx |yarn |pnpm )?(playwright test|cypress (run|open)|wdio)\b"
# An audit of the packages, or browsers for hire: neither gives the same answer to everyone.
_ASKS_A_SERVICE = r"\b(aud|audit|airtap|zuul|saucelabs|browserstack)\b"
_LOCAL_TESTS = ("tests-only", "test-node", "test:node")
_INSTALLS_HOOKS = r"husky|hook"
# A check must leave the files as they are, and come to an end.
_UNFIT_FOR_LINT = r"--(fix|write|apply|watch)(?![\w-])"


class Package:
    """A folder with a package.json."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._manifest = folder.json("package.json")
        self._locked_managers = []
        for lock_file, manager in _MANAGER_BY_LOCK_FILE.items():
            if folder.first(lock_file):
                self._locked_managers.append(manager)

    @property
    def manager(self) -> str:
        """The package manager that package.json names, else that of its other files, else npm."""
        declared = str(self._manifest.get("packageManager", "")).partition("@")[0]
        if declared in _MANAGER_BY_LOCK_FILE.values():
            return declared
        if self._locked_managers:
            return self._locked_managers[0]
        if self._folder.first(_PNPM_WORKSPACE):
            return "pnpm"
        return "npm"

    def install_command(self) -> str | None:
        """Return the command that installs the dependencies, or None if there are none."""
        keys = ("dependencies", "devDependencies", "workspaces")
        has_dependencies = any(self._manifest.get(key) for key in keys)
        if not has_dependencies and not self._folder.first(_PNPM_WORKSPACE):
            return None
        is_locked = self.manager in self._locked_managers
        if self.manager == "npm":
            # A new lock file would become part of the change.
            action = "ci" if is_locked else "install --no-package-lock"
            return f"npm {action} --no-audit --no-fund"
        if is_locked:
            return f"{self.manager} install --frozen-lockfile"
        return f"{self.manager} install"

    @cached_property
    def member_patterns(self) -> list[str]:
        """The globs of the folders whose packages this one's install brings too."""
        source = "package.json"
        listed = self._manifest.get("workspaces")
        if self.manager == "pnpm":
            source = _PNPM_WORKSPACE
            listed = self._folder.yaml(source)
        if isinstance(listed, dict):
            listed = listed.get("packages")
        if not listed:
            return []
        path = self._folder.path / source
        if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
            message = f"{path}: expected the workspace's packages as a list of globs."
            raise PorchError(message, "Correct the file and try again.")
        refuse_odd_characters(listed, path, "packages")
        return listed

    def commands(self, purpose: Purpose) -> list[Command]:
        """Return the package's own script, and those of the members that it does not run."""
        if purpose == "build" and self._builds_in_ci:
            return [self._command(purpose, name, "") for name in self._builds_in_ci]
        name = _script_name(self._folder, purpose)
        members = self._members_with_script(purpose)
        product = self._folder.projects(["package.json"])
        if purpose == "tests":  # Samples and their like are left out.
            members = {member: name for member, name in members.items() if member in product}
        if name is None:
            return self._of_all_members(purpose, members)
        commands = [self._command(purpose, name, "")]
        if purpose != "tests":
            return commands
        own_script = scripts.expand(self._folder, commands[0].text)
        for member, member_name in members.items():
            if not self._runs_tests_of(own_script, member, member_name):
                commands.append(self._command(purpose, member_name, member))
        return commands

    @cached_property
    def _builds_in_ci(self) -> list[str]:
        """The scripts with which CI builds before it tests. The tests may load what they make."""
        bodies = scripts.package_scripts(self._folder)
        if not any(re.match(_BUILD_SCRIPT, name) for name in bodies.keys() - {"build"}):
            return []
        job = ci_job.testing(self._folder, _RUNNERS, follow=False)
        builds = []
        for name in re.findall(r"\b(?:npm|pnpm|yarn|bun) (?:run )?([\w:-]+)", job):
            if "test" in name and not re.match(_BUILD_SCRIPT, name):
                break
            if re.match(_BUILD_SCRIPT, name) and name in bodies:
                builds.append(name)
        return list(dict.fromkeys(builds))

    def _of_all_members(self, purpose: Purpose, members: dict[str, str]) -> list[Command]:
        # The package manager builds members in the order in which they depend on each other.
        if purpose != "build" or not members:
            return [self._command(purpose, name, member) for member, name in members.items()]
        text = {
            "npm": "npm run build --workspaces --if-present",
            "pnpm": "pnpm --recursive run build",
            "bun": "bun run --filter '*' build",
            "yarn": "yarn workspaces foreach --all --topological run build",
        }[self.manager]
        is_classic_yarn = self.manager == "yarn" and not self._folder.first(".yarnrc.yml")
        if is_classic_yarn:  # Its command for a workspace fails at a member without the script.
            return [self._command(purpose, name, member) for member, name in members.items()]
        return [Command(purpose, text, "package.json")]

    def _command(self, purpose: Purpose, name: str, member: str) -> Command:
        text = f"{self.manager} run {name}"
        # `bun test` is bun's own test runner, and not the script.
        if name == "test" and self.manager != "bun":
            text = f"{self.manager} test"
        if purpose == "tests":
            text = ci_job.time_zone(self._folder) + text
        command = Command(purpose, text, posixpath.join(member, "package.json"), member)
        if purpose in ("lint", "types"):
            return command._replace(probe=f"command -v {self.manager}", needs_build=True)
        return command

    def _members_with_script(self, purpose: Purpose) -> dict[str, str]:
        """Return the name of each member's script for this purpose, by its folder."""
        names = {}
        for member in self._members:
            name = _script_name(self._folder.below(member), purpose)
            if name:
                names[member] = name
        return names

    @cached_property
    def _members(self) -> list[str]:
        if not self.member_patterns:
            return []
        folders = self._folder.folders_with(["package.json"])
        return [folder for folder in folders if is_member(folder, self.member_patterns)]

    def _runs_tests_of(self, own_script: str, member: str, name: str) -> bool:
        folder = self._folder.below(member)
        package_name = str(folder.json("package.json").get("name") or member)
        if scripts.names(own_script, member) or scripts.names(own_script, package_name):
            return True
        # With a filter that names only some packages, the others are left out.
        if re.search(r"(--filter|--scope|-F)[= ]+['\"]?[\w@./-]+(?![\w@./*!{-])", own_script):
            return False
        if re.search(_RUNS_MEMBERS, own_script):
            return True
        # A runner at the top finds the files of the members that use it too.
        runners = re.findall(_TEST_RUNNERS, scripts.expand(folder, f"npm run {name}"))
        return any(scripts.names(own_script, runner) for runner in runners)


def _script_name(folder: Folder, purpose: Purpose) -> str | None:
    name = _usual_script_name(folder, purpose)
    bodies = scripts.package_scripts(folder)
    if name is None and purpose == "build" and _is_built_by_prepare(folder):
        return "prepare"
    if purpose != "tests":
        return name
    if name == "test" and re.search(_ASKS_A_SERVICE, _with_hooks(folder, name)):
        name = next((local for local in _LOCAL_TESTS if local in bodies), name)
    if name and not _is_for_a_desk(folder, bodies[name]):
        return name
    in_ci = re.findall(r"\b(?:npm|pnpm|yarn|bun|jlpm) (?:run )?([\w:-]+)", folder.ci_text())
    if name in in_ci:
        return name
    for other in in_ci:
        is_test = other in bodies and re.search(r"(?<![a-z])(tests?|unit|specs?)\b", other)
        if not is_test or re.search("e2e|lint|type|build|integration|update", other):
            continue
        if not re.search(_END_TO_END, bodies[other]):
            return str(other)
    return name


def _is_built_by_prepare(folder: Folder) -> bool:
    """The install runs that script once. After an edit, the tests would load the old build."""
    script = scripts.package_scripts(folder).get("prepare", "")
    main = folder.json("package.json").get("main")
    if not script or not isinstance(main, str) or re.search(_INSTALLS_HOOKS, script):
        return False
    return not any(path.startswith(normalised(main)) for path in folder.files)


def _with_hooks(folder: Folder, name: str) -> str:
    return scripts.expand(folder, f"npm run pre{name} {name} post{name}")


def _is_for_a_desk(folder: Folder, script: str) -> bool:
    has_other_steps = re.search(r"&&|run-[sp]\b|npm-run-all", script)
    return (
        not has_other_steps and re.search(_FOR_A_DESK, scripts.expand(folder, script)) is not None
    )


def _usual_script_name(folder: Folder, purpose: Purpose) -> str | None:
    listed = folder.json("package.json").get("scripts") or {}
    for name in _SCRIPT_NAMES[purpose]:
        if not isinstance(listed, dict) or not isinstance(listed.get(name) or "", str):
            path = folder.path / "package.json"
            message = f"{path}: scripts: expected names, each with a command."
            raise PorchError(message, "Correct the file and try again.")
        script = listed.get(name)
        if not script or re.search(_PLACEHOLDER, script):
            continue
        if purpose == "tests" and not folder.is_top and re.search(_END_TO_END, script):
            continue
        is_linter = purpose in ("lint", "types")
        if is_linter and re.search(_UNFIT_FOR_LINT, scripts.expand(folder, f"npm run {name}")):
            continue
        return name
    return None


def detect(folder: Folder) -> Part | None:
    if not folder.first("package.json"):
        return None
    package = Package(folder)
    commands = []
    install = package.install_command()
    if install:
        commands.append(Command("setup", install, "package.json"))
    for purpose in _SCRIPT_NAMES:
        commands += package.commands(purpose)
    # Beside a Python package, a template has often left a script that has no tests to run.
    is_bare_runner = re.fullmatch(_TEST_RUNNERS, scripts.package_scripts(folder).get("test", ""))
    is_beside_python = folder.first("pyproject.toml", "setup.py") and folder.ci_files()
    if is_bare_runner and is_beside_python and not folder.find(_MAY_BE_TESTS):
        commands = [command for command in commands if command.purpose != "tests"]
    return Part(commands, package.manager, package.member_patterns)


ECOSYSTEM = Ecosystem(
    "Node",
    detect,
    markers=("package.json",),
    manifests=("package.json", _PNPM_WORKSPACE, *_MANAGER_BY_LOCK_FILE),
    test_files=r"((^|[/._])test|\.spec|(^|/)__tests__/[^/]+)\.[cm]?[jt]sx?$",
    runners=_RUNNERS,
    found_no_tests=r"(?m)No tests found|No test files found|^\W+ tests 0$|^\s*0 passing",
    found_tests=r"(?m)[1-9]\d* (passed|passing|failed|failing)|^\W+ tests [1-9]",
)
