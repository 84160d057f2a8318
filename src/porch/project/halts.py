"""Which projects the service may move: this clone's, unless a person has halted them."""

from porch.engine import policy
from porch.files import write_atomic
from porch.project import landing
from porch.project.project import Project
from porch.repo.settings import read_if_any
from porch.status.log import LogEvent, Moment
from porch.status.model import Status
from porch.status.times import timestamp

_WORDS_FROM_A_PERSON = (
    LogEvent.APPROVED,
    LogEvent.REJECTED,
    LogEvent.ROLLED_BACK,
    LogEvent.TASK_CHANGED,
    LogEvent.SENT,
)


def is_for_the_service(project: Project) -> bool:
    """Whether porch made the project's branch, and this clone has it. A colleague's is theirs."""
    location = project.location
    status = project.record.status
    if status.abandoned or not location.owned or not status.worktree_name:
        return False
    if not landing.has_own_branch(status):
        return False
    if location.is_checked_out:
        return location.has_worktree and not location.was_begun_here
    return location.ref == f"refs/heads/{status.branch}"


def halt(project: Project) -> None:
    """The halt lasts until `lift`, or until a person decides or says something."""
    write_atomic(project.private.halt, _decisions(project.record.status))


def note_stop(project: Project) -> None:
    """Keep a stop for this machine's timeline. It moves nothing, so the record has none."""
    status = project.record.status
    by = project.workspace.repo.identity()
    moment = Moment(at=timestamp(), event="stopped", phase=status.phase, by=by)
    earlier = read_if_any(project.private.stops) or b""
    write_atomic(project.private.stops, earlier + moment.model_dump_json().encode() + b"\n")


def stops(project: Project) -> list[Moment]:
    lines = (read_if_any(project.private.stops) or b"").splitlines()
    return [Moment.model_validate_json(line) for line in lines]


def lift(project: Project) -> None:
    project.private.halt.unlink(missing_ok=True)


def is_halted(project: Project) -> bool:
    return read_if_any(project.private.halt) == _decisions(project.record.status)


def _decisions(status: Status) -> bytes:
    count = 0
    for moment in status.log:
        if moment.event in _WORDS_FROM_A_PERSON and not policy.rule_name(moment.by):
            count += 1
    return str(count).encode()
