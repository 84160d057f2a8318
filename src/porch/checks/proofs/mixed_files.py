"""Files that hold both a project's code or packages, and its tests or how those are run.

A proof needs such a file with the one part from the base and the other from the change.
"""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

import tomli_w

from porch import lazy

_JSON_KEYS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "tap", "vitest", "c8", "nyc"),
    "composer.json": ("scripts",),
    "deno.json": ("tasks", "test"),
}
_TOML_KEYS = {
    "pyproject.toml": (
        *("tool.pytest", "tool.tox", "tool.hatch.envs", "tool.pdm.scripts", "tool.poe"),
    ),
    "Cargo.toml": ("test", "lib.test", "lib.doctest", "lib.harness", "package.autotests"),
}
_PYTEST_SECTION = r"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)"
_RUST_TESTS = r"(?ms)^#\[cfg\(test\)\]\s*(#\[[^\n]*\]\s*)*(pub )?mod \w+ \{.*?^\}\n?"
_BUILD_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "": ("CMakeLists.txt", "pom.xml", "build.gradle", "build.gradle.kts", "mix.exs"),
}
_ABOUT_TESTS = r"(?i)test|check|spec\b"

Join = Callable[[str, str], str]
"""Given two versions of a file, returns the first with the tests' part of the second."""


def joiner(path: str, commands: str, sources: Sequence[str]) -> Join | None:
    """Return how this file's parts are joined, or None if it is not of a kind that has both.

    `commands` run the tests. `sources` are the files of code that the change adds or deletes.
    """
    name = posixpath.basename(path)
    if name in _JSON_KEYS:
        return lambda code, tests: _join_json(code, tests, _JSON_KEYS[name], commands)
    if name in _TOML_KEYS:
        return lambda code, tests: _join_toml(code, tests, _TOML_KEYS[name])
    if name == "setup.cfg":
        return lambda code, tests: _join_by_pattern(code, tests, _PYTEST_SECTION)
    if name.endswith(".rs"):
        return lambda code, tests: _join_by_pattern(code, tests, _RUST_TESTS)
    for tool, names in _BUILD_FILES.items():
        if name in names:
            runs_tests = bool(tool) and tool in re.findall(r"\w+", commands)
            return lambda code, tests: _join_lines(code, tests, sources, runs_tests=runs_tests)
    return None


def _join_json(code: str, tests: str, keys: Sequence[str], commands: str) -> str:
    joined, other = json.loads(code), json.loads(tests)
    for key in keys:
        if key != "scripts":
            _take(joined, other, [key])
            continue
        for script in _scripts_in_use([joined, other], commands):
            _take(joined, other, [key, script])
    if joined == json.loads(code):
        return code
    return json.dumps(joined, indent=2)


def _scripts_in_use(manifests: list[Any], commands: str) -> set[str]:
    """Return the scripts that the tests' commands start, by themselves or through others."""
    texts: dict[str, str] = {}
    for manifest in manifests:
        for name, text in manifest.get("scripts", {}).items():
            texts[name] = f"{texts.get(name, '')} {text}"
    in_use: set[str] = set()
    unread = [f"test {commands}"]
    while unread:
        words = set(re.findall(r"[\w:-]+", unread.pop()))
        for name in texts.keys() - in_use:
            # npm runs `pretest` with `test`, and `test:*` stands for several.
            if re.sub(r"^(pre|post)|:.*", "", name) in words or name in words:
                in_use.add(name)
                unread.append(texts[name])
    # How the code is built goes with the code.
    return {name for name in in_use if not re.match(r"(pre|post)?(build|compile)", name)}


def _join_toml(code: str, tests: str, keys: Sequence[str]) -> str:
    joined, other = lazy.tomllib.loads(code), lazy.tomllib.loads(tests)
    for key in keys:
        _take(joined, other, key.split("."))
    if joined == lazy.tomllib.loads(code):
        return code
    return tomli_w.dumps(joined)


def _take(into: dict[str, Any], source: dict[str, Any], keys: list[str]) -> None:
    """Make the value at these nested keys as the source has it, or remove it."""
    key, *rest = keys
    if rest:
        inner = into.get(key, {})
        _take(inner, source.get(key, {}), rest)
        if inner:
            into[key] = inner
    elif key in source:
        into[key] = source[key]
    else:
        into.pop(key, None)


def _join_by_pattern(code: str, tests: str, pattern: str) -> str:
    ours = [match[0] for match in re.finditer(pattern, code)]
    theirs = [match[0] for match in re.finditer(pattern, tests)]
    if ours == theirs:
        return code
    return "\n".join([re.sub(pattern, "", code), *theirs])


def _join_lines(code: str, tests: str, sources: Sequence[str], *, runs_tests: bool) -> str:
    """Join a build file, by what each difference between its versions speaks of."""
    ours, theirs = code.splitlines(keepends=True), tests.splitlines(keepends=True)
    stems = [posixpath.splitext(posixpath.basename(path))[0] for path in sources]
    joined = []
    matcher = lazy.difflib.SequenceMatcher(None, ours, theirs)
    for _, our_start, our_end, their_start, their_end in matcher.get_opcodes():
        our_lines, their_lines = ours[our_start:our_end], theirs[their_start:their_end]
        text = "".join(our_lines + their_lines)
        lists_source = any(stem in re.findall(r"[\w-]+", text) for stem in stems)
        if re.search(_ABOUT_TESTS, text) or (runs_tests and not lists_source):
            joined += their_lines
        else:
            joined += our_lines
    return "".join(joined)
