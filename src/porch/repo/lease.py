"""The commit that a worktree last knew its remote branch to be at.

A push under a lease succeeds only if the remote branch is still there. Unlike a remote-tracking
ref, a lease is not moved by a fetch.
"""

import json
from typing import NamedTuple

from porch.errors import Refused
from porch.files import write_atomic
from porch.repo.git import Git

LEASE_FILE = "porch-lease"


class RemoteMoved(Refused):
    """The remote branch is no longer where the lease says."""


class Lease(NamedTuple):
    commit: str
    gone: bool = False
    """The remote has deleted the branch since."""
    stepping: bool = False
    """All that the worktree has beyond `commit` is a worker's, and none of it a person's."""

    def write(self, git: Git) -> None:
        """Make this the lease of the worktree that `git` runs in."""
        write_atomic(git.directory / LEASE_FILE, json.dumps(self._asdict()))


def read_lease(git: Git) -> Lease | None:
    """Return the worktree's lease, or None if it has none."""
    file = git.directory / LEASE_FILE
    if not file.exists():
        return None
    return Lease(**json.loads(file.read_bytes()))


def end_lease(git: Git) -> None:
    """Forget the worktree's lease, if it has one."""
    (git.directory / LEASE_FILE).unlink(missing_ok=True)
