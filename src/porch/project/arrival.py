"""What one branch has of a project's work. `landing.py` says what that means for the project."""

from enum import Enum, auto
from typing import NamedTuple

from porch.evidence.documents import usual_paths
from porch.project import archived, content
from porch.project.aside_arrival import DeliveredWork, claims_since
from porch.project.project import Project
from porch.repo import diffs, snapshot
from porch.repo.bases import branch_point
from porch.repo.git import Git
from porch.repo.operands import literal
from porch.repo.traced_change import TracedChange
from porch.status.log import LogEvent, Moment
from porch.status.model import Status
from porch.status.names import is_record
from porch.status.text import parse_status

# Requests, approvals and a verification may be recorded after the work itself has last moved.
_WORK_MOVES = (LogEvent.BUILT, LogEvent.REOPENED, LogEvent.REJECTED, LogEvent.ROLLED_BACK)
_NO_CHANGE = snapshot.digest([])


class Fate(Enum):
    ABSENT = auto()
    PRESENT = auto()
    RECORD_ONLY = auto()
    """The branch has a copy of the record, and neither the work nor its commits."""
    LEFT_OUT = auto()
    """It has the commits without their changes, as after `git merge -s ours`."""
    REVERTED = auto()


class Arrival(NamedTuple):
    fate: Fate
    ref: str = ""
    change: TracedChange | None = None


def arrival_in(project: Project, status: Status, ref: str, tip: str) -> Arrival:
    """The record shows whether the work has ever come, and the files whether it is there."""
    git = project.workspace.repo.git
    record = project.record.store.status_path
    last_move = _last_move_of_work(status)
    data = None
    # Unfinished projects are polled, and only `has` remembers that a file is not there.
    if status.finished or git.has(tip, record):
        data = git.blob(tip, record)
    if status.pull_branch and data is None:
        return _arrival_without_record(project, status, ref, tip)
    has_record = data is not None and last_move in parse_status(data, ref).log
    # A gate is polled, and no one is told there that the work has or has not landed.
    if not has_record and status.waiting_gate() and not status.latest(LogEvent.MERGED):
        return Arrival(Fate.ABSENT)
    own_tip = own_tip_of(project, status)
    if not has_record and not (own_tip and _has_seen_record(git, tip, own_tip, record)):
        return Arrival(Fate.ABSENT)

    work = None
    if own_tip:
        work = _commit_that_logs(git, own_tip, record, last_move)
    if work is None:
        work = _commit_that_logs(git, tip, record, last_move)
    fork = work and branch_point(git, work, record)
    if not work or not fork:
        return Arrival(Fate.PRESENT if has_record else Fate.ABSENT, ref)
    files = _files_of_work(project, status, fork, work)
    change = TracedChange(git, fork, work, tip, record, files)

    if has_record and change.has_any:
        return Arrival(Fate.PRESENT, ref, change)
    if has_record and not files:
        # Only porch's own builder is sure to have its work committed with the record.
        if status.turns and last_move.digest not in (None, _NO_CHANGE):
            return Arrival(Fate.RECORD_ONLY, ref, change)
        return Arrival(Fate.PRESENT, ref, change)
    has_commits = git.contains(tip, work)
    if not has_record and not has_commits and not _commit_that_logs(git, tip, record, last_move):
        return Arrival(Fate.ABSENT)  # Only an earlier part of the project was merged.
    if files and not change.lacking:
        return Arrival(Fate.PRESENT, ref, change)  # Someone has deleted the record alone.
    if change.undone_by:
        return Arrival(Fate.REVERTED, ref, change)
    if has_commits:
        return Arrival(Fate.LEFT_OUT, ref, change)
    return Arrival(Fate.RECORD_ONLY if has_record else Fate.ABSENT, ref, change)


def _arrival_without_record(project: Project, status: Status, ref: str, tip: str) -> Arrival:
    """With the record kept aside, the files alone show whether the work has come."""
    location = project.location
    git = location.git
    record = project.record.store.status_path
    work = archived_work(project, status)
    is_archived = work is not None
    work = work or own_tip_of(project, status)
    if work is None or (git.contains(work, tip) and not is_archived):
        return Arrival(Fate.ABSENT)
    digests = content.state_at(location, project.record.position(status), work).content
    delivered = DeliveredWork(digests, work, tip)
    if not delivered.entries:
        # It changes only documents, or has taken in a base that has all of it.
        start = git("rev-list", "--topo-order", work, "--", literal(record)).split()[-1]
        if is_archived or claims_since(git, status.id, f"{start}^", tip):
            return Arrival(Fate.PRESENT, ref)
        return Arrival(Fate.ABSENT)
    if delivered.arrival is None:
        return Arrival(Fate.ABSENT)
    change = TracedChange(git, delivered.fork, delivered.tree, tip, record, delivered.entries)
    if change.has_any or not change.undone_by:
        return Arrival(Fate.PRESENT, ref, change)
    return Arrival(Fate.REVERTED, ref, change)


def archived_work(project: Project, status: Status) -> str | None:
    """Return the commit that `porch/records` has of the project, unless it has worked on since."""
    location = project.location
    git = location.git
    for ref in archived.refs(location.repo):
        work = archived.work_commit(git, ref, location.directory)
        data = work and git.blob(work, project.record.store.status_path)
        if work and data and _last_move_of_work(status) in parse_status(data, ref).log:
            return work
    return None


def own_tip_of(project: Project, status: Status) -> str | None:
    """Return the commit of the project's branch, here or else on the remote."""
    for tip in project.workspace.repo.base_tips(str(status.branch)).values():
        return tip
    return None


def _has_seen_record(git: Git, tip: str, own_tip: str, record: str) -> bool:
    """Whether any version of the record is in the history of `tip`."""
    fork = git.attempt("merge-base", tip, own_tip)
    if fork is None:
        return False
    if git.has(fork, record):
        return True
    return bool(git("rev-list", "--max-count=1", f"{fork}..{tip}", "--", literal(record)))


def _commit_that_logs(git: Git, tip: str, record: str, moment: Moment) -> str | None:
    """Return the oldest commit whose record has the time of this entry of the log."""
    whatever_the_settings = ("--no-show-signature", "--no-textconv", "--no-follow", "--text")
    search = ("--topo-order", "--diff-merges=first-parent", "--no-patch", f"-S{moment.at}")
    found = git("log", "--format=%H", *whatever_the_settings, *search, tip, "--", literal(record))
    if not found:
        return None
    return found.split()[-1]


def _files_of_work(project: Project, status: Status, fork: str, work: str) -> list[diffs.Entry]:
    """Return the code that the work changes, or its documents if it changes no code."""
    protocol = project.record.pinned_protocol(status)
    documents = usual_paths(protocol, status, project.location.directory).values()
    code = []
    prose = []
    for entry in diffs.entries(project.workspace.repo.git, fork, work):
        if is_record(entry.path):
            continue
        if entry.path in documents or entry.path.startswith("codev/"):
            prose.append(entry)
        else:
            code.append(entry)
    return code or prose


def _last_move_of_work(status: Status) -> Moment:
    moves = [moment for moment in status.log if moment.event in _WORK_MOVES]
    if not moves:
        return status.log[-1]
    if len(moves) > 1 and status.latest(LogEvent.MERGED):
        before, last = moves[-2:]
        # A verification is handed in like work, with the digest of what was merged.
        if last.digest and last.digest == before.digest and last.phase != before.phase:
            return before
    return moves[-1]
