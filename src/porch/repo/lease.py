"""The remote commit that a worktree was last level with. Unlike a remote-tracking ref, no fetch moves it."""

import json
from dataclasses import asdict, dataclass

from porch.errors import Refused
from porch.files import write_atomic
from porch.repo.git import Git

LEASE_FILE = "porch-lease"


class Overtaken(Refused):
    """The remote branch is no longer where the lease says."""


@dataclass(frozen=True)
class Lease:
    commit: str
    gone: bool = False
    """The remote has deleted the branch since."""
    stepping: bool = False
    """All that the worktree has beyond `commit` is a worker's, and none of it a person's."""

    def write(self, git: Git) -> None:
        write_atomic(git.directory / LEASE_FILE, json.dumps(asdict(self)))


def read_lease(git: Git) -> Lease | None:
    path = git.directory / LEASE_FILE
    return Lease(**json.loads(path.read_bytes())) if path.exists() else None


def end_lease(git: Git) -> None:
    (git.directory / LEASE_FILE).unlink(missing_ok=True)
