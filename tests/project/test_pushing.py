"""The pre-push hook, and pushes that fail."""

from porch.repo import branches


def hook(bench, text, name="pre-push", root=None):
    path = f"hooks/{name}" if root else f".git/hooks/{name}"
    bench.write(path, f"#!/bin/sh\n{text}\n", root).chmod(0o755)


def test_the_hook_runs_once_for_each_content_and_what_it_makes_is_no_work(bench):
    remote = bench.add_remote()
    hook(bench, 'echo run >> "$HOME/pushes"; echo 97 > coverage.txt')

    bench.reach(None)

    assert (bench.home / "pushes").read_text().split() == ["run"] * 3
    assert bench.git("rev-parse", "builder/pir-1", cwd=remote) == bench.git(
        "rev-parse", "builder/pir-1"
    )
    assert "coverage.txt" not in bench.git("ls-tree", "--name-only", "builder/pir-1")


def test_the_hook_is_not_held_to_the_networks_time(bench, monkeypatch):
    monkeypatch.setattr(branches, "NETWORK_SECONDS", 0.001)
    remote = bench.add_remote()
    hook(bench, "sleep 0.1")

    bench.start_project()

    assert bench.git("branch", "--list", "builder/pir-1", cwd=remote)


def test_a_failed_push_shows_until_it_succeeds(bench):
    remote = bench.add_remote()
    hook(bench, "echo branches need a ticket; exit 1", "pre-receive", remote)
    bench.start_project()

    for command in ("status", "show", "log"):
        assert "branches need a ticket" in bench.porch(command, 1).out
    assert "builder/pir-1 is not pushed" in bench.status()["failed_pushes"][0]
    assert bench.standing().status.attempts == 0

    hook(bench, "true", "pre-receive", remote)
    bench.run()

    for command in ("status", "show"):
        assert "not pushed" not in bench.porch(command, 1).out
    assert "builder/pir-1 is pushed" in bench.log()


def test_content_that_the_hook_refused_is_not_pushed_with_the_next_record(bench):
    remote = bench.add_remote()
    hook(bench, "exit 1")
    bench.start_project()

    bench.approve_gate()

    assert bench.git("branch", "--list", "builder/*", cwd=remote) == ""
    bench.git("push", "-q", "--no-verify", "origin", "builder/pir-1")
    assert bench.status()["failed_pushes"] == []


def test_commits_that_leave_the_content_as_it_was_still_meet_the_hook(bench):
    bench.add_remote()
    hook(bench, 'echo run >> "$HOME/pushes"')
    bench.start_project()
    bench.commit({"secret.txt": "key\n"}, bench.worktree())
    bench.git("revert", "--no-edit", "HEAD", cwd=bench.worktree())

    bench.send("Noted.")

    assert (bench.home / "pushes").read_text().split() == ["run"] * 2
