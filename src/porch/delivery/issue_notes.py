"""Says on an issue that work on it has begun, and when that work is blocked."""

from porch import markdown
from porch.files import write_atomic
from porch.forge import remarks
from porch.locks import locked
from porch.project.workspace import Workspace
from porch.repo.settings import read_if_any
from porch.status.log import LogEvent
from porch.status.model import Status

REOPENED = "its issue is open again"
_MAX_REASON = 2000


def closed_reason(status: Status) -> str:
    return f"issue {status.issue} was closed"


def post_due(workspace: Workspace, status: Status) -> None:
    """Post each note once. The forge is asked only about one that this clone has not noted."""
    if status.issue is None or not _notes(status):
        return
    folder = workspace.private(status.id).folder
    with locked(folder / "issue.lock"):
        posted = (read_if_any(folder / "issue-notes") or b"").decode().splitlines()
        due = {mark: text for mark, text in _notes(status).items() if mark not in posted}
        if not due:
            return
        # After a kill, a note may be there already.
        there = set()
        for comment in workspace.forge.discussion(status.issue):
            there.update(remarks.marks(comment))
        for mark, text in due.items():
            if mark not in there:
                workspace.forge.comment_on_issue(status.issue, f"{text}\n\n{remarks.mark(mark)}")
        write_atomic(folder / "issue-notes", "\n".join([*posted, *due]))


def _notes(status: Status) -> dict[str, str]:
    """Return what the issue should have been told by now, by its mark."""
    began = status.latest(LogEvent.DEQUEUED)
    if began is None or status.ended:
        return {}
    notes = {f"began {began.at}": f"porch has begun work on this, on the branch `{status.branch}`."}
    blocked = status.latest(LogEvent.BLOCKED)
    if blocked and _is_for_the_issue(status):
        reason = markdown.quoted(str(status.blocked)[:_MAX_REASON])
        answer = f"To answer: `porch send {status.id} TEXT`."
        notes[f"blocked {blocked.at}"] = f"The work is blocked:\n\n{reason}\n\n{answer}"
    return notes


def _is_for_the_issue(status: Status) -> bool:
    """A usage limit or a fault of the machine is no news for those who read the issue."""
    if status.blocked in (None, closed_reason(status)):
        return False
    return status.parked_until is None and status.fault is None
