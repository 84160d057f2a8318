"""git's messages and lock files."""

import pytest

from porch import process
from porch.errors import PorchError
from tests.support.bench import alive, until


def test_git_in_another_language_is_understood(bench):
    bench.add_remote()
    bench.env["LANGUAGE"] = "de"
    bench.start("air")
    bench.git("push", "-q", "origin", "--delete", "builder/air-1")

    assert "git fetch failed" not in bench.porch("run", 1).text


def test_a_lock_left_by_our_own_killed_git_is_cleared_and_anothers_is_not(bench):
    hook = bench.write(
        ".git/hooks/pre-commit",
        '#!/bin/sh\ntouch "$(git rev-parse --git-dir)/index.lock" $HOME/began\nsleep 600\n',
    )
    hook.chmod(0o755)
    run = bench.spawn("run", 1, "--task", "Answer 42")
    until((bench.home / "began").exists)
    run.kill()
    run.wait()
    hook.unlink()

    bench.porch("run", 1)
    assert bench.turns() == ["plan"]

    lock = bench.write(".git/worktrees/pir-1/index.lock", "")
    assert "index.lock" in bench.approve(status=1).err
    lock.unlink()
    bench.approve()
    assert bench.subjects()[-1] == "chore(porch): 1 plan-approval gate-approved"


def test_a_push_that_times_out_leaves_no_hook_running(bench, monkeypatch):
    remote = bench.add_remote()
    pid = bench.top / "pid"
    hook = remote / "hooks/pre-receive"
    hook.write_text(f"#!/bin/sh\nsleep 600 & echo $! > {pid}.new; mv {pid}.new {pid}; wait\n")
    hook.chmod(0o755)
    monkeypatch.setattr(process, "countdown", lambda _: lambda: not pid.exists())

    with bench.inside(), pytest.raises(PorchError, match="did not answer"):
        process.run(["git", "push", "origin", "main:other"], timeout=60)

    assert not alive(pid.read_text())
