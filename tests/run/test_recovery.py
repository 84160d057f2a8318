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
