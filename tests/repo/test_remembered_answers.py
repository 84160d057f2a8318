"""An answer of git's is used again only while it is still true."""

import pytest

from porch import process
from porch.repo.git import Git

MAIN, SIDE = "refs/heads/main", "refs/heads/side"


@pytest.fixture
def calls(monkeypatch):
    """The commands that porch has run."""
    commands = []
    real_run = process.run

    def run(argv, **options):
        commands.append(argv)
        return real_run(argv, **options)

    monkeypatch.setattr(process, "run", run)
    return commands


@pytest.mark.parametrize("is_packed", [False, True])
def test_git_is_asked_once_while_nothing_moves(checkout, calls, is_packed):
    first = checkout.commit({"a": "1"})
    second = checkout.commit({"a": "2"})
    if is_packed:
        checkout.run("pack-refs", "--all")
    git = checkout.git

    for _ in range(2):
        assert git.tips(MAIN, SIDE) == {MAIN: second}
        assert git.commit_of("HEAD") == second
        assert git.contains(second, first)
        assert not git.has(second, "b")
        assert git.blob(second, "b") is None

    assert len(calls) == 4


@pytest.mark.parametrize("is_packed", [False, True])
def test_every_move_of_a_branch_is_seen(checkout, is_packed):
    first = checkout.commit({"a": "1"})
    second = checkout.commit({"a": "2"})
    git = checkout.git
    moves = [
        (("update-ref", SIDE, first), first),
        (("update-ref", SIDE, second), second),
        (("update-ref", "-d", SIDE), None),
        (("update-ref", f"{SIDE}/inner", first), None),
        (("update-ref", "-d", f"{SIDE}/inner"), None),
        (("symbolic-ref", SIDE, MAIN), second),
        (("update-ref", MAIN, first), first),
    ]
    assert git.tips(SIDE) == {}

    for command, tip in moves:
        checkout.run(*command)
        if is_packed:
            checkout.run("pack-refs", "--all")
        assert git.tips(SIDE).get(SIDE) == tip
        assert git.commit_of(SIDE) == tip


def test_each_worktree_has_its_own_head(checkout):
    first = checkout.commit({"a": "1"})
    side = checkout.add_worktree("side")
    assert side.git.commit_of("HEAD") == first

    second = side.commit({"a": "2"})
    assert side.git.commit_of("HEAD") == second
    assert checkout.git.commit_of("HEAD") == first

    side.run("checkout", "-q", "--detach", first)
    assert side.git.commit_of("HEAD") == first
    side.run("checkout", "-q", "--orphan", "new")
    assert side.git.commit_of("HEAD") is None


def test_a_branch_whose_file_names_no_commit_has_none(checkout):
    first = checkout.commit({"a": "1"})
    assert checkout.git.commit_of(MAIN) == first

    checkout.write(f".git/{MAIN}", "1" * len(first) + "\n")

    assert checkout.git.commit_of(MAIN) is None


def test_history_grows_when_a_shallow_clone_is_deepened(checkout):
    first = checkout.commit({"a": "1"})
    second = checkout.commit({"a": "2"})
    clone = checkout.root.with_name("clone")
    checkout.run("clone", "-q", "--depth=1", checkout.root.as_uri(), clone)
    assert Git(clone)("rev-list", second).split() == [second]

    checkout.run("-C", clone, "fetch", "-q", "--unshallow")

    assert Git(clone)("rev-list", second).split()[:2] == [second, first]


@pytest.mark.parametrize("is_packed", [False, True])
def test_an_answer_about_branches_holds_until_one_of_them_moves(checkout, calls, is_packed):
    first = checkout.commit({"a": "1"})
    second = checkout.commit({"a": "2"})

    for side in (first, second):
        checkout.run("update-ref", SIDE, side)
        if is_packed:
            checkout.run("pack-refs", "--all")
        for _ in range(2):
            assert checkout.git("merge-base", "HEAD", SIDE) == side
    assert len(calls) == 2

    checkout.run("checkout", "-q", "--detach", first)
    assert checkout.git("merge-base", "HEAD", SIDE) == first
    checkout.run("update-ref", "-d", SIDE)
    assert checkout.git.attempt("merge-base", "HEAD", SIDE) is None


def test_an_answer_is_not_kept_if_a_branch_moved_while_git_was_asked(checkout, monkeypatch):
    first = checkout.commit({"a": "1"})
    second = checkout.commit({"a": "2"})
    checkout.run("update-ref", SIDE, first)
    real_run = process.run

    def move_and_run(argv, **options):
        checkout.run("update-ref", SIDE, second)
        return real_run(argv, **options)

    monkeypatch.setattr(process, "run", move_and_run)
    assert checkout.git("merge-base", MAIN, SIDE) == second
    monkeypatch.setattr(process, "run", real_run)
    checkout.run("update-ref", SIDE, first)

    assert checkout.git("merge-base", MAIN, SIDE) == first
