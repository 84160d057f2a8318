import pytest

from porch.repo import branches
from porch.repo.lease import Lease, RemoteMoved, read_lease


def test_a_push_under_a_lease_moves_the_lease_and_never_overwrites_anothers(checkout):
    remote = checkout.add_remote()
    start = checkout.run("rev-parse", "HEAD")
    Lease(start).write(checkout.git)
    first = checkout.commit({}, "First")

    branches.push(checkout.git, "origin", "main")
    assert read_lease(checkout.git) == Lease(first)

    remote.run("update-ref", "refs/heads/main", start)
    checkout.commit({}, "Second")
    with pytest.raises(RemoteMoved):
        branches.push(checkout.git, "origin", "main")
    assert remote.run("rev-parse", "main") == start


def test_a_branch_that_the_remote_deleted_comes_back_only_for_new_work(checkout):
    checkout.add_remote()
    checkout.run("checkout", "-q", "-b", "work")
    Lease(checkout.run("rev-parse", "HEAD"), gone=True).write(checkout.git)

    branches.push(checkout.git, "origin", "work")
    assert branches.remote_tip(checkout.git, "origin", "work") == ""

    commit = checkout.commit({}, "More")
    branches.push(checkout.git, "origin", "work")
    assert branches.remote_tip(checkout.git, "origin", "work") == commit
    assert read_lease(checkout.git) == Lease(commit)


def test_there_is_no_merged_tree_at_a_conflict(any_checkout):
    checkout = any_checkout
    side = checkout.add_worktree("side")
    side.commit({"README.md": "theirs\n"})
    assert branches.merged_tree(checkout.git, "main", "side") == side.run("write-tree")

    checkout.commit({"README.md": "ours\n"})
    assert branches.merged_tree(checkout.git, "main", "side") is None
