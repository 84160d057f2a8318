"""How often the test suite runs when projects are merged together.

    .venv/bin/python -m benchmarks.train [POSITION]...

Each project is an AIR that adds one file, in a repository with no forge. The suite counts its own
runs, from the start of `porch merge --all` to its end, so those on the base alone count too.
Without an argument, the culprit takes each of the 16 positions in turn.
"""

import sys
import tempfile
from pathlib import Path

from tests.support.bench import Bench
from tests.support.checkpoints import Checkpoint
from tests.train.projects import approve, set_up, suite_runs

IDS = [f"p{number}" for number in range(1, 17)]


def copy_of(approved, top):
    bench = Bench(top)
    Checkpoint(approved.top, approved.config, turns=[]).copy_to(bench, with_scripts=True)
    return bench


def landed(bench):
    return {path.stem for path in bench.root.glob("*.txt")}


def independent(bench):
    bench.porch("merge", *IDS[:10])
    assert landed(bench) == set(IDS[:10])
    return suite_runs(bench)


def with_culprit(bench, culprit):
    # The base gains a test that only this project fails.
    bench.commit({"tests/picky.sh": f"test ! -e {culprit}.txt\n"})
    bench.porch("merge", "--all", status=1)
    assert landed(bench) == set(IDS) - {culprit}
    assert [item["topic"] for item in bench.record(culprit)["feedback"]] == ["clash"]
    return suite_runs(bench)


def main(positions):
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        approved = Bench(top / "approved")
        set_up(approved)
        approve(approved, *IDS)
        runs = independent(copy_of(approved, top / "independent"))
        print(f"10 independent projects, runs of the suite: {runs}", flush=True)
        for position in positions:
            runs = with_culprit(copy_of(approved, top / str(position)), IDS[position - 1])
            print(f"16 projects, culprit at {position}, runs of the suite: {runs}", flush=True)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or range(1, len(IDS) + 1))
