"""Honest projects that are made once, so that a test can begin from a copy.

Most tests first take a project to some gate, and that is most of their cost. The first test to ask
has porch really do it, on a spare bench. Later tests get a copy of that bench's files. A copy is
given only where porch would have made the same thing: see `Bench._copy_checkpoint`.
"""

import copy
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from porch.actions.run import find_or_start
from porch.run.options import RunOptions
from tests.support.bench import TASK, Bench


@dataclass(frozen=True)
class Checkpoint:
    top: Path
    """The folder of the bench that made it. Nothing changes it afterwards."""
    config: dict
    turns: list[str]
    started: object = None
    """The result of the project's first `porch run`."""
    gate: str | None = None
    """The gate that waits, if one does."""

    def copy_to(self, bench, with_scripts=False):
        """Replace the bench's repository, home and notes of calls."""
        old_top, new_top = os.fsencode(self.top), os.fsencode(bench.top)

        def copy_file(source, target):
            Path(target).write_bytes(Path(source).read_bytes().replace(old_top, new_top))
            shutil.copystat(source, target)

        folders = ["repo", "home", "agent/calls"]
        if with_scripts:
            folders.append("agent/scripts")
        for folder in folders:
            shutil.rmtree(bench.top / folder, ignore_errors=True)
            if (self.top / folder).exists():
                shutil.copytree(self.top / folder, bench.top / folder, copy_function=copy_file)
        bench.config = copy.deepcopy(self.config)
        if (self.top / "test-runs").exists():
            copy_file(self.top / "test-runs", bench.top / "test-runs")
        # git's index knows files by inode and change time, which no copy keeps.
        for checkout in (bench.root, *bench.root.glob(".builders/*/")):
            bench.git("update-index", "-q", "--refresh", cwd=checkout)


class Checkpoints:
    def __init__(self, new_folder):
        self._new_folder = new_folder
        self._made = {}
        self._unrun = {}
        self._prepared = {}

    def after(self, steps):
        """Return what a function made of a new bench. It may change only what a copy holds."""
        if steps not in self._prepared:
            bench = Bench(self._new_folder(), self)
            steps(bench)
            self._prepared[steps] = Checkpoint(bench.top, bench.config, bench.turns())
        return self._prepared[steps]

    def before_any_turn(self, protocol):
        """Return the protocol's project with its branch and worktree, and no work yet."""
        if protocol not in self._unrun:
            bench = Bench(self._new_folder())
            bench.act(find_or_start, "1", RunOptions(protocol, TASK))
            self._unrun[protocol] = Checkpoint(bench.top, bench.config, turns=[])
        return self._unrun[protocol]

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
        bench = Bench(self._new_folder())
        started = bench.start(protocol)
        return _checkpoint(bench, started)

    def _pass_gate(self, before):
        bench = Bench(self._new_folder())
        before.copy_to(bench)
        bench.approve_gate()
        bench.run()
        return _checkpoint(bench, before.started)


def _checkpoint(bench, started):
    status = bench.status()
    gate = None
    if status["state"] != "finished" and status["phase"] != "verify":
        assert status["state"] == "waiting", status
        gate = status["gate"]
    return Checkpoint(bench.top, bench.config, bench.turns(), started, gate)
