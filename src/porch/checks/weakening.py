"""Spots changes that make passing checks mean less. They are pointed out, never refused."""

import re

from porch.evidence.digests import ContentDigests

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testing|testdata|e2e)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|test-[^/]*|conftest\.py)$|[._-](tests?|spec)\.\w+$|Tests?\.\w+$"
)
_SETTINGS = re.compile(
    r"^\.(github/(workflows|actions)|gitea|forgejo|circleci|buildkite|ci|husky|githooks)/"
    r"|(^|/)(\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|azure-pipelines\.yml|\.pre-commit-config\.yaml"
    r"|pytest\.ini|tox\.ini|noxfile\.py|conftest\.py|sitecustomize\.py|\.coveragerc|(GNUm|M|m)akefile|[Jj]ustfile"
    r"|(jest|vitest|vite|playwright|cypress|karma|ava)\.(config|conf|workspace)\.\w+|\.mocharc\.\w+|\.npmrc"
    r"|\.gitattributes)$"
)
_RULES = re.compile(r"^(\.codev/|codev/protocols/)")
_MANIFEST = re.compile(r"(^|/)(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$")
_TEST_SETTING = re.compile(
    r'pytest\b(?![-\w]*[<>=~"])|addopts|testpaths|python_(files|functions|classes)|norecursedirs|filterwarnings'
    r'|fail_under|"(pre|post)?(test|build)[\w:-]*"\s*:|"(jest|mocha|ava|test\w+)"|\b(auto|doc)?tests?\s*=|harness\s*='
)
_DEFINES_TEST = re.compile(r"def test|\b(it|test)\s*\(|#\[(\w+::)?test|func Test|@Test|>>> ")
_SKIPS = re.compile(
    r"mark\.(skip|xfail)|pytest\.(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|skipTest\(|#\[ignore"
    r"|\b(it|test|describe)\.(skip|only|todo|failing)\b|\bx(it|describe|test)\(|\bt\.Skip|@(Disabled|Ignore)"
    r"|\bskip:\s*true"
)
_ASSERTS = re.compile(r"\bassert|\bexpect\(|\bt\.(Error|Fatal|is|deepEqual)|\.should\b")


def is_test(path: str) -> bool:
    return bool(_TEST.search(path)) and not path.startswith("codev/")


def adds_inline_test(content: ContentDigests) -> bool:
    edits = _edits(content)
    return any(
        _DEFINES_TEST.search(line) and not re.search(r"\.test\s*\(", line)
        for path, (added, _) in edits.items()
        if content.is_code(path) and not path.endswith(".md")
        for line in added
    )


def weakenings(content: ContentDigests) -> list[str]:
    edits = _edits(content)
    commands = (
        check.command or "" for phase in content.protocol.phases for check in phase.checks.values()
    )
    named = {
        word.removeprefix("./") for command in commands for word in re.findall(r"[\w./-]+", command)
    }
    found = []
    for changed in content.files:
        path = changed.path
        added, removed = edits.get(path, ([], []))
        if _RULES.search(path):
            found.append(f"porch's rules are edited, with no effect on this project: {path}")
        elif _SETTINGS.search(path) or (
            _MANIFEST.search(path) and _count(_TEST_SETTING, added + removed)
        ):
            found.append(f"test or CI configuration is edited: {path}")
        elif path in named:
            found.append(f"a file that a check's command names is edited: {path}")
        if not content.is_code(path) or path.endswith(".md"):
            continue
        if changed.kind == "D" and is_test(path):
            found.append(f"a test file is deleted or moved: {path}")
            continue
        if (lost := _count(_DEFINES_TEST, removed) - _count(_DEFINES_TEST, added)) > 0:
            found.append(f"{lost} {'test is' if lost == 1 else 'tests are'} removed from {path}")
        elif is_test(path) and (
            gone := _count(_ASSERTS, [it for it in removed if it not in added])
        ):
            found.append(
                f"{gone} {'assertion is' if gone == 1 else 'assertions are'} changed or removed in {path}"
            )
        if _count(_SKIPS, added) > _count(_SKIPS, removed):
            found.append(f"tests are marked as skipped or expected to fail in {path}")
    return found


def _count(pattern: re.Pattern[str], lines: list[str]) -> int:
    return sum(bool(pattern.search(line)) for line in lines)


def _edits(content: ContentDigests) -> dict[str, tuple[list[str], list[str]]]:
    """The added and the removed lines of each file, stripped."""
    edits: dict[str, tuple[list[str], list[str]]] = {}
    for patch in f"\n{content.diff('-p', '-U0', '--no-renames')}".split("\ndiff --git ")[1:]:
        header, _, hunks = patch.partition("\n@@")
        names = header.split("\n")[0]
        lines = hunks.split("\n")[1:]
        added, removed = (
            [it[1:].strip()[:500] for it in lines if it.startswith(sign)] for sign in "+-"
        )
        edits[names[len(names) // 2 + 3 :]] = (added, removed)
    return edits
