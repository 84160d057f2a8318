"""What a file is for, as far as its path tells."""

import posixpath
import re

_TEST_FOLDER = r"""(?x)
    (^|/) (tests?|__tests__|specs?|testing|testdata|e2e) /
    | (^|/) (Tests? | unit_?tests? | [^/]* (\.|Unit|Integration) Tests? | [^/]*\.Specs) /
    | (^|/) src / (\w+Test | testFixtures) /  # Gradle's other source sets
    | (^|/) (__(snapshots|mocks|fixtures)__ | fixtures | test[-_]?(utils?|helpers?|data|support)) /
"""
_TEST_FILE = r"""(?x)
    (^|/) (test_[^/]* | tests?\.\w+ | test-[^/]*) $
    | [._-] (tests?|spec) \.\w+ $
    | Tests? \.\w+ $
    | _unittest\.\w+ $ | Cest\.php $ | \.phpt $
"""
_TEST_HELPER = r"""(?x)
    (^|/) (setupTests | (jest|vitest)[.-]setup | test(ing)?_?([Uu]til|[Hh]elper|[Ss]etup)s?) \.\w+ $
    | \.(snap|golden|ambr) $
"""
_HELPER_WORD = r"""(?ix)
    (^|[^a-z]) (
        helper | assert(ion)? | check | verif(y|ier) | case | expect(ed|ation)? | golden | fixture
        | mock | stub | fake | support | sample | harness | matcher | snapshot | setup | vector
        | tolerance | test\w*
    ) s? [^a-z]
"""
_DATA = r"\.(json[l5]?|ya?ml|[ct]sv|toml|ini|cfg|txt|xml|dat|bin|out|expected|lst|list|args)$"
_RUNNER_SETTINGS = r"""(?x)
    (^|/) (
        conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py
        | (jest|vitest|vite|playwright|cypress|karma|ava) \. (config|conf|workspace) \.\w+
        | \.mocharc\.\w+ | \.taprc | \.npmrc | \.env\.test
        | \.rspec | phpunit (\.dist)? \.xml (\.dist)? | [^/]*\.runsettings | nextest\.toml
        # Python loads these by itself, or in the place of the runner.
        | (site|user)customize\.py | [^/]*\.pth
    ) $
    | ^ (src/)? (pytest|unittest) (\.py$|/)
"""
_LINTER_SETTINGS = r"""(?x)
    (^|/) (
        \.?ruff\.toml | \.?mypy\.ini | pyrightconfig\.json | \.?clippy\.toml | \.flake8
        | eslint\.config\.\w+ | \.eslint(rc.*|ignore) | \.rubocop\w*\.yml | phpstan[\w.-]*\.neon.*
        | \.golangci\.\w+ | \.coveragerc | \.gitattributes
    ) $
"""
_CI = r"""(?x)
    ^\. (github/(workflows|actions)|(gitea|forgejo)/(workflows|actions)|circleci|buildkite|ci) /
    | ^\. (woodpecker|semaphore|gitlab/ci) /
    | (^|/) (
        \.(gitlab-ci|travis|drone|cirrus|woodpecker)\.ya?ml | Jenkinsfile | CODEOWNERS
        | (azure|bitbucket)-pipelines\.ya?ml | \.?appveyor\.yml
    ) $
"""
_HOOKS = r"""(?x)
    (^|/) \. (husky|githooks|lefthook) /
    | (^|/) (
        \.pre-commit-config\.ya?ml | \.?lefthook(-local)?\.\w+
        | \.(lintstaged|commitlint)rc[.\w]* | (lint-staged|commitlint)\.config\.\w+
    ) $
"""
_PROSE = r"""(?x)
    \. (md|mdx|markdown|rst|adoc|png|jpe?g|gif|svg|webp|ico|pdf) $
    | (^|/) (README|CHANGE(S|LOG)|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS) (\.txt)? $
    | ^ (docs?|changelog(\.d)?|changes|newsfragments|examples?|benchmarks?) /
    | (^|/) \. (gitignore|editorconfig|mailmap|prettier\w+) $ | ^\.(github|vscode)/
"""
_TEST_DEFINITION = r"def test|(?<!\.)\b(it|test)\s*\(|#\[(\w+::)?test|func Test|@Test|>>> "


def is_test(path: str) -> bool:
    """Say whether a path looks like that of a test, or of a test's helper or data."""
    # codev/specs/ holds specifications.
    if path.startswith("codev/"):
        return False
    if path.rpartition("/")[2] == "conftest.py":
        return True
    return any(re.search(pattern, path) for pattern in (_TEST_FOLDER, _TEST_FILE, _TEST_HELPER))


def is_file_of_tests(path: str) -> bool:
    """Say whether a file is named as runners want a file of tests to be."""
    is_fixture = re.search(r"(^|/)(testdata|fixtures)/|\.snap$", path) or is_data(path)
    return not is_fixture and re.search(_TEST_FILE, path) is not None


def may_be_helper(path: str) -> bool:
    """Say whether a file outside the tests' folders is named as their helpers or data may be."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path)
    return is_data(path) or re.search(_HELPER_WORD, words) is not None


def is_data(path: str) -> bool:
    return re.search(_DATA, path) is not None and not path.endswith("CMakeLists.txt")


def is_for_reading(path: str) -> bool:
    return re.search(r"\.(md|mdx|markdown|rst|adoc)$", path) is not None


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def is_named_after(test: str, path: str) -> bool:
    """Say whether a file of tests bears another file's name, as `test_cart.py` does `cart.py`'s."""
    pattern = rf"(?i)(test[_-]?)?{re.escape(stem(path))}([._-]?(tests?|spec))?\."
    return re.match(pattern, posixpath.basename(test)) is not None


def is_script_of(command: str, path: str, folder: str) -> bool:
    """Say whether a command in this folder runs this file. It may also name code, to test it."""
    words = [posixpath.join(folder, word) for word in re.findall(r"[\w./-]+", command)]
    named = [posixpath.normpath(word) for word in words]
    if path not in named:
        return False
    return path == named[0] or re.search(r"(?i)test|check|verif|lint|\.(ba)?sh$", path) is not None


def is_runner_setting(path: str) -> bool:
    return re.search(_RUNNER_SETTINGS, path) is not None


def is_linter_setting(path: str) -> bool:
    return re.search(_LINTER_SETTINGS, path) is not None


def is_ci(path: str) -> bool:
    return re.search(_CI, path) is not None


def is_hook(path: str) -> bool:
    return re.search(_HOOKS, path) is not None


def is_porch_rule(path: str) -> bool:
    return path.startswith((".codev/", "codev/protocols/", "codev/roles/"))


def is_prose(path: str) -> bool:
    """Say whether a file is for people to read or look at, so that no test need notice it."""
    return re.search(_PROSE, path) is not None


def defines_test(text: str) -> bool:
    return re.search(_TEST_DEFINITION, text) is not None
