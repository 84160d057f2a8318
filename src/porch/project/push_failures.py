"""The pushes that have failed. `status` and the gate show each until the remote has its branch."""

import json

from porch import secret_scan
from porch.files import write_atomic
from porch.project.project import Project
from porch.repo.settings import read_if_any

_MAX_REASON = 500


def note(project: Project, branch: str, reason: str) -> None:
    project.log(f"{branch} is not pushed. {reason}")
    one_line = " ".join(secret_scan.masked(reason).split())
    if len(one_line) > _MAX_REASON:
        one_line = f"…{one_line[-_MAX_REASON:]}"
    write_atomic(project.private.push_failure, json.dumps({**_read(project), branch: one_line}))


def forget(project: Project, branch: str) -> None:
    reasons = _read(project)
    if reasons.pop(branch, None) is None:
        return
    project.log(f"{branch} is pushed.")
    write_atomic(project.private.push_failure, json.dumps(reasons))


def current(project: Project) -> list[str]:
    """Describe each branch that is still not pushed. A person may have pushed it by hand."""
    repo = project.workspace.repo
    found = []
    for branch, reason in _read(project).items():
        ours = repo.git.commit_of(f"refs/heads/{branch}")
        theirs = f"refs/remotes/{repo.push_remote}/{branch}"
        if repo.push_remote and ours and not repo.git.contains(theirs, ours):
            found.append(f"{branch} is not pushed: {reason}")
    return found


def _read(project: Project) -> dict[str, str]:
    return dict(json.loads(read_if_any(project.private.push_failure) or b"{}"))
