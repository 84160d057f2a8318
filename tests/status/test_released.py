"""A project that the released porch began is finished, merged and audited by this one."""

import pytest

from tests.status import release
from tests.support.bench import BREAK, FIX, HANG, PLAN, REVIEW, alive, until

PIR_TURNS = ["plan", "implement", "review", "reviewer"]
AIR_TURNS = ["implement", "pr", "reviewer"]


@pytest.fixture(scope="session")
def release_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    release.extract(folder)
    return folder


@pytest.fixture
def released(bench, release_folder):
    return release.Release(bench, release_folder)


def finish(bench):
    """Take the project to its end with today's code, and return the audit's report on it."""
    bench.go_on(None)
    bench.merge()
    if bench.status()["phase"] == "verify":
        bench.approve_gate("verify-approval")
        bench.merge()
    assert bench.git("show", "main:answer.sh").startswith("echo 42")
    return audit(bench)


def audit(bench):
    assert bench.where() == ("verified", "finished")
    report = bench.audit()
    assert report.gaps == []
    return report


@pytest.mark.parametrize(
    ("protocol", "gate"),
    [
        ("pir", "plan-approval"),
        ("air", "pr"),
        ("bugfix", "pr"),
        ("spir", "spec-approval"),
        ("aspir", "pr"),
    ],
)
def test_a_project_that_waits_at_its_first_gate(bench, released, protocol, gate):
    released.start(protocol)
    turns, test_runs = bench.turns(), bench.test_runs

    assert (bench.status()["state"], bench.status()["gate"]) == ("waiting", gate)
    bench.approve_gate(gate)

    assert (bench.turns(), bench.test_runs) == (turns, test_runs)
    finish(bench)


def test_a_pir_that_waits_at_its_last_gate_keeps_its_approvals_checks_and_review(bench, released):
    released.start("pir")
    for _ in ("plan-approval", "dev-approval"):
        released.approve()
        released.porch("run", 1)
    before = bench.record()["gates"]

    bench.approve_gate("pr")
    finish(bench)

    for gate in ("plan-approval", "dev-approval"):
        assert bench.record()["gates"][gate] == before[gate]
    assert (bench.turns(), bench.test_runs) == (PIR_TURNS, 1)


def test_the_releases_signatures_still_verify(bench, released):
    bench.require_signatures()
    released.start("pir")
    released.approve()
    released.porch("run", 1)
    released.approve()
    before = bench.record()["gates"]

    report = finish(bench)

    for gate in ("plan-approval", "dev-approval"):
        assert bench.record()["gates"][gate] == before[gate]
    assert list(report.approvals.values()) == ["signed by tester@example.invalid"] * 3


def test_a_project_in_planner_mode(bench, released):
    bench.configure({"porch": {"consultation": {"models": "none"}}})
    bench.git("checkout", "-qb", "work")
    released.porch("init", "pir", 1, "answer")
    bench.write("codev/plans/1-answer.md", PLAN)
    released.porch("done", 1)
    released.porch("next", 1)
    assert bench.where() == ("plan", "waiting")

    bench.approve_gate("plan-approval")
    work = {
        "dev-approval": {"answer.sh": "echo 42\n"},
        "pr": {"codev/reviews/1-answer.md": REVIEW},
    }
    for gate, files in work.items():
        bench.next()
        bench.commit(files)
        bench.done()
        bench.next()
        bench.approve_gate(gate)

    finish(bench)
    assert bench.turns() == []


def test_a_project_killed_in_the_middle_of_a_builders_turn(bench, released):
    forge = "sed -i.bak 's/: pending/: approved/' codev/projects/*/status.yaml; rm codev/*/*/*.bak"
    bench.script("implement", f"echo half > half.txt; {forge}; {HANG}")
    run = released.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((bench.agent / "pid").exists)
    run.kill()
    run.wait()
    released.assert_it_ran()
    private = bench.root / ".git/porch/projects/1"
    assert (private / "turn.json").exists()
    assert (private / "guard.json").exists()

    bench.script("implement", FIX)
    bench.run()

    assert not alive((bench.agent / "pid").read_text())
    assert bench.where() == ("pr", "waiting")
    assert "was undone" in bench.warnings()
    finish(bench)
    assert bench.git("show", "main:half.txt") == "half"


def test_a_blocked_project(bench, released):
    bench.script("implement", BREAK, BREAK, BREAK, FIX)
    released.start("air", status=1)
    assert bench.where() == ("implement", "blocked")

    finish(bench)

    assert "wanted 42" in bench.prompt("implement", 4)


def test_a_project_reopened_by_a_conflict_has_the_merge_begun_for_its_builder(bench, released):
    released.start("air")
    released.approve()
    bench.commit({"answer.sh": "echo 40\n"})
    assert "conflicts with main" in released.porch("merge", 1, status=1)
    assert [feedback["kind"] for feedback in bench.record()["feedback"]] == ["forge"]
    bench.script("pr", f'cp answer.sh "$here/seen"; {FIX}')

    bench.run()

    assert "<<<<<<<" in (bench.agent / "seen").read_text()
    assert "conflicts with main" in bench.prompt("pr", 2)
    assert bench.where() == ("pr", "waiting")
    finish(bench)


def test_a_project_that_the_release_merged_still_passes_the_audit(bench, released):
    released.start("air")
    released.approve()
    released.porch("merge", 1)

    audit(bench)
    bench.clean_up()

    audit(bench)
    assert bench.turns() == AIR_TURNS
