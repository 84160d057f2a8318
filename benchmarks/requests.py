"""How many requests reach GitHub in the first hour of watching pull requests that wait.

    .venv/bin/python -m benchmarks.requests [PULLS]

The server is the tests' fake, behind the real gh. The case is the dearest of those with nothing to
do: `forge.approvals` is on, the account does not own the repository, CI has passed but for porch's
audit, and the clone has no note of any earlier look. An hour is 120 polls. Needs `.ci/install`.
"""

import sys
import tempfile
import time
from pathlib import Path

from porch.project.forge_watch import POLL_SECONDS, POLL_VARIABLE
from tests.service.crowd import states
from tests.support import github_api
from tests.support.bench import NO_PROOFS, Bench, until
from tests.support.github import GitHub
from tests.support.network import Namespace

POLLS_AN_HOUR = round(3600 / POLL_SECONDS)
LABEL = "night"
# Polls go by the clock, so they are made shorter, and fewer are watched.
QUICK_POLL_SECONDS = 5
POLLS_WATCHED = 12


def open_pulls(bench, hub, count):
    hub.act_as("writer")
    bench.use_forge(hub)
    bench.configure({"forge": {"approvals": True}, **NO_PROOFS})
    bench.git("push", "-q", "origin", "main")
    ids = [
        str(hub.create_issue(f"Answer 42, take {number}", labels=[LABEL]))
        for number in range(count)
    ]
    ran = bench.porch("run", *ids, "--protocol", "air", "--jobs", 3)
    assert states(bench) == dict.fromkeys(ids, "waiting"), ran.text
    for pull in hub.issues.values():
        if "branch" in pull:
            hub.add_check_run(hub.head(pull), "tests", "success", workflow=1)
            hub.add_check_run(hub.head(pull), "porch audit", "failure", workflow=2)
    return ids


def start_afresh(bench, hub):
    for path in bench.root.glob(".git/porch/**/forge-*.json"):
        path.unlink()
    hub.requests.clear()


def of_service(bench, hub, ids):
    """The requests until it has looked at each, and then those of its polls, scaled to an hour."""
    start_afresh(bench, hub)
    env = {POLL_VARIABLE: str(QUICK_POLL_SECONDS)}
    service = bench.spawn("up", "--label", LABEL, "--merge", env=env)
    until(lambda: has_looked_at_all(bench, ids), 900)
    time.sleep(2 * QUICK_POLL_SECONDS)
    total = an_hour_from_here(hub)
    bench.porch("down")
    assert service.wait() == 0
    return total


def has_looked_at_all(bench, ids):
    return len(list(bench.root.glob(".git/porch/projects/*/forge-look.json"))) == len(ids)


def an_hour_from_here(hub):
    """The requests so far, and those of an hour's polls."""
    at_start = len(hub.requests)
    time.sleep(POLLS_WATCHED * QUICK_POLL_SECONDS)
    of_polls = len(hub.requests) - at_start
    return at_start + round(of_polls * POLLS_AN_HOUR / POLLS_WATCHED)


def of_waiting_runs(bench, hub, ids, commands):
    """The requests until every run waits, and then those of the polls, scaled to an hour."""
    start_afresh(bench, hub)
    runs = [
        bench.spawn(*command, env={POLL_VARIABLE: str(QUICK_POLL_SECONDS)}) for command in commands
    ]
    for run in runs:
        waiting = 0
        while waiting < len(ids) // len(runs):
            line = run.stdout.readline()
            assert line, "a run has ended"
            waiting += "Waiting at pr" in line or "waiting: pr" in line
    until(lambda: has_looked_at_all(bench, ids))
    total = an_hour_from_here(hub)
    for run in runs:
        assert run.poll() is None, run.stdout.read()
        run.terminate()
    for run in runs:
        run.wait()
    return total


def measure(bench, hub, count):
    ids = open_pulls(bench, hub, count)
    print(f"Requests in the first hour, for {count} pull requests:", flush=True)
    print(f"  up --label --merge: {of_service(bench, hub, ids)}", flush=True)
    together = [["run", *ids, "--jobs", 3, "--wait"]]
    print(f"  run --jobs --wait: {of_waiting_runs(bench, hub, ids, together)}", flush=True)
    apart = [["run", id, "--wait"] for id in ids]
    print(f"  a run --wait for each: {of_waiting_runs(bench, hub, ids, apart)}", flush=True)
    assert hub.faults == []


def main(count=50):
    github_api.PAGE_SIZE = 100  # As on GitHub. The tests have short pages.
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "github")
        home.mkdir()
        namespace = Namespace()
        hub = GitHub(namespace, home)
        bench = Bench(Path(folder, "bench"))
        try:
            measure(bench, hub, count)
        finally:
            bench.close()
            hub.stop()
            namespace.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
