"""A small night from end to end, on this machine and on Temporal."""

import pytest

from tests.service import night
from tests.service.cluster import machine
from tests.service.night import Task
from tests.service.test_temporal import cluster  # noqa: F401
from tests.support.bench import until

TASKS = [
    Task("1", "conflicts"),
    Task("2", "conflicts"),
    Task("3", "clashes"),
    Task("4", "clashes"),
    Task("5", "builds on", "1"),
    Task("6", "bends"),
    Task("7", "asks"),
    Task("8", "builds on", "7"),
]


@pytest.mark.slow
def test_a_night_that_is_killed_lands_all_that_policy_allows_and_reports_the_rest(bench):
    night.set_up(bench, TASKS)
    night.add(bench, TASKS)

    for words in ("tests passed", "is approved by", "landed"):
        service = bench.spawn("up", "--merge", "--once")
        until(lambda: words in service.stdout.readline())  # noqa: B023
        service.kill()
        service.wait()
    ran = bench.porch("up", "--merge", "--once", status=1)

    report = bench.porch("report", "--json").json()
    assert night.reported(report) == night.expected(TASKS), ran.text
    assert {project["approved_by"] for project in report["landed"]} == {"policy small"}
    assert [need["risk"] for need in report["needs_you"]] == ["high", None]
    assert sorted(path.name for path in bench.root.glob(".builders/air-*")) == ["air-6", "air-7"]
    assert bench.git("status", "--porcelain") == ""
    night.check_fresh_clone(bench, bench.root, night.expected(TASKS)[0])


@pytest.mark.slow
def test_a_night_on_temporal(bench, gitea, cluster):  # noqa: F811
    tasks = [Task("11", "clashes"), Task("12", "clashes"), Task("13", "builds on", "11")]
    tasks.append(Task("14", "asks"))
    server, work = cluster(gitea.namespace, poll=2)
    night.set_up(bench, tasks)
    bench.use_forge(gitea)
    night.add(bench, tasks)
    bench.script("reviewer", 'echo $MACHINE >> "$here/machines"; echo "VERDICT: APPROVE"')
    work(machine(bench, "one"))

    ran = bench.porch("up", "--merge", "--once", "--temporal", server.address, status=1)

    report = bench.porch("report", "--json").json()
    assert night.reported(report) == night.expected(tasks), ran.text
    assert set((bench.agent / "machines").read_text().split()) == {"one"}
    assert "Testing main with 1" in ran.text
    night.check_fresh_clone(bench, gitea.url, night.expected(tasks)[0])
