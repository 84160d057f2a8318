"""porch's private directory can be deleted without losing anything."""

import shutil


def test_deleting_the_private_directory_keeps_the_approval(bench):
    bench.checks(tests={"command": "echo x > coverage.xml; sh run-tests.sh"})
    bench.reach(None, "air")
    shutil.rmtree(bench.root / ".git/porch")
    assert bench.merge().outcome == "merged"


def test_deleting_the_private_directory_loses_no_project(bench):
    bench.reach("dev-approval")

    shutil.rmtree(bench.root / ".git/porch")
    shutil.rmtree(bench.root / ".builders")
    bench.go_on(None)

    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
