"""`porch run` with several projects."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from porch.repo import branches, worktrees
from porch.repo.repository import Repository
from tests.service.crowd import prepare, states
from tests.support.bench import BREAK, FIX, alive, until

HANG = 'sleep 600 & echo $! > "$calls/pid.tmp"; mv "$calls/pid.tmp" "$calls/pid"; wait'


def peak(path):
    """The most that were between their `+` and their `-` at once."""
    marks = path.read_text().split()
    return max(marks[:end].count("+") - marks[:end].count("-") for end in range(len(marks) + 1))


def test_projects_share_the_slots_and_checks_have_a_limit_of_their_own(bench):
    together = 'until test $(grep -c + "$HOME/agents") -ge 3; do sleep 0.02; done'
    bench.script(
        "implement", f'echo + >> "$HOME/agents"; {together}; {FIX}; echo - >> "$HOME/agents"'
    )
    bench.checks(tests={"command": 'echo + >> "$HOME/checks"; sleep 0.3; echo - >> "$HOME/checks"'})
    bench.configure({"porch": {"checkJobs": 1}})
    remote = bench.add_remote()
    ids = prepare(bench, 6)

    ran = bench.porch("run", *ids, "#1", "01", "--jobs", 3)

    assert states(bench) == dict.fromkeys(ids, "waiting")
    assert (peak(bench.home / "agents"), peak(bench.home / "checks")) == (3, 1)
    assert "[4 · implement] ✓ tests passed" in ran.out
    assert "6 waiting" in ran.out
    assert "not pushed" not in ran.text
    for id in ids:
        assert bench.turns(id) == ["implement", "pr", "reviewer"]
        assert bench.git("rev-parse", f"builder/air-{id}", cwd=remote) == bench.git(
            "rev-parse", f"builder/air-{id}"
        )


def test_a_failure_and_a_block_leave_the_others_alone(bench):
    bench.script("implement", f"if [ $PORCH_PROJECT_ID = 1 ]; then {BREAK}; else {FIX}; fi")
    prepare(bench, 2)

    ran = bench.porch("run", 9, 1, 2, "--jobs", 2, status=1)

    assert states(bench) == {"1": "blocked", "2": "waiting"}
    assert "9  failed    There is no project 9" in ran.out
    assert "1 blocked, 1 failed, 1 waiting" in ran.out


def test_a_project_at_a_gate_frees_its_slot_and_goes_on_when_decided(bench):
    run = bench.spawn("run", *prepare(bench, 2), "--jobs", 1, "--wait")
    until(lambda: states(bench) == {"1": "waiting", "2": "waiting"})

    bench.porch("reject", 2, "-m", "Say more.")
    bench.approve(id="1")
    until(
        lambda: bench.turns("2").count("reviewer") == 2 and bench.status("2")["state"] == "waiting"
    )
    bench.approve(id="2")

    assert run.wait(60) == 0
    assert "2 finished" in run.stdout.read()


def test_a_decision_that_comes_before_the_wait_begins_is_not_missed(bench):
    hold = 'touch "$HOME/asked"; until test -e "$HOME/go"; do sleep 0.02; done'
    bench.configure({"porch": {"notify": hold}})
    run = bench.spawn("run", *prepare(bench, 1), 9, "--wait")
    until((bench.home / "asked").exists)

    bench.approve()
    (bench.home / "go").touch()

    assert run.wait(60) == 1
    assert "1 failed, 1 finished" in run.stdout.read()


def test_stop_ends_one_project_and_ctrl_c_ends_every_agent(bench):
    bench.script("implement", HANG)
    run = bench.spawn("run", *prepare(bench, 4), "--jobs", 2)
    pids = [bench.agent / f"calls/{id}/pid" for id in "1234"]
    until(lambda: pids[0].exists() and pids[1].exists())
    bench.porch("stop", 1)
    until(pids[2].exists)
    assert [alive(path.read_text()) for path in pids[:3]] == [False, True, True]

    os.killpg(run.pid, signal.SIGINT)

    assert run.wait(60) == 130
    assert not any(alive(path.read_text()) for path in pids[:3])
    assert not pids[3].exists()
    assert "Traceback" not in run.stdout.read()
    assert set(states(bench).values()) == {"ready"}


def test_several_projects_run_in_the_background(bench):
    ids = prepare(bench, 2)
    pid = bench.porch("run", *ids, "--detach").out.partition("process ")[2].partition(".")[0]
    try:
        until(lambda: states(bench) == dict.fromkeys(ids, "waiting"))
    finally:
        # The kernel may give a signal to any thread. On Linux, it prefers the one named.
        os.kill(
            psutil.Process(int(pid)).threads()[-1].id if sys.platform == "linux" else int(pid),
            signal.SIGTERM,
        )
        until(lambda: not alive(pid))


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["add", "a", "flag"], "Put a task in quotes"),
        (["42", "is", "wrong"], "'is' is no issue or project"),
        (["1", "2", "--task", "x"], "A task is for one project"),
        (["--label", ""], "The label is empty"),
        (["1", "2", "--jobs", "0"], "--jobs"),
    ],
)
def test_loose_words_and_bad_options_start_nothing(bench, arguments, error):
    assert error in bench.porch("run", *arguments, status=2).err
    assert states(bench) == {}


def test_a_label_runs_its_open_issues(bench, gitea):
    bench.use_forge(gitea)
    for labels in (["agent"], [], ["agent"], ["agent"]):
        gitea.create_issue("Answer 42", labels=labels)
    gitea.close(4)

    bench.porch("run", "--label", "agent")

    assert states(bench) == {"1": "waiting", "3": "waiting"}
    assert "No open issue" in bench.porch("run", "--label", "other").out


def test_a_terminal_gets_one_live_table(bench, terminal):
    said = r"printf '[red]half \033]0;x\007way\n'"
    bench.script("implement", f'{said}; until test -e "$HOME/go"; do sleep 0.02; done; {FIX}')
    prepare(bench, 2)

    terminal.type("porch run 1 2 --jobs 1")

    terminal.sees("1   implement  running         [red]half ⟦U+001B⟧]0;x⟦U+0007⟧way")
    terminal.sees("1 queued, 1 running")
    (bench.home / "go").touch()
    terminal.sees("2  waiting   pr. See")
    assert "LATEST" not in terminal.call("capture-pane", "-p", "-S", "-2000")


def test_fetches_and_listings_do_not_trip_over_worktrees_that_come_and_go(bench):
    remote = bench.add_remote()
    repo, done = Repository(bench.root), threading.Event()

    def churn():
        while not done.is_set():
            worktrees.add_worktree(repo, bench.root / ".builders/x", "x", "--detach", "main")
            worktrees.remove_worktree(repo, bench.root / ".builders/x", "x")

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn)
        try:
            for number in range(25):
                commit = bench.git(
                    "commit-tree", "-m", number, "-p", "main", "main^{tree}", cwd=remote
                )
                bench.git("update-ref", "refs/heads/main", commit, cwd=remote)
                assert all(pool.map(lambda _: branches.fetch(repo, "origin", "main"), range(3)))
                assert {checkout.root.name for checkout in repo.checkouts()} <= {"repo", "x"}
                assert bench.git("rev-parse", "origin/main") == commit
        finally:
            done.set()
        churning.result()
