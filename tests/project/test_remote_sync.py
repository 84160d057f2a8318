"""The branch on the remote holds all that another machine needs."""


def test_another_machine_goes_on_from_the_branch_alone(bench):
    remote = bench.add_remote()
    bench.reach("dev-approval")
    bench.root = bench.top / "elsewhere"
    bench.git("clone", "-q", remote, bench.root, cwd=bench.top)

    assert bench.pending() == [("1", "dev-approval")]
    bench.go_on(None)

    assert bench.turns() == ["plan", "implement", "review", "reviewer"]
    assert bench.test_runs == 1
    assert bench.git("rev-parse", "main", cwd=remote) == bench.git("rev-parse", "main")


def test_a_failed_push_is_a_warning_and_is_made_up_later(bench):
    remote = bench.add_remote()
    bench.start_project()
    remote.rename(bench.top / "away")

    bench.approve_gate()
    assert "is not pushed" in bench.told("warning")
    (bench.top / "away").rename(remote)
    bench.run()

    assert bench.git("rev-parse", "builder/pir-1", cwd=remote) == bench.git(
        "rev-parse", "builder/pir-1"
    )
    assert bench.subjects().count("chore(porch): 1 plan-approval gate-approved") == 1
