"""Remembers the builder's conversation. Each stay in a phase has one of its own."""

from pydantic import BaseModel, ConfigDict

from porch.files import write_atomic
from porch.harness.transcript import Conversation
from porch.project.project import Project


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)

    visit: int
    conversation: Conversation
    briefed: bool


def current(project: Project, visit: int) -> Conversation | None:
    stored = _read(project, visit)
    if stored is None:
        return None
    return stored.conversation


def is_briefed(project: Project, visit: int) -> bool:
    """Whether a turn has ended in it. A CLI may forget one that was cut short, and the task too."""
    stored = _read(project, visit)
    return stored is not None and stored.briefed


def keep(
    project: Project, visit: int, conversation: Conversation | None, *, briefed: bool = True
) -> None:
    """Store the conversation. None forgets it, so that the next turn starts afresh."""
    if conversation is None:
        project.private.conversation.unlink(missing_ok=True)
        return
    earlier = _read(project, visit)
    if earlier and earlier.conversation.id == conversation.id:
        briefed = briefed or earlier.briefed
    stored = _Stored(visit=visit, conversation=conversation, briefed=briefed)
    write_atomic(project.private.conversation, stored.model_dump_json())


def _read(project: Project, visit: int) -> _Stored | None:
    path = project.private.conversation
    if not path.exists():
        return None
    stored = _Stored.model_validate_json(path.read_bytes())
    if stored.visit != visit:
        return None
    return stored
