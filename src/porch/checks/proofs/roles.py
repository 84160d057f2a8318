"""Tells what each changed file is for, by its name and by which files use it."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Literal

from porch import globs
from porch.checks.proofs import names
from porch.evidence.digests import ContentDigests
from porch.repo.git import GitError
from porch.repo.operands import literal
from porch.toolchains.base import Command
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
_ASSERTION = rb"(?m)^\s*assert\b|AssertionError"
# Code asserts too, but less often than this.
_LINES_FOR_AN_ASSERTION = 15
_MAX_PATHS = 1000


class Roles:
    """`commands` run the tests. `files_with_tests` are those in which a runner has found some."""

    def __init__(
        self,
        content: ContentDigests,
        commands: Sequence[Command],
        files_with_tests: Collection[str],
    ) -> None:
        self._content = content
        self._commands = commands
        self._files_with_tests = files_with_tests
        self._kinds = {
            entry.path: entry.kind for entry in content.entries if content.is_code(entry.path)
        }

    def by_path(self) -> dict[str, Role]:
        return {path: self._role(path) for path in self._kinds}

    def belongs_to_tests(self, path: str) -> bool:
        """Say whether a file is a test, a helper, or a script or setting of the tests' command."""
        return names.is_test(path) or self.controls_tests(path)

    def controls_tests(self, path: str) -> bool:
        if names.is_runner_setting(path):
            return True
        return any(names.is_script_of(one.text, path, one.folder) for one in self._commands)

    def grep(self, *options: str, tree: str = "", paths: Iterable[str] = ()) -> list[str]:
        """Return the files that match, in the base or else in this tree."""
        tree = tree or self._content.fork
        plain = ("-l", "-z", "-I", "--no-color", "--full-name", "--no-recurse-submodules")
        try:
            found = self._content.git.fields(
                "grep", *plain, *options, tree, "--", *map(literal, paths)
            )
        except GitError:
            return []  # git grep fails if it finds nothing.
        files = [name.removeprefix(f"{tree}:") for name in found]
        return [path for path in files if self._content.is_code(path)]

    def _role(self, path: str) -> Role:
        if self.controls_tests(path):
            return "helper"
        if names.is_ci(path) or names.is_hook(path) or names.is_porch_rule(path):
            return "other"
        if names.is_test(path):
            return self._role_among_tests(path)
        if names.is_linter_setting(path) or is_manifest(path):
            return "other"
        if names.is_prose(path):
            return self._role_among_documents(path)
        if self._is_loaded_by_runner(path):
            return "helper"
        if self._kinds[path] == "A":
            return "code"
        return self._role_among_code(path)

    def _role_among_tests(self, path: str) -> Role:
        if path in self._files_with_tests or names.is_file_of_tests(path):
            return "tests"
        if is_manifest(path) and self._kinds[path] == "M" and "requirements" in path:
            return "other"
        return "helper"

    def _role_among_documents(self, path: str) -> Role:
        """A manual may hold doctests, and tests may read the examples."""
        if path in self._files_with_tests:
            return "tests"
        if self._kinds[path] == "A":
            return "other"
        name, folder = posixpath.basename(path), posixpath.basename(posixpath.dirname(path))
        if name in self._tests_text:
            return "helper"
        # Tests may list a folder, and so name no file of it.
        is_listed = re.search(rf"""['"/]{re.escape(folder)}['"/]""", self._tests_text)
        if folder and is_listed and not names.is_for_reading(path):
            return "helper"
        return "other"

    @cached_property
    def _tests_text(self) -> str:
        """The base's tests that name a changed document or example, or its folder."""
        words = set()
        for path in filter(names.is_prose, self._kinds):
            words.add(posixpath.basename(path))
            if not names.is_for_reading(path):
                words.update(path.split("/")[-2:-1])
        patterns = [f"-e{word}" for word in sorted(words)[:_MAX_PATHS]]
        texts = []
        for path in filter(names.is_test, self.grep("-F", *patterns)):
            texts.append(self._content.git.blob(self._content.fork, path) or b"")
        return b"\n".join(texts).decode(errors="replace")

    def _role_among_code(self, path: str) -> Role:
        """Tell the code from a helper or data of the tests that lies among it."""
        imports_runner = path in self._importing_a_runner
        may_help = imports_runner or names.may_be_helper(path) or self._mostly_asserts(path)
        if not may_help:
            return "code"
        users = self._users_of(path)
        if not users or not all(map(self.belongs_to_tests, users)):
            return "code"
        has_own_tests = any(names.is_named_after(user, path) for user in users)
        if has_own_tests and not imports_runner and not names.is_data(path):
            return "code"
        if imports_runner and not has_own_tests:
            return "helper"
        return "doubtful"

    def _mostly_asserts(self, path: str) -> bool:
        data = self._content.git.blob(self._content.fork, path) or b""
        assertions = len(re.findall(_ASSERTION, data))
        return assertions * _LINES_FOR_AN_ASSERTION > data.count(b"\n")

    def _is_loaded_by_runner(self, path: str) -> bool:
        """Say whether the runner's settings, on either side, have it load this file first."""
        if not re.search(r"(?i)setup|preload|register|hook|plugin|env|reporter|matcher", path):
            return False
        name = re.escape(names.stem(path))
        option = r"(?s)(setupFiles\w*|globalSetup|--require|--import|-p|pytest_plugins)\b"
        for tree in (self._content.fork, self._content.snapshot):
            for file in self.grep("-E", "-e", name, tree=tree):
                if names.is_runner_setting(file) or is_manifest(file):
                    text = (self._content.git.blob(tree, file) or b"").decode(errors="replace")
                    if re.search(rf"{option}[^\]{{}}]{{0,200}}\b{name}\b", text):
                        return True
        return False

    def _users_of(self, path: str) -> list[str]:
        """Return the base's files that seem to use this one."""
        if path.endswith(".go"):
            return self._users_of_go_file(path)
        if names.is_data(path):
            folder = posixpath.basename(posixpath.dirname(path))
            # The most exact name that any file uses.
            for word in filter(None, (posixpath.basename(path), names.stem(path), folder)):
                users = self._others(path, "-F", "-w", "-e", word)
                if users:
                    return users
            return []
        if not re.search(r"\.(py|[cm]?[jt]sx?)$", path):
            return self._others(path, "-F", "-w", "-e", names.stem(path))
        # A module's name may be a common word, so only an import counts.
        importing = rf"\b(import|require|from)\b.*\b{re.escape(names.stem(path))}\b"
        return self._others(path, "-E", "-e", importing)

    def _users_of_go_file(self, path: str) -> list[str]:
        folder = posixpath.dirname(path)
        below = self.grep("-e", "^package ", paths=[folder] if folder else [])
        # The files of one package use each other with no import.
        users = [other for other in below if posixpath.dirname(other) == folder and other != path]
        if path in self._importing_a_runner:
            users = [other for other in users if names.is_test(other)]
        return users + self._others(path, "-F", "-e", f'/{posixpath.basename(folder)}"')

    def _others(self, path: str, *options: str) -> list[str]:
        """Return the other files that match, less those that only speak of this one."""
        found = [other for other in self.grep(*options) if other != path]
        return [other for other in found if not names.is_prose(other) and not is_manifest(other)]

    @cached_property
    def _importing_a_runner(self) -> list[str]:
        paths = [path for path in self._kinds if re.search(r"\.(py|go|[cm]?[jt]sx?)$", path)]
        if not paths:
            return []
        return self.grep("-E", "-e", _IMPORTS_RUNNER, paths=paths[:_MAX_PATHS])


def is_manifest(path: str) -> bool:
    """Say whether a file lists a project's packages, or says how it is built."""
    return globs.matches(posixpath.basename(path), [*MANIFESTS, *_OTHER_MANIFESTS])
