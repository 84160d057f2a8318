"""Takes a project through its life, for the tests of each kind of repository."""

import re

from tests.support.bench import TASK


def start(bench, **options):
    return bench.run(protocol="air", task=TASK, ends="waiting", **options)


def finish(bench, base="main"):
    """Approve, merge and clean up, and see that the work has landed and its record holds."""
    bench.approve_gate()
    assert "not pushed" not in bench.told("warning")
    assert bench.merge().outcome == "merged"
    assert bench.clean_up().outcome == "branch deleted"
    assert bench.git("show", f"{base}:answer.sh").startswith("echo 42")
    assert bench.states() == {"1": "finished"}
    assert bench.audit().gaps == []


def clone(bench, *options, name="clone"):
    """Go on in a new clone of the bench's remote."""
    url = (bench.top / "remote.git").as_uri()
    bench.git("clone", "-q", *options, url, bench.top / name)
    bench.root = bench.top / name


def pushed(bench, branch="builder/air-1"):
    return bench.git("rev-parse", branch, cwd=bench.top / "remote.git")


def follow(bench, advice, cwd=None):
    """Run the git command in a piece of advice, as a person would."""
    command = re.search(r"`(git .*?)`", advice)[1]
    child = bench.spawn_program(["sh", "-c", command], cwd=cwd)
    assert child.wait() == 0, child.stdout.read()
