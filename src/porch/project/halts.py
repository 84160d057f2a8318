"""Keeps the service off a project that a person has stopped, or has in their own hands."""

from porch.engine import policy
from porch.files import write_atomic
from porch.project.project import Project
from porch.repo.settings import read_if_any
from porch.status.model import LogEvent, Status

_WORDS_FROM_A_PERSON = (
    LogEvent.APPROVED,
    LogEvent.REJECTED,
    LogEvent.ROLLED_BACK,
    LogEvent.TASK_CHANGED,
    LogEvent.SENT,
)


def halt(project: Project) -> None:
    """The halt lasts until `lift`, or until a person decides or says something."""
    write_atomic(project.private.halt, _decisions(project.record.status))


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
