"""A person's checkout gets all of a merge or none of it."""

import pytest

from porch.errors import Refused
from porch.repo.forward import fast_forward


@pytest.fixture
def ahead(checkout):
    """A commit after main's, which adds, changes and deletes files."""
    checkout.commit({"old.txt": "old\n"})
    side = checkout.add_worktree("side")
    (side.root / "old.txt").unlink()
    return side.commit({"README.md": "changed\n", "new.txt": "new\n"})


def test_files_are_taken_back_when_the_branch_cannot_move(checkout, ahead):
    lock = checkout.write(".git/refs/heads/main.lock", "")

    with pytest.raises(Refused, match="Nothing is merged"):
        fast_forward(checkout.git, ahead)
    assert checkout.run("status", "--porcelain") == ""

    lock.unlink()
    fast_forward(checkout.git, ahead)
    assert checkout.run("rev-parse", "HEAD") == ahead


def test_after_a_kill_a_half_written_file_is_taken_back_and_an_edited_one_kept(checkout, ahead):
    checkout.write(".git/porch-forward", f"{checkout.run('rev-parse', 'HEAD')} {ahead}")
    half_written = checkout.write("new.txt", "ne")
    edited = checkout.write("README.md", "mine\n")

    with pytest.raises(Refused, match=r"uncommitted changes to README\.md\.\n"):
        fast_forward(checkout.git, ahead)

    assert not half_written.exists()
    assert edited.read_text() == "mine\n"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("branch.main.mergeOptions", "--squash"),
        ("branch.main.mergeOptions", "--no-ff --no-commit"),
        ("branch.main.mergeOptions", "--strategy=ours"),
        ("pull.twohead", "ours"),
        ("merge.ff", "false"),
    ],
)
def test_no_setting_changes_what_the_merge_does(checkout, ahead, key, value):
    checkout.run("config", key, value)

    fast_forward(checkout.git, ahead)

    assert checkout.run("rev-parse", "HEAD") == ahead
    assert checkout.run("status", "--porcelain") == ""
