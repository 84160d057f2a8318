"""Whether the time of `porch run ID... --jobs 10` grows in proportion to the number of projects.

    .venv/bin/python -m benchmarks.many [FEW [MANY]]

Each project is an AIR that goes from its issue, on a real Gitea, to its pull request's gate, is
approved, and finishes. The agent and the tests take no time, so all that is measured is porch's,
git's and Gitea's. Needs `.ci/install`.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from tests.service.crowd import states
from tests.support.bench import Bench
from tests.support.gitea import Repository, Server

JOBS = 10


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(server, top, count):
    """Elapsed seconds a project, and the processor seconds of porch and its children."""
    name = next(server.names)
    server.api("POST", "/user/repos", {"name": name, "auto_init": True, "default_branch": "main"})
    site, bench = Repository(server, f"owner/{name}"), Bench(top / name)
    bench.use_forge(site)
    bench.forks_commands = False  # Otherwise porch is no child of this process, and is not counted.
    ids = [str(site.create_issue(f"Answer 42, take {number}")) for number in range(count)]
    started, used = time.monotonic(), processor_seconds()
    ran = bench.porch("run", *ids, "--protocol", "air", "--jobs", JOBS)
    assert states(bench) == dict.fromkeys(ids, "waiting") and "] ! builder/" not in ran.text, (
        ran.text
    )
    for id in ids:
        bench.approve(id=id)
    ran = bench.porch("run", *ids, "--jobs", JOBS)
    elapsed, used = time.monotonic() - started, processor_seconds() - used
    assert states(bench) == dict.fromkeys(ids, "finished"), ran.text
    assert site.api("GET", "")["open_pr_counter"] == count
    print(f"{count} projects: {elapsed:.1f} s elapsed, {used:.1f} s of processor time", flush=True)
    return elapsed / count, used / count


def main(few=10, many=50):
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder, "gitea")).mkdir()
        server = Server(home)
        try:
            server.start()
            small, large = (measure(server, Path(folder), count) for count in (few, many))
        finally:
            server.close()
    elapsed, used = (big / little for big, little in zip(large, small, strict=True))
    print(
        f"A project among {many} against one among {few}: "
        f"{elapsed:.2f} elapsed, {used:.2f} in processor time"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
