"""After a kill or a full disk, the same command goes on."""

import subprocess
import sys

import pytest

from tests.support import crashing
from tests.support.bench import Bench
from tests.support.components import missing, system


@pytest.mark.slow
def test_a_pir_killed_at_every_boundary_ends_as_an_undisturbed_one(tmp_path):
    calm, stormy = Bench(tmp_path / "calm"), Bench(tmp_path / "stormy")
    for bench in (calm, stormy):
        bench.add_remote()
    for command in crashing.COMMANDS:
        calm.porch(*command)

    argv = [sys.executable, "-P", crashing.__file__, tmp_path / "killed"]
    done = subprocess.run(
        argv, cwd=stormy.root, env=stormy.env, capture_output=True, text=True, timeout=400
    )

    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert int(done.stdout.split()[-1]) > 100
    assert crashing.outcome(stormy) == crashing.outcome(calm)
    assert "incident" not in stormy.record_path().read_text()
    assert stormy.git("status", "--porcelain") == ""
    assert stormy.audit().gaps == []


@pytest.mark.slow
@pytest.mark.component
def test_a_project_kept_aside_and_killed_at_every_boundary_lands_once(tmp_path):
    bench = Bench(tmp_path / "stormy")
    bench.configure({"porch": {"record": "aside"}, "forge": {"mergeMethod": "squash"}})
    hooks = {"commit-msg": "grep -Eq '^(feat|docs|chore): ' $1", "pre-commit": "true"}
    for name, script in hooks.items():
        bench.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    remote = bench.add_remote()

    argv = [sys.executable, "-P", crashing.__file__, tmp_path / "killed", "air"]
    done = subprocess.run(
        argv, cwd=bench.root, env=bench.env, capture_output=True, text=True, timeout=600
    )

    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert int(done.stdout.split()[-1]) > 100
    assert bench.turns() == ["implement", "pr", "reviewer"]
    for landed in ("main", "origin/builder/air-1"):
        assert bench.git("log", "--format=%s", f"origin/main..{landed}") == "feat: answer 42"
    subjects = bench.git("log", "--format=%s", "main..porch/records", cwd=remote).splitlines()
    assert subjects.count("chore: 1 record archived") == 2
    assert all(subject.startswith(("feat: ", "docs: ", "chore: ")) for subject in subjects)
    report = bench.audit()
    assert (report.gaps, report.notes) == ([], [])


@pytest.mark.slow
def test_a_full_disk_loses_nothing(bench):
    """The repository moves onto a small file system, which fills at another point each time."""
    script = f"""
        mkdir ../disk; {system("mount")} -t tmpfs -o size=3m none ../disk || exit 99
        cp -a . ../disk/repo; cd ../disk/repo
        attempt() {{
            for spare in 0 4 8 16 24 40 56 80 120; do
                head -c ${{spare}}k /dev/zero > ../spare
                cat /dev/zero > ../filler 2>/dev/null; rm ../spare
                porch "$@"; status=$?; rm ../filler
                echo "status $status"
                [ $status = 0 ] && return
            done
            porch "$@" || exit 1
        }}
        attempt run 1 -p air --task 'Answer 42'
        attempt approve 1 pr {crashing.FLAG}
        attempt merge 1
        porch audit 1 && sh answer.sh
    """
    argv = [system("unshare"), "-rm", "sh", "-c", script]
    done = subprocess.run(
        argv, cwd=bench.root, env=bench.env, capture_output=True, text=True, timeout=400
    )
    if done.returncode == 99 or done.stderr.startswith("unshare:"):
        missing("a mount namespace")

    assert (done.returncode, done.stdout.split()[-1]) == (0, "42"), done.stdout + done.stderr
    assert "No space left" in done.stderr
    assert "Traceback" not in done.stderr
