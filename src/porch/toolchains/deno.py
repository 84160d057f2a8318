"""Deno."""

import re
from typing import Any

from porch.files import read_text
from porch.parsing import parse_json
from porch.toolchains import scripts
from porch.toolchains.base import Command, Ecosystem, Part, Purpose
from porch.toolchains.folder import Folder, strings, table

_SETTINGS = ("deno.json", "deno.jsonc")
_TEST_FILES = r"(^|[/_.])test\.(ts|tsx|mts|js|mjs|jsx)$"
_TASK_NAMES: dict[Purpose, tuple[str, ...]] = {
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check:types", "check"),
    "build": ("build",),
    "tests": ("test", "tests", "test:unit"),
}
# A check must leave the files as they are, and come to an end.
_UNFIT_FOR_A_CHECK = r"--(fix|write|watch)\b|\bdeno fmt\b(?![^\n&;|]*--check)"
_JSON_STRING = r'("(?:\\.|[^"\\])*")'
# A sample is enough to tell whose the tests are.
_MAX_TEST_FILES = 50


def detect(folder: Folder) -> Part | None:
    source = folder.first(*_SETTINGS)
    if source is None:
        return None
    settings = _read(folder, source)
    texts = _tasks(settings)
    test_files = folder.find(_TEST_FILES)
    if "tests" not in texts:
        if _is_for_node(folder, test_files):
            return None
        if test_files:
            # The tests of any other language may read, write and listen too.
            texts["tests"] = "deno test --allow-all"
        elif not folder.is_top:
            return None

    in_ci = folder.ci_text()
    if "lint" in settings or "deno lint" in in_ci:
        texts.setdefault("lint", "deno lint")
    if "deno check" in in_ci:
        texts.setdefault("types", "deno check .")
    if "deno.lock" in folder.files:
        texts["setup"] = "deno install --frozen"
    elif settings.get("imports") or settings.get("workspace"):
        texts["setup"] = "deno install --no-lock"

    commands = []
    for purpose, text in texts.items():
        probe = "command -v deno" if purpose in ("lint", "types") else None
        commands.append(Command(purpose, text, source, probe=probe))
    members = strings(settings.get("workspace"))
    members += strings(table(settings, "workspace").get("members"))
    return Part(commands, "deno", members)


def _read(folder: Folder, name: str) -> dict[str, Any]:
    """Deno allows comments and trailing commas, under either name."""
    path = folder.path / name
    text = read_text(path)
    # Each pattern matches strings too, and keeps them, so that nothing inside one is touched.
    for extra in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(f"{_JSON_STRING}|{extra}", _string_or_spaces, text)
    if not text.strip():
        return {}
    return table(parse_json(text, path))


def _string_or_spaces(found: re.Match[str]) -> str:
    """Spaces leave the line and column of an error as they are in the file."""
    return found[1] or re.sub(r".", " ", found[0])


def _tasks(settings: dict[str, Any]) -> dict[Purpose, str]:
    """Return the command for each purpose for which the project has a task."""
    bodies = {}
    for name, task in table(settings, "tasks").items():
        steps = strings(task) + strings(table(task).get("command"))
        steps += [f"deno task {other}" for other in strings(table(task).get("dependencies"))]
        bodies[name] = "\n".join(steps)
    texts: dict[Purpose, str] = {}
    for purpose, names in _TASK_NAMES.items():
        for name in names:
            if name in bodies and not re.search(_UNFIT_FOR_A_CHECK, _all_run_by(bodies, name)):
                texts.setdefault(purpose, f"deno task {name}")
    return texts


def _all_run_by(bodies: dict[str, str], name: str) -> str:
    """Return a task's text with that of the tasks that it calls. `deno fmt` calls no task `fmt`."""
    calls = {}
    for task, body in bodies.items():
        calls[f"task:{task}"] = re.sub(r"\bdeno task (?:-\S+ )*", "task:", body)
    return "\n".join(scripts.reached_from(calls, f"task:{name}"))


def _is_for_node(folder: Folder, test_files: list[str]) -> bool:
    """A Node package may have a deno.json only to be published on JSR."""
    if not any(place.first("package.json") for place in (folder, *folder.above())):
        return False
    if not test_files:
        return True
    for path in test_files[:_MAX_TEST_FILES]:
        if not re.search(r"\bDeno\.test\b|@std/|deno\.land/std", folder.text(path)):
            return True
    return False


ECOSYSTEM = Ecosystem(
    "Deno",
    detect,
    markers=_SETTINGS,
    manifests=(*_SETTINGS, "deno.lock"),
    test_files=_TEST_FILES,
    runners=r"\bdeno (task )?test\b",
    found_no_tests=r"No test modules found|\b0 passed \| 0 failed",
    found_tests=r"\b[1-9]\d* (passed|failed)",
)
