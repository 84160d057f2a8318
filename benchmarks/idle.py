"""What the service costs while 200 projects wait, and how soon it acts on a decision.

    .venv/bin/python -m benchmarks.idle [PROJECTS]

Half of the projects wait at a gate, each in its worktree, and the others are queued behind them.
The repository has a remote. A decision's delay is from the time in its entry of the record until
the builder's script has started.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from porch.status.times import parse_time
from tests.support.bench import FIX, Bench, until

IDLE_SECONDS = 120
DECISIONS = 9


def set_up(bench, count):
    """Return the ids of the projects that wait at a gate."""
    bench.add_remote()
    waiting = [str(number) for number in range(1, count // 2 + 1)]
    for id in waiting:
        bench.porch("add", id, "--task", f"Answer 42, take {id}")
        bench.porch("add", f"behind-{id}", "--task", f"Build on take {id}", "--after", id)
    bench.porch("up", "--once", "--jobs", 2)
    assert len(bench.pending()) == len(waiting)
    return waiting


def processor_seconds(service):
    """Those of the programs that it has run are counted too."""
    return sum(service.cpu_times()[:4])


def wait_until_idle(service):
    used = -1
    while processor_seconds(service) - used > 0.5:
        used = processor_seconds(service)
        time.sleep(5)


def delay_of_decision(bench, id):
    started = bench.home / f"started-{id}"
    bench.approve(id=id)
    until(started.exists)
    until(lambda: bench.status(id)["state"] == "waiting")
    approved = parse_time(bench.record(id)["gates"]["plan-approval"]["approved_at"])
    return started.stat().st_mtime - approved.timestamp()


def main(count=200):
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as log:
        bench = Bench(Path(folder, "bench"))
        waiting = set_up(bench, count)
        bench.script("implement", f'touch "$HOME/started-$PORCH_PROJECT_ID"; {FIX}')
        command = [sys.executable, "-m", "porch", "up", "--merge"]
        child = subprocess.Popen(command, cwd=bench.root, env=bench.env, stdout=log, stderr=log)
        try:
            service = psutil.Process(child.pid)
            wait_until_idle(service)
            before = processor_seconds(service)
            time.sleep(IDLE_SECONDS)
            share = (processor_seconds(service) - before) / IDLE_SECONDS
            memory = service.memory_info().rss / 2**20
            print(f"Idle with {count} projects: {share:.2%} of a core, and {memory:.0f} MiB.")
            delays = [delay_of_decision(bench, id) for id in waiting[:DECISIONS]]
            median = statistics.median(delays)
            print(f"From a decision to its agent: {median:.2f} s, and at most {max(delays):.2f} s.")
        finally:
            child.terminate()
            child.wait()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
