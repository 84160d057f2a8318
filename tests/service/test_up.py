"""`porch up` on this machine, with the local forge."""

import json
import re
import shutil
import urllib.request
from collections import namedtuple

import pytest

from tests.agents.test_fallback import end_limit, limit
from tests.service import night
from tests.service.cluster import machine
from tests.service.crowd import states
from tests.service.night import Task
from tests.service.test_backlog import add
from tests.support.bench import FIX, FLAG, NO_PROOFS, alive, until

HANG = 'sleep 600 & echo $! > "$calls/pid.tmp"; mv "$calls/pid.tmp" "$calls/pid"; wait'
ASKS = "echo '<signal>BLOCKED:which?</signal>'"
LISTENS = {"porch": {"notify": "cat >> $HOME/notices"}}


def notices(bench, *events):
    path = bench.home / "notices"
    lines = path.read_text().splitlines() if path.exists() else []
    return [notice for notice in map(json.loads, lines) if notice["event"] in events]


def reaches(bench, id, state, turns=None):
    def is_there():
        has_turns = turns is None or len(bench.turns(id)) == turns
        return has_turns and bench.status(id)["state"] == state

    until(is_there)


def agent_of(bench, id):
    path = bench.agent / f"calls/{id}/pid"
    until(path.exists)
    pid = path.read_text()
    path.unlink()
    return pid


def test_the_service_goes_on_after_each_thing_that_a_person_does(bench):
    bench.configure(NO_PROOFS)
    bench.add_remote()
    bench.script("implement", ASKS, FIX)
    env = {"PORCH_FORGE_POLL": "1"}
    output = bench.root / ".git/porch/service/output.txt"
    started = bench.porch("up", "--detach", "--merge", env=env).out
    try:
        assert "already up" in bench.porch("up", "--once", status=1).err
        address = re.search(r"http://\S+", started)[0]
        add(bench, 1)
        reaches(bench, "1", "blocked")
        add(bench, 2, "--after", 1)
        with urllib.request.urlopen(address) as page:
            assert re.search(r"(?s)which\?.*<h2>Queued.*behind 1", page.read().decode())
        bench.porch("stop", 2)
        assert "Project 1 is blocked: which?" in bench.porch("pending").out
        assert "No gate" not in bench.porch("pending").out

        until(lambda: "blocked: which?" in output.read_text())
        machine(bench, "colleague").porch("send", 1, "The first.")
        reaches(bench, "1", "waiting", turns=4)
        bench.reject("Say more.")
        reaches(bench, "1", "waiting", turns=6)
        bench.approve()
        until(lambda: not (bench.root / ".builders/air-1").exists())
    finally:
        assert "is down" in bench.porch("down").out

    assert "The first." in bench.prompt("implement", 2)
    assert (bench.root / "answer.sh").read_text() == "echo 42\n"
    assert address not in output.read_text()
    assert "is not up" in bench.porch("down").out


def test_a_stop_holds_a_kill_loses_nothing_and_a_run_works_beside_it(bench):
    bench.configure(NO_PROOFS)
    bench.script("implement", f'test -e "$HOME/go" || {{ {HANG}; }}; {FIX}')
    for id in (1, 2):
        add(bench, id)
    service = bench.spawn("up", "--jobs", 1)
    first = agent_of(bench, "1")
    assert states(bench) == {"1": "running", "2": "queued"}
    assert "already being run" in bench.porch("run", 1, status=1).err

    bench.porch("stop", 1)
    second = agent_of(bench, "2")
    service.kill()
    service.wait()
    (bench.home / "go").touch()
    assert (alive(first), alive(second)) == (False, True)
    service = bench.spawn("up", "--jobs", 1)
    reaches(bench, "2", "waiting")
    beside = bench.porch("run", 3, "-p", "air", "--task", "Answer 42 beside it")
    needs = bench.porch("report", "--json").json()["needs_you"]

    assert not alive(second)
    assert "Project 3 is waiting at pr" in beside.out
    assert bench.turns("1") == []
    assert [need["command"] for need in needs if need["kind"] == "stopped"] == ["porch run 1"]
    assert "To go on" not in bench.porch("send", 1, "Go on.").out
    reaches(bench, "1", "waiting")
    bench.porch("down")
    assert service.wait() == 0


def test_nothing_lands_until_the_command_that_approves_it_has_ended(bench):
    bench.reach("pr", "air")
    remote = bench.add_remote()
    waits = '#!/bin/sh\ntouch "$HOME/pushing"; until test -e "$HOME/go"; do sleep 0.05; done\n'
    bench.write("hooks/pre-receive", waits, remote).chmod(0o755)
    approving = bench.spawn("approve", 1, FLAG)
    until((bench.home / "pushing").exists)

    assert "0 landed" in bench.porch("up", "--once", "--merge").out

    (bench.home / "go").touch()
    assert approving.wait() == 0
    assert "1 landed" in bench.porch("up", "--once", "--merge").out


def test_a_broken_record_or_a_failure_stops_no_other_and_is_told_once(bench):
    bench.configure(NO_PROOFS | {"worktree": {"postSpawn": "test ! -e codev/projects/[23]-*"}})
    bench.configure(LISTENS)
    for id in (1, 2, 3, 4):
        add(bench, id)
    bench.send("Soon.")
    bench.record_path().write_text("phase: [")

    ran = bench.porch("up", "--once", status=1)

    report = bench.porch("report", "--json").json()
    assert sorted((need["id"] or "", need["kind"]) for need in report["needs_you"]) == [
        ("", "unreadable"),
        ("2", "failed"),
        ("3", "failed"),
        ("4", "gate"),
    ]
    assert ran.err.count("is passed over") == 1
    [failure] = notices(bench, "failed")
    assert "failed at: test" in failure["text"]
    [drained] = notices(bench, "report")
    assert drained["report"]["needs_you"] == report["needs_you"]
    assert "Needs you" in drained["text"]


def test_it_leaves_alone_what_is_not_its_own(bench):
    bench.add_remote()
    colleague = machine(bench, "colleague")
    colleague.reach("plan-approval", id="7")
    colleague.approve(id="7")
    bench.git("fetch", "-q")
    add(bench, 3)
    bench.next("3")
    bench.git("worktree", "add", "-q", "-b", "mine", bench.top / "mine")
    bench.porch("init", "air", 4, "by-hand", cwd=bench.top / "mine")

    bench.porch("up", "--once", "--merge")

    assert [bench.turns(id) for id in "347"] == [[], [], ["plan"]]


def test_a_parked_project_goes_on_when_its_limit_ends(bench):
    bench.configure(NO_PROOFS)
    add(bench, 1)
    limit(bench, "script")
    assert "parked until" in bench.porch("up", "--once", status=1).out
    end_limit(bench, "script")
    bench.edit_record(lambda record: record.update(parked_until="2020-01-01T00:00:00.000Z"))

    bench.porch("up", "--once")

    assert bench.where() == ("pr", "waiting")


def test_a_red_base_pauses_all_with_one_notice_until_it_is_mended(bench):
    bench.configure(NO_PROOFS)
    bench.configure(LISTENS)
    bench.commit({"tests/test_red.sh": "false\n"})
    for id in (1, 2):
        add(bench, id)

    paused = bench.porch("up", "--once", "--jobs", 1, status=1)
    assert states(bench) == {"1": "blocked", "2": "queued"}
    assert "Paused, since main fails its own checks" in paused.out
    assert [notice["event"] for notice in notices(bench, "paused", "blocked")] == ["paused"]
    assert "Paused" in bench.porch("up", "--once", status=1).out

    bench.commit({"tests/test_red.sh": "true\n"})
    bench.porch("up", "--once")
    assert states(bench) == {"1": "waiting", "2": "waiting"}
    assert bench.turns("1") == ["implement"] * 3 + ["pr", "reviewer"]


def test_a_train_that_finds_the_base_red_runs_once_and_the_report_says_why(bench):
    bench.reach(None, "air")
    bench.commit({"tests/test_red.sh": "false\n"})

    ran = bench.porch("up", "--once", "--merge", status=1)

    assert ran.text.count("Testing main with 1\n") == 1
    [need] = bench.porch("report", "--json").json()["needs_you"]
    assert "main fails by itself" in need["reason"]
    assert "`porch stop 1` keeps" in bench.porch("send", 1, "Wait.", status=1).err
    bench.porch("stop", 1)
    assert bench.porch("report", "--json").json()["needs_you"][0]["kind"] == "stopped"


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_its_own_unpushed_landings_are_no_concern_and_a_persons_commit_is(bench, method):
    tasks = [Task("1", "plain"), Task("2", "builds on", "1"), Task("3", "builds on", "2")]
    night.set_up(bench, tasks)
    bench.configure({"forge": {"mergeMethod": method}})
    bench.add_remote()
    night.add(bench, tasks[:2])
    assert "2 landed" in bench.porch("up", "--once", "--merge").out

    bench.commit({"mine.txt": "Not pushed.\n"})
    night.add(bench, tasks[2:])
    bench.porch("up", "--once", "--merge")
    [need] = bench.porch("report", "--json").json()["needs_you"]
    assert (need["risk"], "not pushed" in need["reason"]) == ("medium", True)


def test_a_full_disk_pauses_all(bench, monkeypatch):
    bench.configure(LISTENS)
    add(bench, 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))

    bench.porch("up", "--once", status=1)

    assert states(bench) == {"1": "queued"}
    [notice] = notices(bench, "paused")
    assert "has under 64 MiB free" in notice["text"]


def test_broken_settings_pause_it_until_they_are_mended(bench):
    bench.configure(NO_PROOFS)
    add(bench, 1)
    add(bench, 2, "--after", 1)
    bench.porch("stop", 1)
    service = bench.spawn("up")
    note = bench.root / ".git/porch/service/note.json"
    until(lambda: "http" in service.stdout.readline())

    settings = bench.write(".codev/config.local.json", "{")
    until(lambda: "config.local.json" in note.read_text())
    settings.unlink()
    until(lambda: not bench.porch("report", "--json").json()["service"]["pauses"])
    bench.porch("add", 1)

    reaches(bench, "1", "waiting")
    bench.write(".codev/config.local.json", "{")
    bench.porch("down")
    assert service.wait() == 0
