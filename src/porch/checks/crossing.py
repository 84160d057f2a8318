"""Keeps a worktree's checks from the main checkout's code, and says where that cannot be done."""

import os
from collections.abc import Mapping
from pathlib import Path

from porch.errors import first_few

# Each is a list of places from which some tool takes code. Python sees to its own as it starts.
_SEARCH_PATHS = (
    "PATH",
    "NODE_PATH",
    "MYPYPATH",
    "RUBYLIB",
    "PERL5LIB",
    "CLASSPATH",
    "GOWORK",
    "BUNDLE_GEMFILE",
)
# A tool that finds none of these in a worktree goes on to the folders above it.
_FOUND_FROM_BELOW = (
    "package.json",
    "pnpm-workspace.yaml",
    "tsconfig.json",
    ".eslintrc*",
    "eslint.config.*",
    "conftest.py",
    "pytest.ini",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "Cargo.toml",
    ".cargo/config*",
    "go.mod",
    "go.work",
)


def redirected(variables: Mapping[str, str], root: Path, main: Path) -> dict[str, str]:
    """Return the search paths that name the main checkout's code, with the worktree's instead."""
    changed: dict[str, str] = {}
    if root == main:
        return changed
    for name in _SEARCH_PATHS:
        if name not in variables:
            continue
        entries = variables[name].split(os.pathsep)
        moved = [_moved(entry, root, main, is_for_programs=name == "PATH") for entry in entries]
        if moved != entries:
            changed[name] = os.pathsep.join(moved)
    return changed


def within_reach(root: Path, main: Path) -> str | None:
    """Return a warning if tools in this worktree can find what only the main checkout has."""
    if root == main:
        return None
    packages = (root / "node_modules").resolve()
    if packages.is_relative_to(main) and not packages.is_relative_to(root):
        return "checks ran with the main checkout's node_modules, which the worktree links to"
    if not root.is_relative_to(main):
        return None
    found = _files_only_in_main(root, main) + _packages_only_in_main(root, main)
    if not found:
        return None
    return (
        "checks ran in a worktree inside the main checkout, where tools can find what only that "
        f"has ({first_few(found)}), so a pass may be false; move it out with `git worktree move`"
    )


def _moved(entry: str, root: Path, main: Path, *, is_for_programs: bool) -> str:
    if not entry.startswith("/"):
        return entry
    real = Path(os.path.realpath(entry))
    if not real.is_relative_to(main) or real.is_relative_to(root):
        return entry
    relative = real.relative_to(main)
    counterpart = root / relative
    if is_for_programs and "node_modules" not in relative.parts:
        # Tools that the user has installed there are borrowed, as are their Python's packages.
        is_python_environment = (real.parent / "pyvenv.cfg").exists()
        if is_python_environment or not counterpart.is_dir():
            return entry
    return str(counterpart)


def _files_only_in_main(root: Path, main: Path) -> list[str]:
    found = []
    for pattern in _FOUND_FROM_BELOW:
        for file in sorted(main.glob(pattern)):
            name = file.relative_to(main)
            own = root / name
            # Cargo merges the settings of every folder above, and does not stop at the first.
            is_merged_in = name.parts[0] == ".cargo" and _content(own) != _content(file)
            if is_merged_in or not own.exists():
                found.append(str(name))
    return found


def _content(file: Path) -> bytes | None:
    if not file.is_file():
        return None
    return file.read_bytes()


def _packages_only_in_main(root: Path, main: Path) -> list[str]:
    found = []
    for pattern in ("node_modules/[!.@]*", "node_modules/@*/*"):
        for package in sorted(main.glob(pattern)):
            name = package.relative_to(main)
            if not (root / name).exists():
                found.append(str(name))
    return found
