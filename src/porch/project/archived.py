"""Reads the branch `porch/records`, where a record that is kept aside ends.

It has each project's record and documents at their usual paths. Beside the record, one more file
names the last commit of the project's own branch, which is also a parent there. So a clone has
all the content that the record speaks of.
"""

from porch.repo.git import Git
from porch.repo.operands import is_object_id
from porch.repo.repository import Repository
from porch.status.names import RECORDS_BRANCH

WORK_FILE = "commit"


def refs(repo: Repository) -> list[str]:
    """Return the local branch and its remote copies, as far as they exist."""
    return repo.refs(f"refs/heads/{RECORDS_BRANCH}", f"refs/remotes/*/{RECORDS_BRANCH}")


def is_records_ref(ref: str) -> bool:
    return ref.endswith(f"/{RECORDS_BRANCH}")


def work_commit(git: Git, ref: str, directory: str) -> str | None:
    """Return the commit from which a project's record was put there, if it is there."""
    commit = (git.blob(ref, f"{directory}/{WORK_FILE}") or b"").decode(errors="replace").strip()
    if not is_object_id(commit):
        return None
    return git.commit_of(commit)


def has_record(repo: Repository, path: str, record: bytes | None) -> bool:
    """Say whether this very version of a `status.yaml` is there."""
    return any(repo.git.blob(ref, path) == record for ref in refs(repo))
