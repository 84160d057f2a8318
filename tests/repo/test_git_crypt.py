"""A project in a repository that git-crypt protects, unlocked and locked."""

import subprocess

import pytest

from porch.errors import Refused
from porch.views.salvage import list_saves
from tests.repo.lives import finish, start
from tests.support.bench import FIX, TASK
from tests.support.components import system

pytestmark = pytest.mark.component


def git_crypt(bench, *arguments):
    command = [system("git-crypt"), *arguments]
    subprocess.run(command, cwd=bench.root, env=bench.env, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def encrypted(bench):
    (bench.top / "bin/git-crypt").symlink_to(system("git-crypt"))
    git_crypt(bench, "init")
    git_crypt(bench, "export-key", bench.top / "key")
    attributes = "*.cfg filter=git-crypt diff=git-crypt\n"
    bench.commit({".gitattributes": attributes, "private.cfg": "colour=blue\n"})


def is_in_the_clear(bench, text, refs="--all"):
    """Say whether any commit has this text. porch's saves are among all the refs."""
    return bool(bench.git("grep", "-a", text, *bench.git("rev-list", refs).split(), check=False))


def test_secrets_are_readable_in_each_worktree_and_encrypted_in_each_commit(bench):
    bench.checks(tests={"command": "grep -q blue private.cfg && sh run-tests.sh"})
    bench.script("fix", f"{FIX}; echo size=large >> private.cfg; git status --short")

    bench.run(protocol="bugfix", task=TASK, ends="waiting")
    finish(bench)

    assert (bench.root / "private.cfg").read_text() == "colour=blue\nsize=large\n"
    assert not is_in_the_clear(bench, "size=large")
    assert bench.view(list_saves, "1") == []
    assert bench.git("status", "--porcelain") == ""


def test_a_saved_secret_stays_out_of_git_and_comes_back(bench):
    start(bench)
    root = bench.worktree()
    bench.git("checkout", "-q", "--detach", cwd=root)
    bench.write("private.cfg", "colour=red\n", root)
    bench.write("notes.txt", "Mine\n", root)

    bench.clean_up(abandon=True)

    assert not is_in_the_clear(bench, "colour=red")
    [saved] = bench.view(list_saves, "1")
    for part in saved.parts:
        assert bench.spawn_program(["sh", "-c", part.command]).wait() == 0
    [secret] = bench.top.glob("repo-salvage-*-files/private.cfg")
    [notes] = bench.top.glob("repo-salvage-*/notes.txt")
    assert (secret.read_text(), notes.read_text()) == ("colour=red\n", "Mine\n")


@pytest.mark.parametrize("then", ["true", "git add -A; git commit -qm Mine"])
def test_locked_no_secret_is_committed_until_it_is_unlocked(bench, then):
    git_crypt(bench, "lock")
    bench.script("implement", f"{FIX}; echo size=large > new.cfg; {then}")

    with pytest.raises(Refused, match="would not encrypt new"):
        start(bench)
    git_crypt(bench, "unlock", bench.top / "key")
    bench.run(ends="waiting")

    assert (bench.worktree() / "private.cfg").read_text() == "colour=blue\n"
    finish(bench)
    assert (bench.root / "private.cfg").read_text() == "colour=blue\n"
    assert (bench.root / "new.cfg").read_text() == "size=large\n"
    assert not is_in_the_clear(bench, "size=large", "--branches")


def test_locked_a_project_that_touches_no_secret_goes_through(bench):
    git_crypt(bench, "lock")

    start(bench)
    finish(bench)


def test_a_lock_at_the_gate_does_not_void_the_work(bench):
    start(bench)
    git_crypt(bench, "lock")
    (bench.worktree() / "private.cfg").touch()

    with pytest.raises(Refused, match="git-crypt is locked"):
        bench.approve_gate()
    git_crypt(bench, "unlock", bench.top / "key")

    finish(bench)
    assert not is_in_the_clear(bench, "colour=blue")


def test_a_record_that_would_be_encrypted_is_refused_with_the_line_that_helps(bench):
    attributes = (bench.root / ".gitattributes").read_text() + "*.yaml filter=git-crypt\n"
    bench.commit({".gitattributes": attributes})

    with pytest.raises(Refused, match="would encrypt the project's record") as refusal:
        start(bench)
    bench.commit({".gitattributes": attributes + refusal.value.hint.split("`")[1]})

    start(bench)
