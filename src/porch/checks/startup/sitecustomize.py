"""Makes a Python that is started for a worktree import its code, and never the main checkout's.

This runs in the user's interpreters, as they start, so it uses only the standard library and suits
old versions. It is found through PYTHONPATH, and a copy is put in the worktree's own environment.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

# Importing typing would slow down the start of every Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(os.path.realpath(__file__))


class Redirection:
    def __init__(self, main: str, worktree: str) -> None:
        self._main = main
        self._worktree = worktree

    def install(self) -> None:
        """Point all that leads to the main checkout's code at the same place in the worktree."""
        # PYTHONPATH, .pth files and egg links all end up here.
        sys.path[:] = [self._moved(folder) for folder in sys.path]
        # Other editable installs bring a finder, which may know of folders as well as files.
        for name, module in list(sys.modules.items()):
            if name.startswith("__editable__"):
                self._move_setuptools_tables(module)
        for finder in sys.meta_path:
            is_pythons_own = finder.__module__.startswith("_frozen_importlib")
            if not is_pythons_own and hasattr(finder, "find_spec"):
                self._wrap(finder)

    def _move_setuptools_tables(self, module: object) -> None:
        mapping = getattr(module, "MAPPING", {})
        for package, path in mapping.items():
            mapping[package] = self._moved(path)
        for folders in getattr(module, "NAMESPACES", {}).values():
            folders[:] = [self._moved(folder) for folder in folders]

    def _wrap(self, finder: Any) -> None:
        original = finder.find_spec

        def find_spec(*arguments: Any, **options: Any) -> ModuleSpec | None:
            spec: ModuleSpec | None = original(*arguments, **options)
            if spec is None or not spec.origin:
                return spec
            origin = self._moved(spec.origin)
            if origin == spec.origin:
                return spec
            if not os.path.exists(origin):
                return None
            return spec_from_file_location(spec.name, origin)

        finder.find_spec = find_spec

    def _moved(self, path: str) -> str:
        """Return the worktree's counterpart of the main checkout's code, or else the same path."""
        if not os.path.isabs(path):
            return path
        real = os.path.realpath(path)
        if real == _HERE or not _is_in(real, self._main) or _is_in(real, self._worktree):
            return path
        if self._is_installed(real):
            return path
        relative = os.path.relpath(real, self._main)
        return os.path.normpath(os.path.join(self._worktree, relative))

    def _is_installed(self, path: str) -> bool:
        """Say whether a path in the main checkout belongs to a Python or to its packages."""
        prefixes = (os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix))
        while path != self._main:
            if path in prefixes or os.path.basename(path) in ("site-packages", "dist-packages"):
                return True
            if os.path.exists(os.path.join(path, "pyvenv.cfg")):
                return True
            path = os.path.dirname(path)
        return False


def _is_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _run_hidden_sitecustomize() -> None:
    """Python imports only the first module of this name, and the user may have one too."""
    real_folders = [os.path.realpath(folder) for folder in sys.path]
    if _HERE not in real_folders:
        return
    later = sys.path[real_folders.index(_HERE) + 1 :]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        module = module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


def _start_probe() -> None:
    """Let porch watch the tests even of a command that replaces PYTHONPATH."""
    path = os.environ.get("PORCH_PYTHON_PROBE", "")
    if not os.path.isfile(path):
        return
    spec = spec_from_file_location("porch_probe", path)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "porch_redirection":
    _start_probe()
if __name__ == "sitecustomize":
    if "PORCH_MAIN_CHECKOUT" in os.environ and "PORCH_WORKTREE" in os.environ:
        Redirection(os.environ["PORCH_MAIN_CHECKOUT"], os.environ["PORCH_WORKTREE"]).install()
    _run_hidden_sitecustomize()
