"""The subject of a commit that holds only the record."""

from porch.status.log import LogEvent, Moment
from porch.status.model import Status

# These happen beside the work, and do not move the project.
_ASIDES = (LogEvent.INCIDENT, LogEvent.TURN, LogEvent.FALLBACK, LogEvent.FALLBACK_ENDED)


def latest_move(status: Status) -> str:
    """Describe the latest thing that happened to the project, in Codev's words."""
    log = [moment for moment in status.log if moment.event not in _ASIDES]
    if len(log) < 2:
        return "record updated"
    previous, last = log[-2:]

    match last.event:
        case LogEvent.FINISHED if previous.gate in (None, "verify-approval"):
            return "protocol complete"
        case LogEvent.FINISHED:
            return f"{previous.gate} gate-approved"
        case LogEvent.ENTERED:
            return _describe_entry(previous, last)
        case LogEvent.BUILT if status.iteration > 1:
            return f"{last.phase} re-iter (iter {status.iteration})"
        case LogEvent.BUILT:
            return f"{last.phase} build-complete"
        case LogEvent.REVIEWED:
            return f"{last.phase} review-recorded"
        case LogEvent.ASKED:
            return f"{last.gate} gate-requested"
        case LogEvent.APPROVED:
            return f"{last.gate} gate-approved"
        case LogEvent.REJECTED:
            return f"{last.gate} gate-rejected"
        case LogEvent.SENT:
            return "message for the builder"
        case LogEvent.RETITLED:
            return "title changed"
    return f"{last.phase} {last.event}"


def _describe_entry(previous: Moment, entry: Moment) -> str:
    if previous.event == LogEvent.TASK_CHANGED:
        return "task changed"
    if previous.event == LogEvent.PRE_APPROVED:
        return f"skip pre-approved {entry.phase}"
    if previous.phase == entry.phase and previous.plan_phase != entry.plan_phase:
        return f"advance plan phase → {entry.plan_phase}"
    if previous.plan_phase and previous.event != LogEvent.CHANGED:
        return f"all plan phases complete → {entry.phase}"
    return f"{entry.phase} phase-transition"
