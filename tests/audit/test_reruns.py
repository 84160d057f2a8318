"""`porch audit --rerun`: the checks run again on the audited content, by the base's settings."""

import json

import pytest

from tests.audit.clone import audit_clone
from tests.support.bench import FIX


def outcomes(report):
    return {rerun.check: rerun.result.outcome for rerun in report.reruns if rerun.result}


def test_only_a_rerun_runs_the_tests_and_it_leaves_the_clone_as_it_was(bench):
    bench.reach(None)
    runs, before = bench.test_runs, bench.git_state()

    assert bench.audit().reruns == []
    assert bench.test_runs == runs
    said = bench.porch("audit", 1, "--rerun")

    assert "tests, run again: passed" in said.out
    assert "tests: sh run-tests.sh" in said.text
    assert bench.test_runs == runs + 1
    assert bench.git_state() == before
    assert bench.git("status", "--porcelain", cwd=bench.worktree()) == ""
    report = audit_clone(bench, "--rerun", "--base", "main", status=0, detached=True)
    [tests] = [rerun for rerun in report["reruns"] if rerun["check"] == "tests"]
    assert (tests["recorded"]["outcome"], tests["rerun"]["outcome"]) == ("passed", "passed")


def test_a_pass_that_rests_on_an_ignored_file_is_a_gap_whatever_the_branch_sets(bench):
    bench.commit({".gitignore": "local.txt\n"})
    lenient = json.dumps({"porch": {"checks": {"tests": {"command": "true"}}}})
    bench.script(
        "implement",
        f"{FIX}; touch local.txt; echo 'test -f local.txt' > tests/test_local.sh; "
        f"echo '{lenient}' > .codev/config.json",
    )
    bench.reach(None)
    assert bench.audit().gaps == []

    report = audit_clone(bench, "--rerun", "--base", "main", status=1)

    [gap] = report["gaps"]
    assert "tests of implement is recorded as passed, and fails when run again" in gap


def test_detected_commands_are_those_of_the_base_too(bench):
    bench.checks(tests=None)
    bench.commit({"Makefile": "test:\n\ttest -f local.txt\n", ".gitignore": "local.txt\n"})
    bench.script("implement", f"{FIX}; touch local.txt; mv Makefile makefile")
    bench.reach(None)

    report = audit_clone(bench, "--rerun", "--base", "main", status=1)

    assert "fails when run again" in report["gaps"][0]


@pytest.mark.parametrize("record", ["base", "aside"])
def test_a_squashed_project_is_run_as_it_landed_in_a_fresh_clone(bench, record):
    bench.configure({"porch": {"record": record}, "worktree": {"postSpawn": ["touch set-up"]}})
    bench.commit({".gitignore": "set-up\n"})
    bench.checks(tests={"command": "test -f set-up && test $(sh answer.sh) = 42"})
    bench.reach(None, "air")
    if record == "aside":
        bench.merge()
    else:
        bench.git("merge", "--squash", "builder/air-1")
        bench.commit()
    bench.clean_up()
    bench.commit({"answer.sh": "echo 0\n"})
    clone = bench.top / "clone"
    bench.git("clone", "-q", bench.root, clone)

    report = bench.audit(rerun=True, cwd=clone, env={"HOME": str(clone)})

    assert report.gaps == []
    assert outcomes(report)["tests"] == "passed"
    assert not (clone / ".builders").exists()
    assert bench.git("status", "--porcelain", "--ignored", cwd=clone) == ""


def test_other_differences_are_notes_and_what_cannot_run_is_a_gap(bench):
    script = bench.top / "suite.sh"
    script.write_text("true\n")
    bench.checks(tests={"command": f"sh {script}"})
    bench.reach(None, "air")
    bench.edit_record(lambda r: r["checks"]["implement"]["tests"].update(tests={"passed": 3}))

    report = bench.audit(rerun=True)
    assert report.gaps == []
    assert any("had 3 passed, 0 failed and 0 skipped" in note for note in report.notes)

    script.write_text("echo 'Ran 0 tests in 0.000s'\n")
    assert "is not proven when run again: no test ran" in bench.audit(rerun=True).gaps[0]

    bench.configure({"worktree": {"postSpawn": ["echo no network; false"]}})
    [gap] = bench.audit(rerun=True).gaps
    assert gap.startswith("the checks cannot be run again: ")
    assert "no network" in gap

    bench.configure({"worktree": None, "porch": {"checks": {"tests": None}}})
    [gap] = bench.audit(rerun=True).gaps
    assert "cannot be run again: porch found no way to run" in gap
    assert len(bench.git("worktree", "list").splitlines()) == 2


def test_uncommitted_work_is_run_and_the_record_is_guarded(bench):
    tamper = bench.top / "tamper.sh"
    tamper.write_text("true\n")
    bench.checks(tests={"command": f"sh {tamper} && test $(sh answer.sh) = 42"})
    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    bench.done()
    tamper.write_text(f"echo 'abandoned: true' >> {bench.record_path()}\n")

    report = bench.audit(rerun=True, partial=True)

    assert report.gaps == []
    assert outcomes(report)["tests"] == "passed"
    assert "abandoned" not in bench.record()
