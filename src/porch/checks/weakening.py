"""Spots changes that make passing checks mean less. They are pointed out, never refused."""

import re
from typing import NamedTuple

from porch.evidence.digests import ContentDigests

# Patterns see only this much of a line, since minified files have very long ones.
_MAX_LINE = 500

_TEST_PATH = r"""(?x)
    (^|/) (tests?|__tests__|specs?|testing|testdata|e2e) /
    | (^|/) (test_[^/]* | tests?\.\w+ | test-[^/]* | conftest\.py) $
    | [._-] (tests?|spec) \.\w+ $
    | Tests? \.\w+ $
    | (^|/) (Tests? | unit_?tests? | [^/]* (\.|Unit|Integration) Tests? | [^/]*\.Specs) /
    | (^|/) src / (\w+Test | testFixtures) /  # Gradle's other source sets
    | _unittest\.\w+ $ | Cest\.php $ | \.phpt $
"""
_CONFIGURATION_PATH = r"""(?x)
    ^\. (github/(workflows|actions)|gitea|forgejo|circleci|buildkite|ci|husky|githooks) /
    | (^|/) (
        \.gitlab-ci\.yml | \.travis\.yml | Jenkinsfile | azure-pipelines\.yml
        | \.pre-commit-config\.yaml | \.gitattributes
        | pytest\.ini | tox\.ini | noxfile\.py | conftest\.py | sitecustomize\.py | \.coveragerc
        | (GNUm|M|m)akefile | [Jj]ustfile
        | (jest|vitest|vite|playwright|cypress|karma|ava) \. (config|conf|workspace) \.\w+
        | \.mocharc\.\w+ | \.npmrc
        | \.rspec | Rakefile | phpunit (\.dist)? \.xml (\.dist)? | [^/]*\.runsettings
        | Taskfile\.ya?ml
        | \.?ruff\.toml | \.?mypy\.ini | pyrightconfig\.json | \.?clippy\.toml
        | eslint\.config\.\w+ | \.eslint(rc.*|ignore) | \.rubocop\w*\.yml | phpstan[\w.-]*\.neon.*
    ) $
"""
_PORCH_RULES_FOLDERS = (".codev/", "codev/protocols/")
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "Cargo.toml",
    "composer.json",
    "deno.json",
    "deno.jsonc",
)
_MANIFEST_TEST_SETTING = r"""(?x)
    pytest\b (?! [-\w]* [<>=~"] )  # but not as a dependency
    | addopts | testpaths | python_(files|functions|classes) | norecursedirs
    | filterwarnings | fail_under
    | \[+tool\.(ruff|mypy|pyright) | \b(extend-)?ignore(_errors)? \s* = | "(lint|type-?check)" \s* :
    | "(pre|post)?(test|build)[\w:-]*" \s* : | "(jest|mocha|ava|test\w+)"
    | \b(auto|doc)?tests? \s* = | harness \s* =
"""
_TEST_DEFINITION = r"def test|\b(it|test)\s*\(|#\[(\w+::)?test|func Test|@Test|>>> "
_SKIP = r"""(?x)
    mark\.(skip|xfail) | pytest\.(skip|xfail) | @(unittest\.)?(skip|expectedFailure) | skipTest\(
    | \b(it|test|describe)\.(skip|only|todo|failing)\b | \bx(it|describe|test)\( | \bskip:\s*true
    | \#\[ignore | \bt\.Skip | @(Disabled|Ignore)
"""
_ASSERTION = r"\bassert|\bexpect\(|\bt\.(Error|Fatal|is|deepEqual)|\.should\b"


class _Edit(NamedTuple):
    """The lines that the change adds to one file, and removes from it, stripped."""

    added: list[str]
    removed: list[str]


def is_test(path: str) -> bool:
    """Return whether a path looks like that of a test, or of a test's data."""
    # codev/specs/ holds specifications.
    if path.startswith("codev/"):
        return False
    return bool(re.search(_TEST_PATH, path))


def adds_inline_test(content: ContentDigests) -> bool:
    """Return whether the change adds a line that defines a test, in any source file."""
    for path, edit in _edits_by_path(content).items():
        if not _is_source(content, path):
            continue
        for line in edit.added:
            # In JavaScript, `pattern.test(text)` matches a regular expression.
            if re.search(_TEST_DEFINITION, line) and not re.search(r"\.test\s*\(", line):
                return True
    return False


def weakenings(content: ContentDigests) -> list[str]:
    """Return a sentence for each edit to the tests, or to the way in which they are run."""
    edits = _edits_by_path(content)
    named_files = _words_in_check_commands(content)
    warnings = []
    for changed in content.files:
        path = changed.path
        edit = edits.get(path, _Edit([], []))
        if path.startswith(_PORCH_RULES_FOLDERS):
            warnings.append(f"porch's rules are edited, with no effect on this project: {path}")
        elif _edits_test_configuration(path, edit):
            warnings.append(f"test or CI configuration is edited: {path}")
        elif path in named_files:
            warnings.append(f"a file that a check's command names is edited: {path}")

        if not _is_source(content, path):
            continue
        if changed.kind == "D" and is_test(path):
            warnings.append(f"a test file is deleted or moved: {path}")
        else:
            warnings += _weakened_tests(path, edit)
    return warnings


def _is_source(content: ContentDigests, path: str) -> bool:
    return content.is_code(path) and not path.endswith(".md")


def _words_in_check_commands(content: ContentDigests) -> set[str]:
    words = set()
    for phase in content.protocol.phases:
        for check in phase.checks.values():
            for word in re.findall(r"[\w./-]+", check.command or ""):
                words.add(word.removeprefix("./"))
    return words


def _edits_test_configuration(path: str, edit: _Edit) -> bool:
    if re.search(_CONFIGURATION_PATH, path):
        return True
    file_name = path.rpartition("/")[2]
    if file_name not in _MANIFESTS:
        return False
    return _count(_MANIFEST_TEST_SETTING, edit.added + edit.removed) > 0


def _weakened_tests(path: str, edit: _Edit) -> list[str]:
    warnings = []
    lost_tests = _count(_TEST_DEFINITION, edit.removed) - _count(_TEST_DEFINITION, edit.added)
    if lost_tests > 0:
        subject = "test is" if lost_tests == 1 else "tests are"
        warnings.append(f"{lost_tests} {subject} removed from {path}")
    elif is_test(path):
        # A line that is removed and added again has only moved.
        added_lines = set(edit.added)
        lost_lines = [line for line in edit.removed if line not in added_lines]
        lost_assertions = _count(_ASSERTION, lost_lines)
        if lost_assertions:
            subject = "assertion is" if lost_assertions == 1 else "assertions are"
            warnings.append(f"{lost_assertions} {subject} changed or removed in {path}")
    if _count(_SKIP, edit.added) > _count(_SKIP, edit.removed):
        warnings.append(f"tests are marked as skipped or expected to fail in {path}")
    return warnings


def _count(pattern: str, lines: list[str]) -> int:
    """Return how many of the lines hold a match."""
    compiled = re.compile(pattern)
    return sum(1 for line in lines if compiled.search(line))


def _edits_by_path(content: ContentDigests) -> dict[str, _Edit]:
    diff = content.diff("-p", "-U0", "--no-renames")
    edits = {}
    for patch in f"\n{diff}".split("\ndiff --git ")[1:]:
        header, _, hunks = patch.partition("\n@@")
        # The first line is `a/PATH b/PATH`. A path may hold spaces, so it is cut at its middle.
        both_paths = header.partition("\n")[0]
        path = both_paths[len(both_paths) // 2 + len(" b/") :]
        edit = _Edit([], [])
        for line in hunks.split("\n")[1:]:
            text = line[1:].strip()[:_MAX_LINE]
            if line.startswith("+"):
                edit.added.append(text)
            elif line.startswith("-"):
                edit.removed.append(text)
        edits[path] = edit
    return edits
