"""Usage limits that another project has noted, and the harnesses that then take over."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from porch.actions import steer
from porch.agents import limits
from porch.errors import PorchError
from porch.harness.base import Fault
from porch.status.times import timestamp
from tests.support.bench import FIX, HANG, TASK, until
from tests.views.test_doctor import about, doctor

ASKS = "echo 'I began.'; echo '<signal>BLOCKED:which?</signal>'"


def fall_back_on(bench, *names, **settings):
    """Each is the scripted agent under another name. As a reviewer, it has scripts of its own."""
    harness = {name: {"command": ["scripted-agent", name]} for name in names}
    bench.configure({"harness": harness, "porch": {"fallback": list(names), **settings}})


def limit(bench, name, hours=2):
    reset = datetime.now(UTC) + timedelta(hours=hours)
    bench.view(limits.note, name, Fault("limit", "all used up", reset))
    return timestamp(reset)


def end_limit(bench, name):
    for path in bench.root.glob(".git/porch/limits/*"):
        noted = limits.Limit.model_validate_json(path.read_bytes())
        if noted.harness == name:
            ended = noted.model_copy(update={"until": datetime(2020, 1, 1, tzinfo=UTC)})
            path.write_text(ended.model_dump_json())


def builders(bench, id="1"):
    wanted = ("turn", "fallback", "fallback-ended")
    log = bench.record(id)["log"]
    return [f"{entry['event']} {entry['by']}" for entry in log if entry["event"] in wanted]


def opinions(bench):
    [review_round] = bench.record()["reviews"]
    return [(one["model"], one["verdict"], one.get("replaces")) for one in review_round["opinions"]]


def test_the_first_free_harness_takes_over_until_the_reset(bench):
    fall_back_on(bench, "second", "third")
    bench.configure({"porch": {"fallback": ["codex", "second", "third"]}})
    reset = limit(bench, "script")
    limit(bench, "second")
    bench.script("plan", ASKS, "write plan.md")

    bench.start_project(ends="blocked")

    assert "codex cannot take over: codex is not installed" in bench.told("warning")
    reason = f"script is at its usage limit until {reset}"
    assert bench.status()["fallback"]["reason"] == reason
    assert f"third, as a fallback: {reason}" in bench.porch("status", 1).out
    assert "third takes over" in bench.log()

    end_limit(bench, "script")
    bench.run()

    assert builders(bench) == [
        "fallback third",
        "turn third",
        "fallback-ended script",
        "turn script",
    ]
    assert "I began." in bench.prompt("plan", 2)
    assert bench.status()["fallback"] is None


def test_when_all_are_limited_it_parks_until_the_earliest_reset(bench):
    fall_back_on(bench, "second")
    limit(bench, "script", hours=5)
    earliest = limit(bench, "second", hours=1)

    standing = bench.start_project(ends="blocked")

    assert (standing.status.parked_until, bench.turns()) == (earliest, [])
    assert "script has reached" in standing.reason
    assert "second has reached" in standing.reason
    assert f"parked until {earliest}" in bench.log()

    end_limit(bench, "second")
    bench.run()

    assert builders(bench) == ["fallback second", "turn second"]


def test_running_a_parked_project_tries_again_and_success_frees_the_others(bench):
    limit(bench, "script")
    bench.start_project(ends="blocked")
    assert bench.turns() == []

    bench.run()

    assert bench.where() == ("plan", "waiting")
    assert bench.view(limits.current, "script") is None


def test_bad_work_is_not_handed_to_another_harness(bench):
    fall_back_on(bench, "second")
    bench.script("plan", "echo 'usage limit reached'; exit 1", "write plan.md")

    bench.start_project()

    assert builders(bench) == ["turn script", "turn script"]


def test_a_stand_ins_turn_outlives_a_kill_and_the_loss_of_the_notes(bench):
    fall_back_on(bench, "second")
    limit(bench, "script")
    wait = 'touch "$here/began"; until test -e "$here/go"; do sleep 0.02; done; write plan.md'
    bench.script("plan", wait)
    run = bench.spawn("run", 1, "--task", TASK)
    until((bench.agent / "began").exists)
    run.kill()
    run.wait()
    (bench.agent / "go").touch()
    until((bench.root / ".git/porch/projects/1/turn/exit").exists)
    shutil.rmtree(bench.root / ".git/porch/limits")

    bench.run()

    assert builders(bench) == ["fallback second", "turn second"]
    assert bench.where() == ("plan", "waiting")


def test_a_reviewers_place_goes_to_another_before_the_author(bench):
    bench.reviewers("critic")
    fall_back_on(bench, "script", "second")
    limit(bench, "critic")

    bench.start_project("air")

    assert opinions(bench) == [("critic", "DID_NOT_RUN", None), ("second", "APPROVE", "critic")]
    assert "critic has reached its usage limit" in bench.warnings()
    assert "critic" not in bench.turns()


def test_a_review_that_limits_leave_short_parks_and_no_reviewer_is_paid_twice(bench):
    bench.reviewers("critic", "other", quorum=2)
    fall_back_on(bench, "second")
    limit(bench, "critic", hours=5)
    earliest = limit(bench, "second", hours=1)

    standing = bench.start_project("air", ends="blocked")

    assert (standing.status.parked_until, standing.status.reviews) == (earliest, [])
    assert bench.status()["usage"]["turns"] == 3

    bench.run()

    assert sorted(opinions(bench)) == [("critic", "APPROVE", None), ("other", "APPROVE", None)]
    assert bench.turns() == ["implement", "pr", "other", "critic"]
    assert bench.status()["usage"]["turns"] == 4


def test_without_a_fallback_a_limited_reviewer_leaves_the_gate_a_warning(bench):
    bench.reviewers("critic")
    limit(bench, "critic")

    bench.start_project("air")

    assert bench.where() == ("pr", "waiting")
    assert "no review quorum" in bench.warnings()
    assert "critic" not in bench.turns()


def test_a_stopped_turn_and_a_stopped_review_count_at_once_and_only_once(bench):
    bench.script("implement", f'test -e "$here/again" && {{ {FIX}; exit; }}; sleep 0.2; {HANG}')
    bench.script("reviewer", HANG)

    def run_and_stop():
        run = bench.spawn("run", 1, "--protocol", "air", "--task", TASK)
        until((bench.agent / "pid").exists)
        bench.act(steer.stop, "1")
        run.wait()
        (bench.agent / "pid").unlink()
        return bench.status()["usage"]

    usage = run_and_stop()
    assert (usage["turns"], usage["seconds"] > 0) == (1, True)
    (bench.agent / "again").touch()
    assert run_and_stop()["turns"] == 4
    bench.script("reviewer")
    bench.run()
    assert bench.status()["usage"]["turns"] == 5


def test_a_note_that_cannot_be_read_is_no_limit(bench):
    limit(bench, "script")
    [path] = bench.root.glob(".git/porch/limits/*")
    path.write_text('{"until": ')
    assert bench.view(limits.current, "script") is None


def test_an_unknown_fallback_is_refused_before_a_project_starts(bench):
    bench.configure({"porch": {"fallback": "codx"}})
    with pytest.raises(PorchError, match=r"porch\.fallback: There is no harness named 'codx'"):
        bench.start_project()
    assert bench.states() == {}


def test_the_doctor_says_which_fallbacks_could_not_take_over(bench):
    settings = {"fallback": ["codx", "gemini", "grok"]}
    bench.configure({"harness": {"grok": {"command": ["true"]}}, "porch": settings})
    reset = limit(bench, "script")

    findings = doctor(bench, status=1)

    unknown, missing, no_login, usable = about(findings, "fallback").split("\n")
    assert unknown.startswith("error: porch.fallback: There is no harness named 'codx'")
    assert missing.startswith("warning: gemini is not installed")
    assert no_login.startswith("warning: porch finds no login or key for grok")
    assert usable == "ok: grok"
    assert reset in about(findings, "usage limit")
    with_key = doctor(bench, status=1, env={"XAI_API_KEY": "dummy"})
    assert "no login" not in about(with_key, "fallback")
