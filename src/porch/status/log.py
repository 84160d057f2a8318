"""The record's timeline."""

from enum import StrEnum

from porch.status.entry import Entry


class LogEvent(StrEnum):
    """What an entry of the log says has happened."""

    # The project as a whole
    STARTED = "started"
    QUEUED = "queued"
    DEQUEUED = "dequeued"
    ADOPTED = "adopted"
    MOVED = "moved"
    REPINNED = "repinned"
    RETARGETED = "retargeted"
    TASK_CHANGED = "task-changed"
    RETITLED = "retitled"
    FINISHED = "finished"
    ABANDONED = "abandoned"

    # The work in a phase
    ENTERED = "entered"
    TURN = "turn"
    FALLBACK = "fallback"
    FALLBACK_ENDED = "fallback-ended"
    FAILED = "failed"
    BUILT = "built"
    REVIEWED = "reviewed"
    SIGNALLED = "signalled"
    CHANGED = "changed"
    BLOCKED = "blocked"
    INCIDENT = "incident"

    # Gates, and a person's other decisions
    ASKED = "asked"
    AMENDED = "amended"
    APPROVED = "approved"
    PRE_APPROVED = "pre-approved"
    REJECTED = "rejected"
    ROLLED_BACK = "rolled-back"
    SENT = "sent"
    RESUMED = "resumed"
    SKIPPED = "skipped"
    ALLOWED = "allowed"

    # The pull request
    PULL_REQUEST = "pull-request"
    REOPENED = "reopened"
    TESTED_TOGETHER = "tested-together"
    MERGED = "merged"


class Moment(Entry):
    at: str
    event: str
    """A `LogEvent`. Any text is accepted, so that a record from a later porch opens."""
    phase: str
    plan_phase: str | None = None
    gate: str | None = None
    digest: str | None = None
    by: str | None = None
    channel: str | None = None
    text: str | None = None
    model: str | None = None
    """Of a turn, if it is known."""
