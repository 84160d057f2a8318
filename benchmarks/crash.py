"""Kills driven PIRs at random moments, and compares each with an undisturbed one.

    .venv/bin/python -m benchmarks.crash [KILLS [SEED]]

Half of the kills hit porch alone, and half hit the git commands that it is running too. Every fifth
project opens its pull request through `gh` on a fake GitHub, which needs `.ci/install`.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support import crashing
from tests.support.bench import FIX, Bench
from tests.support.github import GitHub
from tests.support.network import Namespace


def project(hosted, wait):
    """Take one PIR to its merge. `wait(index, child)` waits for a command, or kills it."""
    with ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench, hub = Bench(top / "bench"), None
        for phase, work in {
            "plan": "write plan.md",
            "implement": FIX,
            "review": "write review.md",
        }.items():
            bench.script(phase, f"sleep 0.2; {work}")
        if hosted:
            stack.callback((namespace := Namespace()).close)
            (top / "hub").mkdir()
            stack.callback((hub := GitHub(namespace, top / "hub")).stop)
            bench.use_forge(hub)
            # A forge's end of a push does not die with the client's process group.
            bench.git("config", "remote.origin.receivepack", "setsid -w git receive-pack")
        else:
            bench.add_remote()
        stack.callback(bench.close)
        for index, command in enumerate(crashing.COMMANDS):
            while (status := wait(index, child := bench.spawn(*command))) == -signal.SIGKILL:
                pass
            if status:
                return f"porch {' '.join(command)}: {child.stdout.read()}"
        bench.git("fetch", "-q", "origin")
        audit = bench.porch("audit", 1, status=None).status
        return (
            crashing.outcome(bench, "origin/main" if hosted else "main"),
            hub and len(hub.issues),
            audit,
        )


def main(wanted=200, seed=1):
    chance = random.Random(seed)
    seconds, expected, tried = {}, {}, []
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", "import porch.cli.commands.run"], check=True)
    starting = time.monotonic() - started
    kills = projects = wrong = 0

    def timed(index, child):
        started = time.monotonic()
        status = child.wait()
        seconds[hosted, index] = time.monotonic() - started
        return status

    def killing(index, child):
        nonlocal kills
        # A kill while Python is still importing shows nothing, so none comes before that is over.
        moment = chance.uniform(starting, max(starting, 1.3 * seconds[hosted, index]))
        spared = kills >= wanted or tried.count((projects, index)) >= 3
        tried.append((projects, index))
        try:
            return child.wait(None if spared else moment)
        except subprocess.TimeoutExpired:
            chance.choice([os.kill, os.killpg])(child.pid, signal.SIGKILL)
            kills += child.wait() == -signal.SIGKILL
            return child.returncode

    for hosted in (False, True):
        expected[hosted] = project(hosted, timed)
        assert not isinstance(expected[hosted], str), expected[hosted]
    while kills < wanted:
        hosted = projects % 5 == 0
        projects += 1
        if (result := project(hosted, killing)) != expected[hosted]:
            wrong += 1
            print(
                f"Project {projects} differs.\nExpected: {expected[hosted]}\nGot: {result}",
                flush=True,
            )
    print(
        f"{kills} kills in {projects} projects; {wrong} ended differently from an undisturbed one."
    )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
