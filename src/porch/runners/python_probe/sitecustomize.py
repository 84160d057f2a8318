"""Starts the probe in each Python that a watched command starts.

The files of this folder run in the user's interpreters, from a copy. So they use only the standard
library, suit Python 3.8, and load each other by path. Whatever goes wrong in them must leave the
command as it would have been.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

# Importing typing would slow down the start of every Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_PREFIX = "_porch_probe_"


class _AfterImport:
    """An import finder that calls a function on a module, once the module has been imported."""

    def __init__(self) -> None:
        self._patches: dict[str, Callable[[Any], None]] = {}

    def add(self, name: str, patch: Callable[[Any], None]) -> None:
        self._patches[name] = patch
        if name in sys.modules:
            _try(patch, sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # While the patch is out of the table, this finder passes the question on.
        patch = self._patches.pop(name, None)
        if patch is None:
            return None
        try:
            spec = _find_spec(name, path, target)
        finally:
            self._patches[name] = patch
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return spec
        loader: Any = spec.loader

        def exec_module(module: Any) -> None:
            del loader.exec_module
            loader.exec_module(module)
            _try(patch, module)

        loader.exec_module = exec_module
        return spec


def _find_spec(name: str, path: Any, target: Any) -> ModuleSpec | None:
    for finder in sys.meta_path:
        if hasattr(finder, "find_spec"):
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
    return None


def _try(function: Callable[..., None], *arguments: Any) -> None:
    try:
        function(*arguments)
    except Exception:
        # The run is then not observed, which porch can tell.
        return


def _load(name: str) -> Any:
    """Return one of this folder's modules, under a name that no project uses."""
    full_name = _PREFIX + name
    if full_name not in sys.modules:
        module = type(sys)(full_name)
        module.__file__ = os.path.join(_HERE, f"{name}.py")
        SourceFileLoader(full_name, module.__file__).exec_module(module)
        sys.modules[full_name] = module
    return sys.modules[full_name]


def _start() -> None:
    # A worktree's environment starts the probe too, and so may a porch that runs this porch.
    if _PREFIX + "recorder" in sys.modules:
        return
    recorder = _load("recorder").Recorder(_HERE)
    imports = _AfterImport()
    imports.add("_pytest.config", lambda module: _load("pytest_plugin").install(recorder, module))
    imports.add("unittest", lambda _: _load("unittest_hooks").install(recorder))
    imports.add("django.test.runner", lambda module: _load("unittest_hooks").add_django(module))
    sys.meta_path.insert(0, imports)
    if recorder.statements:
        _load("line_tracer").install(recorder, imports.add)


def _run_hidden_sitecustomize() -> None:
    """Python imports only the first module of this name, and there may be others."""
    if _HERE not in sys.path:
        return
    later = [folder for folder in sys.path[sys.path.index(_HERE) :] if folder != _HERE]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        module = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        module.__spec__ = spec
        module.__loader__ = spec.loader
        if spec.submodule_search_locations is not None:
            module.__path__ = spec.submodule_search_locations
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


_try(_start)
if __name__ == "sitecustomize":
    _run_hidden_sitecustomize()
