"""Works out how a repository is installed, built and tested, from the files at its top."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from porch.checks import node_project, python_project


class Commands(NamedTuple):
    """The commands of one ecosystem. Each is None if the repository has no need of it."""

    tests: str | None = None
    build: str | None = None
    setup: str | None = None
    tool: str | None = None
    """A program without which the others cannot run."""


def detect(root: Path) -> list[Commands]:
    """Return the commands of each ecosystem found, and a Makefile's if none of them has tests."""
    found = []
    for ecosystem in (_python, _node, _rust, _go):
        commands = ecosystem(root)
        if commands is not None:
            found.append(commands)
    if not any(commands.tests for commands in found):
        make = _make(root)
        if make is not None:
            found.append(make)
    return found


def detected_command(root: Path, purpose: Literal["build", "tests"]) -> str | None:
    """Return one command that builds, or tests, every ecosystem of the repository."""
    steps = []
    for commands in detect(root):
        step = commands.build if purpose == "build" else commands.tests
        if step:
            steps.append(step)
    if not steps:
        return None
    return " && ".join(steps)


def _python(root: Path) -> Commands | None:
    if not python_project.is_project(root):
        return None
    tests = python_project.test_command(root)
    if (root / "uv.lock").is_file():
        tool = "uv"
        setup = "uv sync --frozen --quiet"
        for extra in python_project.test_extras(root):
            setup += f" --extra {extra}"
    elif python_project.uses_poetry(root):
        tool = "poetry"
        setup = "poetry install --no-interaction"
    else:
        return Commands(tests=tests)
    if tests:
        tests = f"{tool} run {tests}"
    return Commands(tests=tests, setup=setup, tool=tool)


def _node(root: Path) -> Commands | None:
    package = node_project.read(root)
    if package is None:
        return None
    return Commands(
        tests=package.script_command("test"),
        build=package.script_command("build"),
        setup=package.install_command(),
        tool=package.manager,
    )


def _rust(root: Path) -> Commands | None:
    if not (root / "Cargo.toml").is_file():
        return None
    return Commands(tests="cargo test --workspace", build="cargo build --workspace", tool="cargo")


def _go(root: Path) -> Commands | None:
    if not (root / "go.mod").is_file():
        return None
    return Commands(tests="go test ./...", build="go build ./...", tool="go")


def _make(root: Path) -> Commands | None:
    # This is the order in which make itself looks.
    for name in ("GNUmakefile", "makefile", "Makefile"):
        makefile = root / name
        if makefile.is_file():
            targets = _make_targets(makefile)
            return Commands(
                tests=_make_first(("test", "tests", "check"), targets),
                build=_make_first(("build", "all"), targets),
                tool="make",
            )
    return None


def _make_targets(makefile: Path) -> list[str]:
    text = makefile.read_text("utf-8", "replace")
    # A rule may name several targets, and `NAME := value` is not a rule.
    rule_heads = re.findall(r"^([\w .-]+):(?!=)", text, re.MULTILINE)
    return " ".join(rule_heads).split()


def _make_first(candidates: tuple[str, ...], targets: list[str]) -> str | None:
    """Return the command that makes the first candidate that is a target."""
    for candidate in candidates:
        if candidate in targets:
            return f"make {candidate}"
    return None
