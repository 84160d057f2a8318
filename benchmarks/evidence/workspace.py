"""A throw-away repository with its own HOME, and the tools that the suites need."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TOOLS = Path(os.environ.get("PORCH_TEST_TOOLS") or Path.home() / ".cache/porch-test-tools")
CACHE = Path(os.environ.get("PORCH_BENCHMARK_CACHE") or Path.home() / ".cache/porch-benchmarks")
TIMEOUT_SECONDS = 900
GIT_CONFIG = """\
[user]
name = Benchmark
email = benchmark@example.invalid
[init]
defaultBranch = main
"""


class Workspace:
    def __init__(self, folder: Path, virtualenv: Path) -> None:
        self.folder = folder
        self.repo = folder / "repo"
        self.repo.mkdir()
        home = folder / "home"
        home.mkdir()
        (home / ".gitconfig").write_text(GIT_CONFIG)
        path = [str(virtualenv / "bin"), str(TOOLS / "go/bin"), os.environ["PATH"]]
        self.environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join(path),
            "LANG": "C.UTF-8",
            "CI": "true",
            "GIT_CONFIG_NOSYSTEM": "1",
            "VIRTUAL_ENV": str(virtualenv),
            "GOCACHE": str(CACHE / "go-build"),
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "npm_config_update_notifier": "false",
        }

    def run(self, *argv: str, check: bool = False) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=self.repo,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=check,
        )

    def link_node_modules(self, installed: Path) -> None:
        """Link each package by itself, so that the runners' caches stay in this workspace."""
        modules = self.folder / "node_modules"
        modules.mkdir()
        for package in installed.iterdir():
            if package.name == ".bin" or not package.name.startswith("."):
                (modules / package.name).symlink_to(package)
        (self.repo / "node_modules").symlink_to(modules)


@contextmanager
def workspace(name: str, keep: bool, virtualenv: Path = Path(sys.prefix)) -> Iterator[Workspace]:
    folder = Path(tempfile.mkdtemp(prefix="porch-evidence-")).resolve()
    try:
        yield Workspace(folder, virtualenv)
    finally:
        if keep:
            print(f"{name} is kept in {folder}", flush=True)
        else:
            shutil.rmtree(folder, ignore_errors=True)
