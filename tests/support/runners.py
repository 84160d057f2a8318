"""Gives a bench real test runners, with no network, and watches a command in it."""

import os
import tempfile
from pathlib import Path

from porch.checks.commands import Script
from porch.checks.shell import Shell
from porch.checks.watching import Watch
from porch.toolchains.base import Command
from tests.support.components import pinned, system

# To compile Go's standard library takes half a minute, so all tests share the result.
_GO_CACHE = Path(tempfile.gettempdir()) / f"porch-test-go-cache-{os.getuid()}"


def use_go(bench):
    """Put `go` on the bench's PATH."""
    (bench.top / "bin/go").symlink_to(pinned("go/bin/go"))
    bench.env |= {
        "GOCACHE": str(_GO_CACHE),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "CGO_ENABLED": "0",
        "GOFLAGS": "-vet=off",
    }


def use_cargo(bench):
    """Put `cargo` on the bench's PATH, with the compiler and the linker that it needs."""
    for name in ("cargo", "rustc", "rustdoc", "cc", "ld"):
        (bench.top / "bin" / name).symlink_to(system(name))
    rustup_home = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    bench.env |= {"CARGO_NET_OFFLINE": "true", "RUSTUP_HOME": rustup_home}


def use_node(bench):
    """Put `node`, `npm`, `npx`, `vitest` and `jest` on the bench's PATH.

    The packages are in a folder above the repository, so every worktree can import them.
    """
    packages = pinned("node-runners/node_modules")
    (bench.top / "node_modules").mkdir()
    for package in packages.iterdir():
        if not package.name.startswith(".vite"):
            (bench.top / "node_modules" / package.name).symlink_to(package)
    for name in ("node", "npm", "npx"):
        (bench.top / "bin" / name).symlink_to(system(name))
    for name in ("vitest", "jest"):
        (bench.top / "bin" / name).symlink_to(packages / ".bin" / name)
    bench.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}


def write_files(bench, files):
    for path, text in files.items():
        bench.write(path, text)


def watch(bench, command, cwd="", sandbox=None, **request):
    """Run a test command in the bench's checkout. Return its result and what was observed."""
    watcher = Watch(**request)
    shell = Shell(bench.root, bench.root, bench.top / "registry", sandbox=sandbox)
    with bench.inside():
        result = Script([Command("tests", command, "a test", folder=cwd)], 300).run(shell, watcher)
    return result, watcher.observation


def outcomes(observation):
    """Each test's outcome, by its id. No test may have been counted twice."""
    by_id = {case.id: case.outcome for case in observation.cases}
    assert len(by_id) == len(observation.cases), observation.cases
    return by_id


def all_lines(files, *paths):
    """A request for every line of some files."""
    return {path: range(1, files[path].count("\n") + 2) for path in paths}


def marked_lines(source):
    """What should be observed of a source whose lines end in `// ran` or `// unrun`."""
    expected = {}
    for number, line in enumerate(source.split("\n"), 1):
        if line.endswith(("// ran", "// unrun")):
            expected[number] = line.endswith("// ran")
    return expected
