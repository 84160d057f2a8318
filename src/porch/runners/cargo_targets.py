"""Finds the files behind Cargo's output, which names them from their package."""

import os
import tomllib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from porch.runners import wrapping

_NOT_SOURCES = {"target", "node_modules", "vendor"}


class Package(NamedTuple):
    folder: PurePosixPath
    """Relative to the top of the checkout."""
    crates: set[str]
    """The package's name, and that of its library."""


class Targets:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.packages = _packages(root)
        self._files: dict[tuple[str, str, str], str] = {}

    def file_of(self, crate: str, source: str, test: str) -> str:
        """Return the file of a test in the target whose root is `source`, or "" if in doubt."""
        modules = test.rpartition("::")[0]
        key = (crate, source, modules)
        if key not in self._files:
            self._files[key] = self._file_of_module(self._find(crate, source), modules)
        return self._files[key]

    def integration_test(self, package: str, name: str) -> str:
        return self._find(package, f"tests/{name}.rs") or self._find(
            package, f"tests/{name}/main.rs"
        )

    def documented_file(self, crate: str, path: str) -> str:
        """Return a file that is named from its package or, in a newer Cargo, its workspace."""
        for package in self._named(crate) or self.packages:
            for folder in (package.folder, *package.folder.parents):
                if self._has(folder / path):
                    return str(folder / path)
        return ""

    def _named(self, crate: str) -> list[Package]:
        return [package for package in self.packages if _as_crate(crate) in package.crates]

    def _find(self, crate: str, source: str) -> str:
        for candidates in (self._named(crate), self.packages):
            paths = [package.folder / source for package in candidates]
            found = [path for path in paths if self._has(path)]
            if len(found) == 1:
                return str(found[0])
        return ""

    def _file_of_module(self, source: str, modules: str) -> str:
        if not source or not modules:
            return source
        file = PurePosixPath(source)
        folder = file.parent
        for module in modules.split("::"):
            for candidate in (folder / f"{module}.rs", folder / module / "mod.rs"):
                if self._has(candidate):
                    file = candidate
            folder = folder / module
        return str(file)

    def _has(self, path: PurePosixPath) -> bool:
        # Unlike Path.is_file, this takes any name, however long.
        return wrapping.is_in_checkout(str(path)) and os.path.isfile(self._root / path)  # noqa: PTH113


def _as_crate(name: str) -> str:
    return name.replace("-", "_")


def _packages(root: Path) -> list[Package]:
    packages = []
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = sorted(
            name for name in subfolders if name not in _NOT_SOURCES and not name.startswith(".")
        )
        if "Cargo.toml" in files:
            crates = _crates(Path(folder, "Cargo.toml"), root)
            packages.append(Package(PurePosixPath(folder).relative_to(root), crates))
    return packages


def _crates(manifest: Path, root: Path) -> set[str]:
    try:
        tables = tomllib.loads(wrapping.read(manifest, root))
    except tomllib.TOMLDecodeError:
        return set()
    named = [tables.get("package"), tables.get("lib")]
    return {_as_crate(str(table.get("name"))) for table in named if isinstance(table, dict)}
