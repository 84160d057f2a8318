"""Divides a change into its code, and its tests with their helpers and configuration."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Literal

from porch import globs
from porch.checks.proofs import mixed_files, names
from porch.checks.proofs.edits import Edit, edits_by_path
from porch.evidence.digests import ContentDigests
from porch.repo import commits, diffs
from porch.repo.diffs import Entry
from porch.repo.git import GitError, literal
from porch.toolchains.base import Command, as_one_line
from porch.toolchains.table import MANIFESTS

Role = Literal["code", "tests", "helper", "doubtful", "other"]
"""A `helper` is all that tests depend on, apart from the code. A `doubtful` file may be either,
so the old tests are tried with both its versions. No test need notice a change to an `other`
file."""

_OTHER_MANIFESTS = ("go.mod", "go.sum", "Cargo.lock", "Cargo.toml", "tsconfig*.json")
_IMPORTS_RUNNER = (
    r"^\s*(import|from) (pytest|unittest)\b"
    r"""|(from|require\() ?['"](vitest|node:test|@jest/globals|chai)['"]"""
    r'|^(import)?\s+"testing"'
)
_ASSERTS = r"""^\s*assert\b|AssertionError|(from|require\() ?['"](node:)?assert"""
# With one of these, a file of tests can change what the tests of other files do.
_REACHES_OTHERS = r"""(?x)
    ^[\w.]+\.\w+(\[.*\])?\ *=[^=] | ^(setattr|exec|pytest_plugins)\b | ^\S.*\.start\(\)
    | sys\.modules | \b(setUpModule|load_tests|_exit|atexit)\b | scope=.(session|package)
    | ^func\ (init|TestMain)\(
"""


class Sides:
    """`commands` run the tests. `files_with_tests` are those in which a runner has found some."""

    def __init__(
        self,
        content: ContentDigests,
        commands: Sequence[Command],
        files_with_tests: Collection[str] = (),
    ) -> None:
        self.content = content
        self.commands = commands
        self._files_with_tests = files_with_tests
        self._entries = {
            entry.path: entry for entry in content.entries if content.is_code(entry.path)
        }

    @cached_property
    def edits(self) -> dict[str, Edit]:
        return edits_by_path(self.content)

    def kind(self, path: str) -> str:
        return self._entries[path].kind

    def with_role(self, *roles: Role) -> list[str]:
        return [path for path, role in self._roles.items() if role in roles]

    @property
    def changes_code(self) -> bool:
        return bool(self.with_role("code", "doubtful"))

    @cached_property
    def changed_tests(self) -> list[str]:
        """The files that add to the tests, or alter them or how they are run."""
        return self.with_role("tests", "helper") + list(self._with_old_tests)

    @cached_property
    def touched_tests(self) -> list[str]:
        """The changed files that can alter how the base's own tests end."""
        touched = list(self._with_old_tests)
        for path in self.with_role("tests", "helper", "doubtful"):
            if self.kind(path) != "A" or self._is_picked_up(path):
                touched.append(path)
        return touched

    def stands_alone(self, path: str) -> bool:
        """Say whether this is a file of tests, whose edit changes nothing for those of others."""
        if self._roles[path] != "tests":
            return False
        if any(re.search(_REACHES_OTHERS, line) for line in self.edits[path].added.values()):
            return False
        stem = re.escape(posixpath.splitext(posixpath.basename(path))[0])
        importing = self._grep("-E", "-e", rf"\b(import|require|from)\b.*[ ./]{stem}\b")
        return not any(names.is_test(other) for other in importing if other != path)

    def new_code_with_old_tests(self, *, doubtful_is_code: bool = False) -> str:
        """Return the id of that tree."""
        from_base = self.with_role("tests", "helper")
        if not doubtful_is_code:
            from_base += self.with_role("doubtful")
        entries = {path: _old(self._entries[path]) for path in from_base}
        for path, data in self._with_old_tests.items():
            entries[path] = self._stored(path, data)
        return commits.tree_with(self.content.git, self.content.snapshot, entries)

    def old_code_with_new_tests(self) -> str:
        """Return the id of that tree."""
        entries = {path: _new(self._entries[path]) for path in self.with_role("tests", "helper")}
        for path in self._with_old_tests:
            old, new = self._versions(path)
            entries[path] = self._stored(path, self._joined(path, old, new))
        return commits.tree_with(self.content.git, self.content.fork, entries)

    # What each file is

    @cached_property
    def _roles(self) -> dict[str, Role]:
        roles = {path: self._role_by_name(path) for path in self._entries}
        for path, role in roles.items():
            if role != "code":
                continue
            if self._is_loaded_by_runner(path):
                roles[path] = "helper"
            elif self.kind(path) != "A":
                roles[path] = self._role_outside_tests(path)
        return roles

    def _role_by_name(self, path: str) -> Role:
        if names.is_runner_setting(path) or self._is_test_script(path):
            return "helper"
        if names.is_ci(path) or names.is_hook(path) or names.is_porch_rule(path):
            return "other"
        if names.is_test(path):
            return self._role_among_tests(path)
        if names.is_prose(path) or names.is_linter_setting(path) or is_manifest(path):
            return "other"
        return "code"

    def _role_among_tests(self, path: str) -> Role:
        if path in self._files_with_tests or names.is_file_of_tests(path):
            return "tests"
        if is_manifest(path) and self.kind(path) == "M" and "requirements" in path:
            return "other"
        return "helper"

    def _is_test_script(self, path: str) -> bool:
        return any(names.is_script_of(one.text, path, one.folder) for one in self.commands)

    def _is_loaded_by_runner(self, path: str) -> bool:
        """Say whether the runner's settings, on either side, have it load this file first."""
        if not re.search(r"(?i)setup|preload|register|hook|plugin|env|reporter|matcher", path):
            return False
        name = re.escape(posixpath.splitext(posixpath.basename(path))[0])
        option = r"(?s)(setupFiles\w*|globalSetup|--require|--import|-p|pytest_plugins)\b"
        for tree in (self.content.fork, self.content.snapshot):
            for file in self._grep("-E", "-e", name, tree=tree):
                if names.is_runner_setting(file) or is_manifest(file):
                    text = (self.content.git.blob(tree, file) or b"").decode(errors="replace")
                    if re.search(rf"{option}[^\]{{}}]{{0,200}}\b{name}\b", text):
                        return True
        return False

    def _role_outside_tests(self, path: str) -> Role:
        """Tell the code from a helper of the tests that lies among it."""
        imports_runner = path in self._importing_a_runner
        may_help = imports_runner or path in self._asserting or names.may_be_helper(path)
        if not may_help:
            return "code"
        users = self._users_of(path)
        if not users or not all(map(names.is_test, users)):
            return "code"
        has_own_tests = any(names.is_named_after(user, path) for user in users)
        if imports_runner and not has_own_tests:
            return "helper"
        if imports_runner or not has_own_tests:
            return "doubtful"
        return "code"

    def _users_of(self, path: str) -> list[str]:
        """Return the base's files that seem to use this one."""
        if path.endswith(".go"):
            users = self._users_of_go_file(path)
        else:
            users = self._grep("-F", "-w", "-e", posixpath.splitext(posixpath.basename(path))[0])
        return [other for other in users if other != path and not names.is_prose(other)]

    def _users_of_go_file(self, path: str) -> list[str]:
        folder = posixpath.dirname(path)
        below = self._grep("-e", "^package ", paths=[folder] if folder else [])
        # The files of one package use each other with no import.
        users = [other for other in below if posixpath.dirname(other) == folder]
        if path in self._importing_a_runner:
            users = [other for other in users if names.is_test(other)]
        return users + self._grep("-F", "-e", f'/{posixpath.basename(folder)}"')

    @cached_property
    def _importing_a_runner(self) -> list[str]:
        return self._sources_with(_IMPORTS_RUNNER)

    @cached_property
    def _asserting(self) -> list[str]:
        return self._sources_with(_ASSERTS)

    def _sources_with(self, pattern: str) -> list[str]:
        paths = [path for path in self._entries if re.search(r"\.(py|go|[cm]?[jt]sx?)$", path)]
        if not paths:
            return []
        return self._grep("-E", "-e", pattern, paths=paths[:1000])

    def _is_picked_up(self, path: str) -> bool:
        """Say whether the base's tests would use this new file, though they were not edited."""
        if self._roles[path] == "tests":
            return any(re.search(_REACHES_OTHERS, line) for line in self.edits[path].lines)
        if names.is_runner_setting(path) or self._is_test_script(path) or "__mocks__/" in path:
            return True
        name = posixpath.basename(path)
        if name == "__init__.py":
            return bool(self.edits[path].added)
        word = name
        if re.search(r"\.(py|[cm]?[jt]sx?|rb)$", name):
            word = posixpath.splitext(name)[0]  # It may be imported in the place of another.
        naming = self._grep("-F", "-w", "-e", word)
        return any(names.is_test(other) or self._is_test_script(other) for other in naming)

    def _grep(self, *options: str, tree: str = "", paths: Iterable[str] = ()) -> list[str]:
        """Return the files that match, in the base or else in this tree."""
        tree = tree or self.content.fork
        plain = ("-l", "-z", "-I", "--no-color", "--full-name", "--no-recurse-submodules")
        try:
            found = self.content.git.fields(
                "grep", *plain, *options, tree, "--", *map(literal, paths)
            )
        except GitError:
            return []  # git grep fails if it finds nothing.
        files = [name.removeprefix(f"{tree}:") for name in found]
        return [path for path in files if self.content.is_code(path)]

    # Files that hold both

    @cached_property
    def _with_old_tests(self) -> dict[str, bytes]:
        """The files whose tests' part has changed, as the change has them but for that part."""
        found = {}
        for path in self.with_role("code", "other"):
            if self.kind(path) != "M" or self._joiner(path) is None:
                continue
            old, new = self._versions(path)
            joined = self._joined(path, new, old)
            if joined != new:
                found[path] = joined
        return found

    def _joiner(self, path: str) -> mixed_files.Join | None:
        sources = [other for other in self.with_role("code") if self.kind(other) != "M"]
        return mixed_files.joiner(path, as_one_line(self.commands), sources)

    def _joined(self, path: str, code: bytes, tests: bytes) -> bytes:
        join = self._joiner(path)
        assert join
        try:
            code_text = code.decode("utf-8-sig")
            joined = join(code_text, tests.decode("utf-8-sig"))
        except (ValueError, AttributeError, TypeError):
            return tests  # It cannot be taken apart, so all of it counts as the tests' part.
        if joined == code_text:
            return code
        return joined.encode()

    def _versions(self, path: str) -> tuple[bytes, bytes]:
        old = self.content.git.blob(self.content.fork, path)
        return old or b"", self.content.data(path) or b""

    def _stored(self, path: str, data: bytes) -> str:
        blob = self.content.git("hash-object", "-w", "--stdin", stdin=data)
        return f"{self._entries[path].new_mode} {blob}"


def is_manifest(path: str) -> bool:
    """Say whether a file lists a project's packages, or says how it is built."""
    return globs.matches(posixpath.basename(path), [*MANIFESTS, *_OTHER_MANIFESTS])


def _old(entry: Entry) -> str:
    if entry.old_mode == diffs.ABSENT:
        return f"0 {entry.old_id}"
    return f"{entry.old_mode} {entry.old_id}"


def _new(entry: Entry) -> str:
    if entry.new_mode == diffs.ABSENT:
        return f"0 {entry.new_id}"
    return f"{entry.new_mode} {entry.new_id}"
