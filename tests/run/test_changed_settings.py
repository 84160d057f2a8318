"""A run that waits takes up the settings as they are when it goes on."""

import json
import threading

import pytest

from porch.actions import decide, run
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.service.temporal_worker import _Steps
from porch.temporal.messages import StepRequest, StepResult
from tests.support.bench import PERSON, TASK, until
from tests.support.components import system

LOCAL = ".codev/config.local.json"


def logged(bench):
    return (bench.root / ".git/porch/projects/1/log.txt").read_text()


def with_check(command):
    return json.dumps({"porch": {"checks": {"types": {"command": command, "phase": "implement"}}}})


def run_with_change_at_gate(bench, settings):
    """Reject the first gate and change the settings, while a run has the project."""
    pauses = []

    def attend(pause):
        pauses.append(pause)
        if len(pauses) > 1:
            return False
        decide.reject(PERSON, Workspace(bench.root), "1", None, "Again.")
        bench.write(LOCAL, json.dumps(settings))
        return pause.wait()

    return bench.act(run.run, "1", RunOptions(), attend)


def wait_at_gate(bench, *more):
    bench.start_project("air")
    child = bench.spawn("run", 1, "--wait", *more)
    until(lambda: "aiting" in child.stdout.readline())
    return child


def test_the_builder_reviewers_and_notice_are_those_of_the_new_settings(bench):
    bench.start_project("air")
    settings = {
        "harness": {
            "other": {"command": ["scripted-agent"]},
            "critic": {"command": ["scripted-agent", "critic"]},
        },
        "shell": {"builderHarness": "other"},
        "porch": {"consultation": {"models": ["critic"]}, "notify": "cat > ../notice"},
    }

    standing = run_with_change_at_gate(bench, settings)

    assert standing.status.latest("turn").by == "other"
    assert bench.turns()[-1] == "critic"
    assert json.loads((bench.top / "notice").read_text())["gate"] == "pr"
    assert "The settings have changed" in bench.told("step")


def test_a_new_budget_holds(bench):
    bench.start_project("air")
    bench.edit_record(lambda record: record["usage"]["pr"].update(tokens=500))

    standing = run_with_change_at_gate(bench, {"porch": {"budget": {"tokens": 100}}})

    assert "the budget is spent" in standing.status.blocked


def test_a_check_that_is_added_at_the_gate_runs_before_the_approval(bench):
    child = wait_at_gate(bench)

    bench.write(LOCAL, with_check("true"))
    bench.approve()

    assert child.wait() == 0
    assert bench.record()["checks"]["implement"]["types"]["outcome"] == "passed"
    assert bench.where() == ("verified", "finished")


def test_broken_settings_hold_the_run_until_they_are_mended(bench):
    child = wait_at_gate(bench)
    with bench.inside():
        opened_earlier = Workspace(bench.root)

    bench.write(LOCAL, '{"porch": ')
    until(lambda: "config.local.json:1" in logged(bench))
    with bench.inside():
        decide.reject(PERSON, opened_earlier, "1", None, "Again.")
    bench.write(LOCAL, '{"shell": {"builderHarness": "no-such-agent"}}')
    until(lambda: "no-such-agent" in logged(bench))
    assert child.poll() is None
    assert bench.turns().count("pr") == 1

    bench.write(LOCAL, "{}")
    until(lambda: bench.turns().count("pr") == 2)


def test_an_approval_does_not_hang_on_a_run_that_cannot_use_the_settings(bench):
    child = wait_at_gate(bench)
    settings = json.loads(with_check("true")) | {"shell": {"builderHarness": "no-such-agent"}}

    bench.write(LOCAL, json.dumps(settings))
    refused = bench.approve(status=1)

    assert "porch log 1" in refused.err
    assert child.poll() is None


def test_a_project_in_the_queue_waits_for_broken_settings_too(bench):
    bench.script("implement", 'echo "{" > "$HOME/../repo/.codev/config.local.json"; touch new')
    for id in ("1", "2"):
        bench.act(run.find_or_start, id, RunOptions("air", TASK))
    child = bench.spawn("run", 1, 2, "--wait", "--jobs", 1)

    line = until(lambda: (line := child.stdout.readline()).startswith("[2") and line)
    assert "config.local.json" in line
    bench.script("implement", "touch new")
    bench.write(LOCAL, "{}")

    until(lambda: "implement" in bench.turns("2"))


def test_a_terminal_shows_the_gate_again_with_a_check_that_was_added(bench, terminal):
    terminal.type("porch run 1 -p air --task 'Answer 42'; echo exit=$?")
    terminal.sees("pr: [a]pprove")

    bench.write(LOCAL, with_check("true"))
    terminal.type("a")
    terminal.sees("pr: [a]pprove", 2)
    assert bench.record()["checks"]["implement"]["types"]["outcome"] == "passed"
    terminal.type("a")
    terminal.sees("exit=0")


@pytest.mark.component
def test_a_sandbox_is_taken_up_and_never_given_up(bench):
    (bench.top / "bin/bwrap").symlink_to(system("bwrap"))
    bench.start_project("air")
    sandboxes = []

    def attend(pause):
        for kind in ("bwrap", "none"):
            bench.write(LOCAL, json.dumps({"sandbox": {"kind": kind}}))
            pause.take_up_settings()
            sandboxes.append(workspace.sandbox.setting.kind)
        return False

    with bench.inside():
        workspace = Workspace(bench.root, bench.notices.append)
        run.run(PERSON, workspace, "1", RunOptions(), attend)

    assert sandboxes == ["bwrap", "bwrap"]
    assert "keeps its sandbox" in bench.told("warning")


def test_a_worker_with_broken_settings_waits_and_uses_up_no_attempt(bench):
    bench.write(LOCAL, "{")
    said = []
    steps = _Steps(PERSON, bench.root, lambda id, notice: said.append(notice.text), threads=None)
    request = StepRequest("1", "builder/air-1", 60, 600, "abc")

    with bench.inside():
        result = steps._take(request, threading.Event(), last_attempt=True)

    assert result == StepResult("waiting", "abc")
    assert "config.local.json:1" in said[0]
