"""A repeated answer to a polled command is never stale."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from porch.cli.poll_cache import PollCache
from tests.support.bench import until

POLLED = (["status", "1", "--json"], ["status", "--json"], ["pending", "--json"])


def ask(bench, arguments):
    """The answer of a real process, and whether it was a repeat."""
    argv = [sys.executable, "-X", "importtime", "-m", "porch", *arguments]
    done = subprocess.run(argv, cwd=bench.root, env=bench.env, capture_output=True, text=True)
    return done.stdout, "pydantic" not in done.stderr


@pytest.mark.slow
def test_every_kind_of_change_reaches_the_next_answer(bench):
    bench.start("air")
    runs = []

    def edit_keeping_size_and_time():
        path = bench.record_path()
        kept = shutil.copy2(path, bench.top / "kept")
        path.write_text(path.read_text().replace("title: answer-42", "title: answer-43"))
        shutil.copystat(kept, path)

    def run_until_the_agent_works():
        bench.script("pr", "touch $HOME/began; sleep 600")
        runs.append(bench.spawn("run", 1))
        until((bench.home / "began").exists)

    changes = [
        edit_keeping_size_and_time,
        lambda: (
            bench.commit(root=bench.worktree()) or bench.git("worktree", "remove", bench.worktree())
        ),
        lambda: bench.git("merge", "--no-ff", "--no-edit", "builder/air-1"),
        lambda: bench.git("reset", "--hard", "HEAD~1"),
        lambda: bench.porch("reject", 1, "-m", "Again."),
        run_until_the_agent_works,
        lambda: runs[0].kill() or runs[0].wait(),
        lambda: bench.porch("stop", 1) and bench.porch("init", "air", 2, "x"),
    ]
    before = None
    for change in changes:
        change()
        time.sleep(0.03)
        true = [bench.porch(*arguments, status=None).out for arguments in POLLED]
        assert true != before
        for arguments, expected in zip(POLLED, before := true, strict=True):
            assert ask(bench, arguments)[0] == expected
            assert not expected or ask(bench, arguments) == (expected, True)


def test_a_failed_push_ends_a_repeated_answer(bench):
    bench.start("air")
    until(lambda: ask(bench, POLLED[0])[1])

    bench.write(".git/porch/projects/1/push-failure.txt", "")

    assert not ask(bench, POLLED[0])[1]


def test_a_bare_clones_answers_are_not_repeated_since_its_settings_are_elsewhere(bench):
    bench.git("clone", "-q", "--bare", bench.root, bench.top / "shop/.git")
    bench.git("worktree", "add", "-q", "main", cwd=bench.top / "shop")

    with bench.inside(bench.top / "shop/main"):
        assert PollCache.for_command(POLLED[2]) is None
    with bench.inside():
        assert PollCache.for_command(POLLED[2])


def test_the_index_gives_what_the_records_say_and_can_be_damaged(bench):
    def record(id, status):
        gates = f"{{pr: {{status: {status}, requested_at: '2026-01-01T00:00:{id:02}.000Z'}}}}"
        bench.write(
            f"codev/projects/{id}-x/status.yaml",
            f"id: '{id}'\nprotocol: air\nphase: pr\ngates: {gates}",
        )

    for id in range(30):
        record(id, "pending")
    cold = bench.porch("list", "--json").json()
    [index] = bench.root.glob(".git/porch/index-*")
    assert len(json.loads(index.read_text())) == 30
    assert bench.porch("list", "--json").json() == cold

    record(0, "approved")
    assert bench.porch("pending", "--json").json()[0]["id"] == "1"
    index.write_text("{")
    assert len(bench.porch("pending", "--json").json()) == 29
