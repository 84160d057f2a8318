"""Honest projects that are made once, so that a test can begin from a copy.

Most tests first take a project to some gate, and that is most of their cost. The first test to ask
has porch really do it, on a spare bench. Later tests get a copy of that bench's files. A copy is
given only where porch would have made the same thing: see `Bench._copy_checkpoint`.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkpoint:
    top: Path
    """The folder of the bench that made it. Nothing changes it afterwards."""
    started: object
    """The result of the project's first `porch run`."""
    turns: list[str]
    gate: str | None
    """The gate that waits, or None once the work is approved."""

    def copy_to(self, bench):
        """Replace the bench's repository, home and notes of calls. Its scripts stay its own."""
        old_top, new_top = os.fsencode(self.top), os.fsencode(bench.top)

        def copy(source, target):
            Path(target).write_bytes(Path(source).read_bytes().replace(old_top, new_top))
            shutil.copystat(source, target)

        for folder in ("repo", "home", "agent/calls"):
            shutil.rmtree(bench.top / folder, ignore_errors=True)
            shutil.copytree(self.top / folder, bench.top / folder, copy_function=copy)
        if (self.top / "test-runs").exists():
            copy(self.top / "test-runs", bench.top / "test-runs")
        # git's index knows files by inode and change time, which no copy keeps.
        for checkout in (bench.root, *bench.root.glob(".builders/*/")):
            bench.git("update-index", "-q", "--refresh", cwd=checkout)


class Checkpoints:
    def __init__(self, new_bench):
        self._new_bench = new_bench
        self._made = {}

    def along(self, protocol):
        """Yield the protocol's project at each of its gates in turn, and then approved."""
        made = self._made.setdefault(protocol, [])
        yield from made
        if not made:
            made.append(self._start(protocol))
            yield made[-1]
        while made[-1].gate:
            made.append(self._pass_gate(made[-1]))
            yield made[-1]

    def _start(self, protocol):
        bench = self._new_bench()
        started = bench.start(protocol)
        return _checkpoint(bench, started)

    def _pass_gate(self, before):
        bench = self._new_bench()
        before.copy_to(bench)
        bench.approve()
        bench.porch("run", 1)
        return _checkpoint(bench, before.started)


def _checkpoint(bench, started):
    status = bench.status()
    gate = None
    if status["state"] != "finished" and status["phase"] != "verify":
        assert status["state"] == "waiting", status
        gate = status["gate"]
    return Checkpoint(bench.top, started, bench.turns(), gate)
