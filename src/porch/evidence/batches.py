"""What the evidence of a batch is about, for the merge train and for the audit."""

from porch.engine.position import DueCheck
from porch.repo import snapshot
from porch.repo.git import Git
from porch.status.names import is_record


def files_digest(git: Git, commit: str) -> str:
    """Return the digest of a commit's files, less records. It is the same under any protocol."""
    return snapshot.listing_digest(snapshot.listing(git, commit, ["codev"]), is_record)


def is_run_on_batch(due: DueCheck) -> bool:
    """Say whether a check runs a command on the files. Any other judges one project's own work."""
    kind = due.kind
    return kind.method == "command" and not kind.needs_pull_request and not due.check.skip
