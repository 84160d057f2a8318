"""A supervised command leaves nothing running, however the table of processes is read."""

import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from porch import process, process_table
from porch.errors import PorchError
from tests.support.bench import until

# Each of these starts a sleeper, and prints its pid only once it is out of the usual reach.
START_SLEEPER = (
    "import os, subprocess; "
    "print(subprocess.Popen(['sleep', '600'], stdout=subprocess.DEVNULL, {}).pid)"
)
ESCAPES = {
    "stays": "",
    "leaves the group": "start_new_session=True",
    "clears its environment": "env={'PATH': os.environ['PATH']}",
}


@pytest.fixture(autouse=True, params=["/proc", "psutil"])
def table(request, monkeypatch):
    if request.param == "psutil":
        monkeypatch.setattr(process_table, "_HAS_PROC", False)
    elif sys.platform != "linux":
        pytest.skip("only Linux has /proc")


@pytest.fixture
def sleeper():
    """Starts sleepers in groups of their own, with extra variables, and ends them afterwards."""
    started = []

    def start(**variables):
        env = process.environment(**variables)
        argv = [sys.executable, "-c", "import time; time.sleep(600)"]
        started.append(subprocess.Popen(argv, env=env, start_new_session=True))
        return started[-1]

    yield start
    for child in started:
        child.kill()
        child.wait()


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("escape", ESCAPES)
def test_what_a_command_leaves_is_ended_and_nothing_else(escape, tmp_path, sleeper):
    if escape == "leaves the group" and sys.platform == "darwin":
        pytest.skip("macOS hides the environment of its own sleep")
    bystander = sleeper()
    chunks = []

    status = process.supervise(
        [sys.executable, "-c", START_SLEEPER.format(ESCAPES[escape])],
        cwd=tmp_path,
        env=process.environment(),
        registry=tmp_path / "registry",
        output=chunks.append,
        keep_going=process.countdown(60),
    )

    assert status == 0
    assert not is_alive(int(b"".join(chunks)))
    assert is_alive(bystander.pid)


def test_an_orphan_is_ended_by_a_porch_that_started_after_it(tmp_path, sleeper, monkeypatch):
    mark = f"PORCH_TREE_{os.urandom(8).hex()}"
    orphan = sleeper(**{mark: "1"})
    (tmp_path / mark).touch()
    monkeypatch.setattr(process_table, "own_start", lambda: sys.maxsize)

    assert process.end_orphans(tmp_path)
    assert not is_alive(orphan.pid)


@pytest.mark.parametrize(("seconds_off", "survives"), [(0, False), (1, True)])
def test_a_noted_leader_is_ended_unless_its_pid_was_reused(
    seconds_off, survives, tmp_path, sleeper
):
    leader = sleeper()
    started = psutil.Process(leader.pid).create_time() - seconds_off
    (tmp_path / f"PORCH_TREE_{os.urandom(8).hex()}").write_text(f"{leader.pid} {started}")

    assert process.end_orphans(tmp_path)
    assert is_alive(leader.pid) == survives


# Like git, whose ssh and hooks stay in its group, and may ignore a signal or drop the mark.
TOOL = """
env -i PATH="$PATH" sleep 600 & echo $! >> pids
( sleep 600 & echo $! >> pids )
echo $$ >> pids; mv pids ready
"""


def run_tool(folder, ending, **options):
    process.run(["/bin/sh", "-c", TOOL + ending], cwd=folder, **options)


def survivors(folder):
    pids = [int(pid) for pid in (folder / "ready").read_text().split()]
    alive = [pid for pid in pids if is_alive(pid)]
    for pid in alive:
        os.kill(pid, signal.SIGKILL)
    if sys.platform == "darwin":
        # macOS hides the environment of its own sleep, and that one has no parent left.
        return [pid for pid in alive if pid != pids[1]]
    return alive


def test_a_tool_that_times_out_leaves_no_child(tmp_path, sleeper, monkeypatch):
    bystander = sleeper()

    # Time is up as soon as the tool has started its children.
    monkeypatch.setattr(process, "countdown", lambda _: lambda: not (tmp_path / "ready").exists())
    with pytest.raises(PorchError, match="did not answer"):
        run_tool(tmp_path, "wait", timeout=60)

    assert survivors(tmp_path) == []
    assert is_alive(bystander.pid)


def test_a_tool_that_is_interrupted_leaves_no_child(tmp_path):
    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_tool(tmp_path, "kill -USR1 $PPID; wait")
    finally:
        signal.signal(signal.SIGUSR1, previous)

    assert survivors(tmp_path) == []


def test_a_tool_on_another_thread_ends_when_porch_is_told_to_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "stopping", threading.Event())

    def stop():
        until((tmp_path / "ready").exists)
        process.stopping.set()

    with pytest.raises(KeyboardInterrupt):
        process.in_parallel(
            lambda work: work(), [lambda: run_tool(tmp_path, "wait", timeout=20), stop]
        )

    assert survivors(tmp_path) == []


def test_a_tool_stays_in_porchs_group_where_it_can_ask_at_the_terminal():
    done = process.run([sys.executable, "-c", "import os; print(os.getpgrp())"])

    assert int(done.stdout) == os.getpgrp()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
def test_a_process_shows_its_mark_while_it_replaces_its_program(tmp_path, monkeypatch):
    monkeypatch.setattr(process_table, "_HAS_PROC", True)
    script = tmp_path / "again.sh"
    script.write_text('exec /bin/sh "$0"')

    with subprocess.Popen(["/bin/sh", script], env={"MARK": "1"}) as child:
        try:
            looks = [process_table.variable_names(child.pid) for _ in range(3000)]
        finally:
            child.kill()

    assert all("MARK" in names for names in looks)
