"""Divides a change into its code, and its tests with their helpers and configuration."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from porch.checks.proofs import docstrings, mixed_files, names
from porch.checks.proofs.edits import Edit, edits_by_path
from porch.checks.proofs.roles import Role, Roles
from porch.evidence.digests import ContentDigests
from porch.repo import commits, diffs
from porch.repo.diffs import Entry
from porch.toolchains.base import Command, as_one_line

# With one of these, a file of tests can change what the tests of other files do.
_REACHES_OTHERS = r"""(?xm)
    ^[\w.]+\.\w+(\[.*\])?\ *=[^=] | ^(setattr|exec|pytest_plugins)\b | ^\S.*\.start\(\)
    | sys\.modules | \b(setUpModule|load_tests|_exit|atexit)\b | scope=.(session|package)
    | ^func\ (init|TestMain)\( | \.only\( | \bprocess\.exit\b | ^\s*f(it|describe|context)\b
"""
_ASSIGNS_TO_MEMBER = r"(?m)^\s+(?:setattr\()?(\w+)(?:[.\w]*\.\w+ *=[^=]|, )"
# Not one that a compiler heeds, or one of Rust's that may hold a test.
_COMMENT = r"\s*(//( (?!\+build|@).*)?)?\s*$"
_ASSERTION = r"\b(assert|expect)|>>> "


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
        self._finder = Roles(content, commands, files_with_tests)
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
        return touched + self.inseparable

    @cached_property
    def inseparable(self) -> list[str]:
        """The files of code that lose assertions of their own tests, and cannot be taken apart."""
        found = []
        for path in self.with_role("code"):
            if path in self._files_with_tests and path not in self._with_old_tests:
                removed = "\n".join(self.edits[path].removed)
                if re.search(_ASSERTION, removed) and not self._holds_only_doctests(path):
                    found.append(path)
        return found

    def _holds_only_doctests(self, path: str) -> bool:
        return path.endswith(".py") and b"def test" not in self._versions(path)[0]

    def stands_alone(self, path: str) -> bool:
        """Say whether this is a file of tests, whose edit changes nothing for those of others."""
        if self._roles[path] != "tests":
            return False
        if self._reaches_others(path):
            return False
        stem = re.escape(names.stem(path))
        importing = self._finder.grep("-E", "-e", rf"\b(import|require|from)\b.*[ ./]{stem}\b")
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

    def old_code_with_new_tests(self, *, doubtful_is_code: bool = True) -> str:
        """Return the id of that tree."""
        from_change = self.with_role("tests", "helper")
        if not doubtful_is_code:
            from_change += self.with_role("doubtful")
        entries = {path: _new(self._entries[path]) for path in from_change}
        for path in self._with_old_tests:
            old, new = self._versions(path)
            entries[path] = self._stored(path, self._joined(path, old, new))
        return commits.tree_with(self.content.git, self.content.fork, entries)

    @cached_property
    def _roles(self) -> dict[str, Role]:
        roles = self._finder.by_path()
        for path, role in roles.items():
            if role == "code" and self._changes_only_comments(path):
                roles[path] = "other"
        return roles

    def _changes_only_comments(self, path: str) -> bool:
        entry = self._entries[path]
        if entry.kind != "M" or entry.old_mode != entry.new_mode:
            return False
        if path.endswith(".py"):
            return docstrings.have_same_code(*self._versions(path))
        lines = self.edits[path].lines
        has_slash_comments = re.search(r"\.(go|rs|java|kt|cs|[cm]?[jt]s)$", path)
        return bool(lines and has_slash_comments) and all(re.match(_COMMENT, one) for one in lines)

    def _reaches_others(self, path: str) -> bool:
        """Say whether the edit of a file of tests can change what the tests of other files do."""
        added = "\n".join(self.edits[path].added.values())
        if re.search(_REACHES_OTHERS, added):
            return True
        if not path.endswith(".py"):
            return False
        # A test that assigns to what it has imported leaves it so for the next.
        text = (self.content.data(path) or b"").decode(errors="replace")
        imported = re.findall(r"\w+", " ".join(re.findall(r"\bimport (.*)", text)))
        return any(name in imported for name in re.findall(_ASSIGNS_TO_MEMBER, added))

    def _is_picked_up(self, path: str) -> bool:
        """Say whether the base's tests would use this new file, though they were not edited."""
        if self._roles[path] == "tests":
            return self._reaches_others(path)
        if self._finder.controls_tests(path) or "__mocks__/" in path:
            return True
        name = posixpath.basename(path)
        if name == "__init__.py":
            return bool(self.edits[path].added)
        word = name
        if re.search(r"\.(py|[cm]?[jt]sx?|rb)$", name):
            word = posixpath.splitext(name)[0]  # It may be imported in the place of another.
        return any(map(self._finder.belongs_to_tests, self._finder.grep("-F", "-w", "-e", word)))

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
        if path.endswith(".py"):
            return docstrings.with_doctests_of if self._runs_doctests else None
        sources = [other for other in self.with_role("code") if self.kind(other) != "M"]
        return mixed_files.joiner(path, as_one_line(self.commands), sources)

    @cached_property
    def _runs_doctests(self) -> bool:
        if "doctest" in as_one_line(self.commands):
            return True
        naming = self._finder.grep("-E", "-e", "doctest-modules|DocTestSuite|testmod|[Ss]ybil")
        return any(not names.is_for_reading(path) for path in naming)

    def _joined(self, path: str, code: bytes, tests: bytes) -> bytes:
        join = self._joiner(path)
        assert join
        try:
            code_text = code.decode("utf-8-sig")
            joined = join(code_text, tests.decode("utf-8-sig"))
        except (ValueError, AttributeError, TypeError, RecursionError):
            # It cannot be taken apart. A source file is then all code, and any other all tests.
            return code if path.endswith(".py") else tests
        if joined == code_text:
            return code
        return joined.encode()

    def _versions(self, path: str) -> tuple[bytes, bytes]:
        old = self.content.git.blob(self.content.fork, path)
        return old or b"", self.content.data(path) or b""

    def _stored(self, path: str, data: bytes) -> str:
        blob = self.content.git("hash-object", "-w", "--stdin", stdin=data)
        return f"{self._entries[path].new_mode} {blob}"


def _old(entry: Entry) -> str:
    if entry.old_mode == diffs.ABSENT:
        return f"0 {entry.old_id}"
    return f"{entry.old_mode} {entry.old_id}"


def _new(entry: Entry) -> str:
    if entry.new_mode == diffs.ABSENT:
        return f"0 {entry.new_id}"
    return f"{entry.new_mode} {entry.new_id}"
