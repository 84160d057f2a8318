"""All that has happened to a project: its record's log, with the stops and the merge."""

from datetime import UTC, datetime

from porch.project import halts, landing
from porch.project.arrival import Fate
from porch.project.aside_arrival import claims_since
from porch.project.project import Project
from porch.repo.operands import literal
from porch.status.log import LogEvent, Moment
from porch.status.model import Status
from porch.status.times import timestamp


def moments(project: Project, status: Status) -> list[Moment]:
    """Oldest first. The record keeps its own order, whatever the clocks of its machines said."""
    found = [_with_words_of_approval(moment, status) for moment in status.log]
    for stop in halts.stops(project):
        earlier = [index for index, moment in enumerate(found, 1) if moment.at <= stop.at]
        found.insert(max(earlier, default=0), stop)
    merge = _merge(project, status)
    if merge:
        found.append(merge)
    return found


def _with_words_of_approval(moment: Moment, status: Status) -> Moment:
    """In a record of the first release, only the gate's entry has them."""
    gate = status.gate(moment.gate or "")
    if moment.event == LogEvent.APPROVED and gate.approved_at == moment.at:
        return moment.model_copy(update={"channel": gate.channel, "text": gate.comment})
    return moment


def _merge(project: Project, status: Status) -> Moment | None:
    """A merge writes no record unless a phase follows it, so the base's history is asked."""
    if status.latest(LogEvent.MERGED) or not status.has_full_log:
        return None
    if not status.finished and not status.waiting_gate():
        return None
    arrival = landing.arrival_of(project, status)
    if arrival.fate not in (Fate.PRESENT, Fate.REVERTED):
        return None
    git = project.workspace.repo.git
    if status.pull_branch and arrival.change:
        commits = claims_since(git, status.id, arrival.change.old, arrival.ref)
    else:
        record = literal(project.record.store.status_path)
        commits = git("rev-list", "--first-parent", "-1", arrival.ref, "--", record).split()
    if not commits:
        return None
    facts = git("log", "-1", "--no-show-signature", "--format=%ct %h %an", commits[0], "--")
    seconds, commit, by = facts.split(" ", 2)
    at = timestamp(datetime.fromtimestamp(int(seconds), UTC))
    text = f"into {landing.final_base(project)}, as {commit}"
    return Moment(at=at, event=LogEvent.MERGED, phase=status.phase, by=by, text=text)
