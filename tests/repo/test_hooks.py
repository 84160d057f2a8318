"""A hook may be code that an agent wrote, so porch's git calls run one only when asked to."""

import pytest

from porch.repo import branches, call_settings
from porch.repo.lease import Lease
from porch.repo.repository import Repository
from porch.sandbox import git_copy

TRIGGERS = {
    "post-index-change": ("add", "new.txt"),
    "reference-transaction": ("update-ref", "refs/heads/other", "HEAD"),
    "post-checkout": ("checkout", "-q", "-b", "other"),
    "pre-commit": ("commit", "-q", "--allow-empty", "-m", "Nothing"),
}


def install(checkout, name, folder=".git/hooks"):
    """Write a hook, and return the file that it makes when it runs."""
    trace = checkout.root.with_name(f"{name}.ran")
    checkout.write(f"{folder}/{name}", f"#!/bin/sh\n: > '{trace}'\n").chmod(0o755)
    return trace


@pytest.mark.parametrize("name", TRIGGERS)
@pytest.mark.parametrize("folder", [".git/hooks", ".husky"])
@pytest.mark.parametrize("asked", [False, True])
def test_a_hook_runs_only_when_asked_for(checkout, name, folder, asked):
    if folder == ".husky":
        checkout.run("config", "core.hooksPath", folder)
    checkout.write("new.txt", "new\n")
    trace = install(checkout, name, folder)
    git = checkout.git.with_hooks() if asked else checkout.git

    with git.locked() as changing:
        changing(*TRIGGERS[name])

    assert trace.exists() == asked


@pytest.mark.parametrize("asked", [False, True])
def test_a_file_system_monitor_runs_only_when_hooks_do(checkout, asked):
    trace = install(checkout, "monitor", "tools")
    checkout.run("config", "core.fsmonitor", "tools/monitor")
    git = checkout.git.with_hooks() if asked else checkout.git

    git("status", "--porcelain")

    assert trace.exists() == asked


@pytest.mark.parametrize("leased", [False, True])
@pytest.mark.parametrize("asked", [False, True])
def test_a_push_runs_pre_push_only_when_asked_and_the_remotes_hooks_always(checkout, asked, leased):
    remote = checkout.add_remote()
    if leased:
        Lease(checkout.run("rev-parse", "HEAD")).write(checkout.git)
    commit = checkout.commit({"new.txt": "new\n"})
    ours = install(checkout, "pre-push")
    theirs = install(remote, "pre-receive", "hooks")

    branches.push(checkout.git.with_hooks() if asked else checkout.git, "origin", "main")

    assert remote.run("rev-parse", "main") == commit
    assert (ours.exists(), theirs.exists()) == (asked, True)


def test_a_sandboxs_settings_win_over_a_request_for_hooks(checkout):
    trace = install(checkout, "post-checkout")
    call_settings.forced_settings[checkout.root] = {"core.hooksPath": "/dev/null"}

    checkout.git.with_hooks()(*TRIGGERS["post-checkout"])

    assert not trace.exists()


@pytest.mark.parametrize("forced", [{}, {"core.hooksPath": "/dev/null"}])
def test_the_users_own_hooks_path_can_still_be_read(checkout, forced):
    checkout.run("config", "core.hooksPath", ".husky")
    install(checkout, "pre-push", ".husky")
    call_settings.forced_settings[checkout.root] = forced

    assert Repository(checkout.root).settings["core.hookspath"] == ".husky"
    assert git_copy.settings(checkout.root)["core.hookspath"] == ".husky"
    assert checkout.git.has_hook("pre-push")


def test_a_hook_of_huskys_counts_only_with_its_script(checkout):
    checkout.run("config", "core.hooksPath", ".husky/_")
    install(checkout, "pre-push", ".husky/_")
    assert not checkout.git.has_hook("pre-push")

    checkout.write(".husky/pre-push", "npm test\n")
    assert checkout.git.has_hook("pre-push")


def test_has_hook_finds_only_what_git_would_run_in_that_checkout(checkout):
    worktree = checkout.add_worktree("work")
    install(checkout, "pre-push")
    checkout.write(".git/hooks/pre-commit", "#!/bin/sh\n")

    assert worktree.git.has_hook("pre-push")
    assert not worktree.git.has_hook("pre-commit")
    assert not worktree.git.has_hook("commit-msg")

    checkout.run("config", "core.hooksPath", ".husky")
    install(worktree, "commit-msg", ".husky")

    assert not worktree.git.has_hook("pre-push")
    assert worktree.git.has_hook("commit-msg")
    assert not checkout.git.has_hook("commit-msg")


@pytest.mark.parametrize("name", TRIGGERS)
def test_a_hook_in_the_configuration_is_treated_like_a_file(checkout, name):
    trace = install(checkout, name, "tools")
    checkout.write("new.txt", "new\n")
    checkout.run("config", "hook.mine.command", f"tools/{name}")
    checkout.run("config", "hook.mine.event", name)
    if checkout.git.with_hooks().attempt("hook", "list", name) is None:
        pytest.skip("this git has no hooks in its configuration")
    assert checkout.git.has_hook(name)
    assert not checkout.git.has_hook("pre-push")

    checkout.git(*TRIGGERS[name])
    assert not trace.exists()

    call_settings.forced_settings[checkout.root] = {"core.hooksPath": "/dev/null"}
    checkout.git.with_hooks().attempt("hook", "run", name)
    assert not trace.exists()

    call_settings.forced_settings.clear()
    checkout.git.with_hooks()("hook", "run", name)
    assert trace.exists()
