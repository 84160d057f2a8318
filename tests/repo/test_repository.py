import pytest

from porch.errors import PorchError
from porch.repo.repository import Checkout, Repository


def test_a_repository_is_refused_until_it_has_a_commit(checkout):
    checkout.run("checkout", "-q", "--orphan", "empty")
    repo = Repository(checkout.root)

    with pytest.raises(PorchError, match="has no commits yet"):
        repo.require_commits()

    checkout.commit({})
    repo.require_commits()
    assert (repo.here, repo.common) == (checkout.root, checkout.root / ".git")


def test_checkouts_are_the_main_one_and_then_the_worktrees_that_last(any_checkout):
    main = any_checkout
    work = main.add_worktree("work")
    main.run("worktree", "add", "-q", "--detach", ".builders/loose")
    main.run("worktree", "add", "-q", "--detach", ".builders/.scratch")
    (main.add_worktree("gone").root / ".git").unlink()

    assert Repository(work.root).checkouts() == [
        Checkout(main.root, "main"),
        Checkout(main.root / ".builders/loose", None),
        Checkout(work.root, "work"),
    ]


def test_the_push_remote_is_the_configured_one_or_origin_or_the_first(checkout):
    assert Repository(checkout.root).push_remote is None
    checkout.run("remote", "add", "my.fork", "../fork")
    assert Repository(checkout.root).push_remote == "my.fork"
    checkout.run("remote", "add", "origin", "../origin")
    assert Repository(checkout.root).push_remote == "origin"
    checkout.run("config", "remote.pushDefault", "my.fork")
    assert Repository(checkout.root).push_remote == "my.fork"


def test_the_default_base_follows_the_remotes_head(any_checkout):
    checkout = any_checkout
    checkout.add_remote()
    checkout.run("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")
    checkout.run("checkout", "-q", "-b", "work")
    repo = Repository(checkout.root)
    assert repo.default_base() == "main"

    checkout.run("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/2")
    checkout.run("pack-refs", "--all")
    assert repo.default_base() == "release/2"

    checkout.run("checkout", "-q", "-b", "develop")
    assert repo.default_base() == "develop"


def test_the_newest_base_is_looked_up_afresh_each_time(any_checkout):
    checkout = any_checkout
    checkout.add_remote()
    repo = Repository(checkout.root)

    ahead = checkout.commit({}, "Ahead")
    assert repo.newest_base_ref("main") == "refs/heads/main"

    checkout.run("push", "-q", "origin", "main")
    checkout.run("reset", "-q", "--hard", "HEAD^")
    assert repo.newest_base_ref("main") == "refs/remotes/origin/main"
    assert repo.base_tips("main")["refs/remotes/origin/main"] == ahead

    checkout.commit({}, "Diverge")
    assert repo.newest_base_ref("main") == "refs/heads/main"


def test_a_branch_under_a_name_is_not_that_branch(checkout):
    checkout.run("branch", "release/2")

    with pytest.raises(PorchError, match="There is no branch named 'release'"):
        Repository(checkout.root).newest_base_ref("release")


@pytest.mark.parametrize(
    ("settings", "variables"),
    [
        ({}, {}),
        ({"user.name": "Zoë O'Neil, the 2nd"}, {}),
        ({"user.name": ' "Quoted Jr." '}, {}),
        ({"user.name": "An <odd> name"}, {}),
        ({"user.name": "Two\nlines"}, {}),
        ({"user.email": "<bracketed@example.invalid>"}, {}),
        ({"author.name": "Author"}, {}),
        ({}, {"GIT_AUTHOR_EMAIL": "other@example.invalid"}),
        ({}, {"EMAIL": "fallback@example.invalid"}),
    ],
)
def test_the_identity_is_the_one_that_git_commits_with(checkout, monkeypatch, settings, variables):
    for key, value in settings.items():
        checkout.run("config", key, value)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    checkout.git("commit", "-q", "--allow-empty", "-m", "Who")

    assert Repository(checkout.root).identity() == checkout.run("log", "-1", "--format=%an <%ae>")


def test_an_author_without_a_committer_is_refused(checkout, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_NAME", "")

    with pytest.raises(PorchError, match="git does not know who you are"):
        Repository(checkout.root).identity()
