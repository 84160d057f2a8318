"""Times whole porch processes, as multiples of `python -c pass` in an empty virtual environment.

    .venv/bin/python -m benchmarks.speed

Each figure is the median of ratios, each of one run to a baseline run just before it.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from statistics import median

import psutil

from porch.repo import snapshot
from porch.repo.git import Git
from tests.support.bench import FLAG, PLAN, Bench

RUNS = 9
PORCH = str(Path(sys.executable).with_name("porch"))
RECORD = """\
id: '{id}'
title: project-{id}
protocol: pir
phase: {phase}
plan_phases: []
current_plan_phase: null
gates:
  plan-approval:
    status: approved
    requested_at: '2026-01-01T10:00:00.000Z'
    approved_at: '2026-01-01T11:00:00.000Z'
  dev-approval:
    status: approved
    requested_at: '2026-01-01T12:00:00.000Z'
    approved_at: '2026-01-01T13:00:00.000Z'
  pr:
    status: {gate}
    requested_at: '2026-01-01T14:00:00.000Z'
iteration: 1
build_complete: false
history: []
started_at: '2026-01-01T09:00:00.000Z'
updated_at: '2026-01-01T14:00:00.000Z'
"""


def seconds(argv, bench):
    started = time.perf_counter()
    subprocess.run(
        argv,
        cwd=bench.root,
        env=bench.env,
        check=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return time.perf_counter() - started


def ratio(bench, *arguments, program=PORCH):
    baseline = min(
        seconds([bench.top.parent / "empty/bin/python", "-c", "pass"], bench) for _ in range(2)
    )
    return seconds([program, *arguments], bench) / baseline


def report(name, values, unit="x"):
    print(f"{name:62}{median(values):7.1f} {unit}", flush=True)


def warm(name, bench, *arguments):
    time.sleep(0.1)
    ratio(bench, *arguments)
    report(name, [ratio(bench, *arguments) for _ in range(RUNS)])


def peak_mebibytes(bench, *arguments):
    child = psutil.Popen(
        [PORCH, *arguments], cwd=bench.root, env=bench.env, stdout=subprocess.DEVNULL
    )
    peak = 0
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.002)
    return peak / 2**20


def with_projects(top, count):
    bench = Bench(top)
    for id in range(count):
        waiting = id % 10 == 0
        text = RECORD.format(
            id=id,
            phase="review" if waiting else "verified",
            gate="pending" if waiting else "approved",
        )
        bench.write(f"codev/projects/{id}-project-{id}/status.yaml", text)
    bench.commit()
    return bench


def polling(top):
    bench = with_projects(top / "wide", 250)
    warm("--version", bench, "--version")
    warm("status --json", bench, "status", "7", "--json")
    for number in range(20):
        bench.git("worktree", "add", "-q", f".builders/pir-{number * 10}")
    warm("pending --json, 250 projects in each of 20 worktrees", bench, "pending", "--json")

    bench = with_projects(top / "long", 2500)
    report(
        "pending --json, 2,500 projects, cold", [seconds([PORCH, "pending", "--json"], bench)], "s"
    )
    warm("pending --json, 2,500 projects", bench, "pending", "--json")
    for name, arguments in {
        "pending --json, 2,500 projects": ["pending"],
        "status --json": ["status", "7"],
    }.items():
        touched = (bench.root / "codev/projects/7-project-7/status.yaml").touch
        report(
            f"{name}, first after a change",
            [touched() or ratio(bench, *arguments, "--json") for _ in range(RUNS)],
        )
    shutil.rmtree(bench.root / ".git/porch")
    report(
        "peak memory: pending --json, 2,500 projects, cold",
        [peak_mebibytes(bench, "pending", "--json")],
        "MiB",
    )


def stepping(top):
    bench = Bench(top / "steps")
    bench.checks(tests={"command": "true"})
    bench.add_remote()
    times = {
        name: [] for name in ("next", "done", "approve", "run, one phase", "run, nothing to do")
    }
    for id in map(str, range(RUNS)):
        bench.git("checkout", "-qb", f"work-{id}", "main")
        bench.porch("init", "pir", id, "x")
        times["next"].append(ratio(bench, "next", id))
        bench.commit({f"codev/plans/{id}-x.md": PLAN})
        for command in (["done", id], ["approve", id, FLAG], ["next", id]):
            bench.porch(*command)
        bench.commit({"answer.sh": "echo 42\n"})
        times["done"].append(ratio(bench, "done", id))
        times["approve"].append(ratio(bench, "approve", id, FLAG))
        bench.git("checkout", "-q", "main")
        bench.start(id=f"d{id}")
        times["run, nothing to do"].append(ratio(bench, "run", f"d{id}"))
        bench.approve(id=f"d{id}")
        times["run, one phase"].append(ratio(bench, "run", f"d{id}"))
    for name, values in times.items():
        report(name, values)
    idle, working = times["run, nothing to do"], times["run, one phase"]
    report("one driven phase: the difference of those two", [median(working) - median(idle)])
    bench.approve(id="d0")
    report("peak memory: run", [peak_mebibytes(bench, "run", "d0")], "MiB")


def importing(top):
    """Where the time of `next`, `done` and `approve` goes before they do anything."""
    bench = Bench(top / "imports")
    stack = "import click, ruamel.yaml, transitions; from pydantic import BaseModel, Field"
    for name, code in {
        "libraries": stack,
        "those and porch": f"{stack}; import porch.cli.commands.next",
    }.items():
        code = f"import gc; gc.disable(); {code}; gc.freeze()"
        report(
            f"importing {name}",
            [ratio(bench, "-c", code, program=sys.executable) for _ in range(RUNS)],
        )


def digesting(top):
    bench = Bench(top / "large")
    for number in range(50_000):
        bench.write(f"src/{number % 500}/{number}.txt", str(number))
    bench.commit()
    bench.write("src/1/1.txt", "changed")
    time.sleep(1)
    git, ratios = Git(bench.root), []
    for _ in range(RUNS):
        status, started = seconds([shutil.which("git"), "status"], bench), time.perf_counter()
        snapshot.listing_digest(
            snapshot.listing(git, snapshot.snapshot(git), {"codev"}), lambda _: False
        )
        ratios.append((time.perf_counter() - started) / status)
    report("content digest of 50,000 files, against one `git status`", ratios)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        venv.create(f"{folder}/empty", symlinks=True)
        for part in (polling, stepping, importing, digesting):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(Path(folder))
