"""Works out how a repository is installed, built and tested, from the files at its top."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from porch.checks import python
from porch.files import parse_json, parse_yaml, read_text


@dataclass(frozen=True)
class Commands:
    tests: str | None = None
    build: str | None = None
    setup: str | None = None
    tool: str | None = None
    """A program without which the others cannot run."""


def detect(root: Path) -> list[Commands]:
    """One for each ecosystem found. A Makefile serves where none of them has tests."""
    found = [commands for look in _ECOSYSTEMS if (commands := look(root))]
    if not any(it.tests for it in found) and (make := _make(root)):
        found.append(make)
    return found


def detected(root: Path, name: str) -> str | None:
    """The command for the check `build` or `tests`."""
    return " && ".join(command for it in detect(root) if (command := getattr(it, name))) or None


def _python(root: Path) -> Commands | None:
    if not python.is_project(root):
        return None
    runner = python.test_runner(root)
    if (root / "uv.lock").is_file():
        extras = "".join(f" --extra {name}" for name in python.test_extras(root))
        return Commands(
            runner and f"uv run {runner}", None, f"uv sync --frozen --quiet{extras}", "uv"
        )
    if python.uses_poetry(root):
        return Commands(
            runner and f"poetry run {runner}", None, "poetry install --no-interaction", "poetry"
        )
    return Commands(runner)


def _node(root: Path) -> Commands | None:
    path = root / "package.json"
    package = parse_json(read_text(path), path) if path.is_file() else None
    if not isinstance(package, dict):
        return None
    locks = {
        "pnpm-lock.yaml": "pnpm",
        "yarn.lock": "yarn",
        "bun.lock": "bun",
        "bun.lockb": "bun",
        "package-lock.json": "npm",
        "npm-shrinkwrap.json": "npm",
    }
    locked = [tool for name, tool in locks.items() if (root / name).is_file()]
    declared = str(package.get("packageManager", "")).partition("@")[0]
    tool = declared if declared in locks.values() else next(iter(locked), "npm")
    if tool == "npm":
        setup = (
            f"npm {'ci' if tool in locked else 'install --no-package-lock'} --no-audit --no-fund"
        )
    else:
        setup = f"{tool} install" + (" --frozen-lockfile" if tool in locked else "")
    needs_packages = any(
        package.get(key) for key in ("dependencies", "devDependencies", "workspaces")
    )
    needs_packages |= (root / "pnpm-workspace.yaml").is_file()
    tests, build = (_node_script(root, package, tool, name) for name in ("test", "build"))
    return Commands(tests, build, setup if needs_packages else None, tool)


def _node_script(root: Path, package: dict[str, Any], tool: str, name: str) -> str | None:
    """The package's own script, or else that of each member of its workspace."""
    script = name if name == "test" and tool != "bun" else f"run {name}"
    own = (package.get("scripts") or {}).get(name)
    if own and "no test specified" not in own:
        return f"{tool} {script}"
    patterns = package.get("workspaces") if tool == "npm" else None
    if tool == "pnpm" and (path := root / "pnpm-workspace.yaml").is_file():
        patterns = (parse_yaml(read_text(path), path) or {}).get("packages")
    members = (it for pattern in patterns or [] for it in root.glob(f"{pattern}/package.json"))
    if any(
        re.search(rf'"{name}"\s*:\s*"(?!echo)', read_text(it))
        for it in members
        if "node_modules" not in it.parts
    ):
        return (
            f"npm {script} --workspaces --if-present"
            if tool == "npm"
            else f"pnpm --recursive {script}"
        )
    return None


def _rust(root: Path) -> Commands | None:
    if not (root / "Cargo.toml").is_file():
        return None
    return Commands("cargo test --workspace", "cargo build --workspace", None, "cargo")


def _go(root: Path) -> Commands | None:
    return (
        Commands("go test ./...", "go build ./...", None, "go")
        if (root / "go.mod").is_file()
        else None
    )


def _make(root: Path) -> Commands | None:
    files = [
        path for name in ("GNUmakefile", "makefile", "Makefile") if (path := root / name).is_file()
    ]
    if not files:
        return None
    rules = re.findall(r"^([\w .-]+):(?!=)", files[0].read_text("utf-8", "replace"), re.MULTILINE)
    targets = " ".join(rules).split()
    tests = next((f"make {name}" for name in ("test", "tests", "check") if name in targets), None)
    return Commands(
        tests,
        next((f"make {name}" for name in ("build", "all") if name in targets), None),
        None,
        "make",
    )


_ECOSYSTEMS: tuple[Callable[[Path], Commands | None], ...] = (_python, _node, _rust, _go)
