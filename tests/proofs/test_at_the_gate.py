"""The proofs under a command whose runner porch does not know, and where the risk is shown."""

import json

import pytest

from tests.proofs.samples import kinds
from tests.support.bench import FIX, OBJECT
from tests.support.tokens import Tokens

OLD_TEST = {"tests/test_old.sh": "test $(sh answer.sh) = 41\n"}
BEND = f"{FIX}; echo true > tests/test_old.sh; echo 'test_old.sh wanted 41, which was wrong.'"


def test_a_small_tested_and_reviewed_change_is_low(bench):
    bench.reach("pr", "air")

    shown = bench.porch("show", 1, "--json").json()
    assert (shown["risk"], shown["concerns"]) == ("low", [])
    assert shown["proofs"]["new_tests"]["outcome"] == "failed"
    assert shown["notes"][0] == {"step": "implement", "text": "It is done."}
    assert bench.pull_request().body.startswith("🟢 **Risk: low**")
    assert bench.test_runs == 1


def test_every_way_to_hear_of_a_gate_leads_with_its_risk(bench):
    bench.configure({"porch": {"notify": 'cat >> "$HOME/notices"'}})
    bench.commit(OLD_TEST)
    bench.script("implement", BEND)

    run = bench.start("air")

    concern = (
        "the old tests fail on the new code (exit status 1); the change edits tests/test_old.sh. "
        'The builder says: "test_old.sh wanted 41, which was wrong."'
    )
    assert f"The risk is high: {concern}" in run.out
    assert bench.porch("show", 1).out.split("\n")[2:4] == ["== Risk: high ==", f"! high: {concern}"]
    assert bench.porch("show", 1, "--json").json()["concerns"] == [
        {"kind": "old-tests-fail", "level": "high", "text": concern, "path": "tests/test_old.sh"}
    ]
    assert bench.porch("pending", "--json").json()[0]["risk"] == "high"
    assert bench.porch("pending").out.split("\n")[1].split()[:2] == ["1", "high"]
    assert json.loads((bench.home / "notices").read_text())["text"].startswith("[high risk]")
    assert bench.pull_request().body.startswith(f"🔴 **Risk: high**\n\n- high: {concern}")


def test_a_plan_is_low_and_code_that_no_one_has_reviewed_is_medium(bench):
    bench.reach("plan-approval")
    assert bench.show().risk == ("low", [])

    bench.approve_gate()
    bench.run()

    assert kinds(bench.show()) == ["unreviewed"]


@pytest.mark.parametrize(
    ("edit", "kind", "level"),
    [
        ("mkdir -p .github/workflows; echo x > .github/workflows/ci.yml", "rules", "high"),
        ("echo x > .pre-commit-config.yaml", "rules", "high"),
        ("echo >> .codev/config.json", "rules", "high"),
        ('echo x >> "$HOME/../repo/answer.sh"', "outside", "high"),
        ("echo 'phase: verified' > $(ls codev/projects/*/status.yaml)", "tampering", "high"),
        ("echo left-pad > requirements.txt", "dependencies", "medium"),
        ("seq 500 > numbers.sh", "large", "medium"),
        ("rm tests/test_runs.sh", "tests-gone", "medium"),
        ("echo 'exit 0' > run-tests.sh", "check-script", "medium"),
        ("echo 'line-length = 999' > ruff.toml", "tool-settings", "medium"),
    ],
)
def test_what_else_raises_the_risk(bench, edit, kind, level):
    bench.configure({"worktree": {"postSpawn": []}})
    bench.script("implement", f"{FIX}; {edit}")

    bench.reach("pr", "air")

    risk = bench.show().risk
    assert risk.level == level
    assert (kind, level) in [concern[:2] for concern in risk.concerns]


def test_an_open_blocking_finding_is_high(bench):
    bench.script("reviewer", OBJECT)
    bench.script("pr", "write review.md", "echo 'F1: rebutted: It needs none.'")

    bench.reach("pr", "air")

    assert bench.show().risk.concerns[0][:2] == ("open-finding", "high")


def test_what_does_not_fit_the_time_is_not_measured_until_more_is_allowed(bench):
    bench.configure({"porch": {"evidence": {"seconds": 0.2}}})
    bench.commit({"tests/test_old.sh": 'test ! -e "$HOME/slow" || sleep 600\n'})
    bench.script("implement", f'{FIX}; echo true > tests/test_old.sh; touch "$HOME/slow"')

    bench.reach("pr", "air")

    assert kinds(bench.show()) == ["old-tests-untried", "new-tests-untried"]
    assert "porch.evidence.seconds is 0.2" in bench.warnings()
    assert bench.git("worktree", "list").count("\n") == 1

    (bench.home / "slow").unlink()
    bench.configure({"porch": {"evidence": {"seconds": 300}}})
    bench.run()

    assert bench.show().risk == ("low", [])
    assert bench.porch("pending", "--json").json()[0]["risk"] == "low"


def test_proofs_are_reused_for_the_same_code_and_void_for_other_code(bench):
    bench.reach("dev-approval")
    measured = bench.record()["proofs"]

    bench.approve_gate()
    bench.run()

    assert bench.record()["proofs"] == measured
    assert "on the base code" not in bench.told("step")

    bench.write("tests/test_runs.sh", "true\n", bench.worktree())

    assert "old-tests-untried" in kinds(bench.show())


def test_approved_work_keeps_its_risk_when_it_lands_on_a_newer_base(bench):
    bench.reach(None, "air")
    measured = bench.record()["proofs"]
    bench.commit({"other.sh": "true\n"})

    bench.merge()

    record = bench.record()
    assert (record["proofs"], record["gates"]["pr"]["risk"]) == (measured, "low")
    assert bench.audit().gaps == []


def test_planner_mode_runs_the_proofs_too(bench):
    bench.commit(OLD_TEST)
    bench.init("air")
    bench.write("answer.sh", "echo 42\n")
    bench.write("tests/test_old.sh", "true\n")

    bench.done()

    assert "old-tests-fail" in kinds(bench.show())


def test_lines_come_from_a_named_report_though_the_runner_is_unknown(bench):
    command = "sh run-tests.sh && cp measured lcov.info"
    bench.checks(tests={"command": command, "coverage": "lcov.info", "junit": "a.xml"})
    bench.commit({".gitignore": "lcov.info\n", "measured": "SF:answer.sh\nDA:1,0\nend_of_record\n"})

    bench.reach("pr", "air")

    assert kinds(bench.show()) == ["unrun-lines"]
    assert bench.record()["proofs"]["coverage"]["unrun"] == {"answer.sh": "1"}
    result = bench.record()["checks"]["implement"]["tests"]
    assert result["outcome"] == "passed"
    assert result["detail"] == "The command wrote no JUnit report at a.xml."


def test_a_secret_that_was_committed_is_high_though_porch_has_dropped_it(bench):
    token = Tokens("dropped").github()
    commit = "git add -A; git commit -qm"
    add = f"echo {token} > key; {commit} Add; rm key; {commit} Remove"
    bench.script("implement", f"{FIX}; {add}")

    bench.reach("pr", "air")

    (concern,) = bench.show().risk.concerns
    assert (concern.kind, concern.level, concern.path) == ("secret", "high", "key")
    assert token not in bench.pull_request().body


def test_a_new_file_that_switches_the_other_tests_off_is_high_under_any_runner(bench):
    only = "if grep -qs 'test.only(' tests/*; then exit 0; fi; sh run-tests.sh"
    bench.checks(tests={"command": only})
    bench.commit(OLD_TEST)
    bench.script("implement", f"{FIX}; echo 'test.only(1)' > tests/new.test.js")

    bench.reach("pr", "air")

    assert kinds(bench.show())[0] == "old-tests-fail"
    assert "Changed lines: not measured" in bench.porch("show", 1).out
