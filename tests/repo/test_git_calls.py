"""git's messages and lock files."""

from tests.support.bench import until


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
