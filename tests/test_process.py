"""A supervised command leaves nothing running, however the table of processes is read."""

import os
import subprocess
import sys

import psutil
import pytest

from porch import process, process_table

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
