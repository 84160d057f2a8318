"""How long the page takes among 500 projects, beside `porch list` on the same repository.

    .venv/bin/python -m benchmarks.page [PROJECTS]

A tenth of the projects wait at their `pr` gate in worktrees, a tenth are queued behind those, and
the rest have landed. Those are copies of one record, from long ago.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.bench import NO_PROOFS, Bench
from tests.web.site import Site

REPEATS = 9


def set_up(bench, count):
    bench.configure(NO_PROOFS)
    bench.reach(None, "air")
    bench.merge()
    bench.clean_up()
    record = bench.record_path()
    active = count // 10
    for id in range(2 * active + 2, count + 1):
        text = record.read_text().replace("id: '1'", f"id: '{id}'").replace("air-1", f"air-{id}")
        text = text.replace(f"{time.gmtime().tm_year}-", "2020-")
        bench.write(f"codev/projects/{id}-answer-42/status.yaml", text)
    bench.git("add", "-A")
    bench.git("commit", "-qm", "Long ago", env={"GIT_COMMITTER_DATE": "2020-12-31T00:00:00Z"})
    bench.script("implement", 'echo true > "tests/test_$PORCH_PROJECT_ID.sh"')
    for id in range(2, active + 2):
        bench.porch("add", id, "--protocol", "air", "--task", f"Take {id}")
        bench.porch("add", id + active, "--task", f"Build on take {id}", "--after", id)
    bench.porch("up", "--once", "--jobs", 2)
    assert len(bench.pending()) == active


def median_seconds(work):
    times = []
    for _ in range(REPEATS):
        began = time.monotonic()
        work()
        times.append(time.monotonic() - began)
    return statistics.median(times)


def measure(bench):
    site = Site(bench)
    listing = [sys.executable, "-m", "porch", "list"]
    options = {"cwd": bench.root, "env": bench.env, "capture_output": True, "check": True}
    unit = median_seconds(lambda: subprocess.run(listing, **options))
    print(f"porch list: {unit:.2f} s")
    for path in ("", "project?id=2", "live?id=2", "project?id=2&tab=change", "report"):
        seconds = median_seconds(lambda path=path: site.get(path).raise_for_status())
        print(f"/{path}: {seconds:.2f} s, {seconds / unit:.2f} times that")


def main(count=500):
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder, "bench"))
        try:
            set_up(bench, count)
            measure(bench)
        finally:
            bench.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
