"""Everything that can happen to a project. A class's name, in snake case, is its trigger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, dataclass_transform

from porch.status.model import (
    Batch,
    Feedback,
    ForgeTopic,
    LeakEntry,
    Level,
    PullRecord,
    Result,
    SharedFault,
)
from porch.status.proofs import Proofs
from porch.status.reviews import Disposition, Round
from porch.status.usage import Usage


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Event:
    """Something that happened. Each subclass works like a frozen dataclass.

    `@dataclass(frozen=True)` compiles six methods for each class, and every command would wait
    for them. Here only `__init__` is compiled, and the others are shared.
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"cannot change {name!r} of an event")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"


# The work


class TurnEnded(Event):
    """A builder's turn is over, however it went."""

    harness: str
    usage: Usage
    told: Sequence[Feedback] = ()
    """What the builder has now heard."""
    model: str | None = None


class HandedIn(Event):
    """The builder says that the work is ready for its checks."""

    answers: Mapping[str, tuple[Disposition, str]] = field(default_factory=dict)
    """The builder's answer to each objection, by the finding's id."""
    heard: Sequence[Feedback] = ()


class Checked(Event):
    """Checks have run."""

    results: Mapping[tuple[str, str], Result]
    """By phase and name."""
    proofs: Proofs | None = None


class Failed(Event):
    """An attempt at the work has failed."""

    reason: str
    fault: SharedFault | None = None


class Built(Event):
    """The work that was handed in has passed its checks."""


class Reviewed(Event):
    """The reviewers have given their verdicts."""

    round: Round


class Signalled(Event):
    """The builder has sent one of the phase's signals, which leads to another phase."""

    name: str
    reason: str = ""


class Asked(Event):
    """The gate is put to a person."""


class Advanced(Event):
    """The project goes on to its next phase, or to the next phase of the plan."""


class PreApproved(Event):
    """The phase is passed over, since its document is approved on the base branch."""


# Content that moves under the evidence


class Changed(Event):
    """What `phase` was judged on no longer holds, so the project goes back to its checks."""

    phase: str
    reason: str


class ForgeNews(NamedTuple):
    """A failed CI job, a comment or a conflict. Its id keeps it from being handled twice."""

    id: str
    topic: ForgeTopic
    text: str


class Reopened(Event):
    """The forge has work for the builder."""

    items: Sequence[ForgeNews]


# A person's decisions


class Approved(Event):
    """A person approves the content with this digest."""

    gate: str
    digest: str
    by: str
    channel: str
    comment: str | None = None
    signature: str | None = None
    source: str | None = None
    """The id of the comment on the forge that decided it, which must not count twice."""


class Amended(Event):
    """The document was edited at its gate, and the person there takes up that version."""


class Rejected(Event):
    """A person sends the work back to the builder."""

    gate: str
    by: str
    comment: str
    channel: str | None = None
    sources: Sequence[str] = ()
    """The ids of the comments on the forge that it is made of, which must not count twice."""


class RolledBack(Event):
    """A person sends the project back to an earlier phase."""

    phase: str
    by: str


class TaskChanged(Event):
    """A person replaces the task with the text that has this digest."""

    subject: str
    digest: str
    by: str
    from_issue: bool = False


class Retitled(Event):
    """A person gives the project another title, and leaves its task as it is."""

    subject: str
    by: str


class Sent(Event):
    """A person has a message for the builder."""

    text: str
    by: str


class Resumed(Event):
    """A blocked project may try again."""

    reason: str | None = None
    """Given if it is no person who says so."""


class Skipped(Event):
    """A person skips the work of a phase after the merge. Its gate is still asked."""

    reason: str
    by: str


class Abandoned(Event):
    """A person ends the project without finishing it."""

    by: str


# Facts that leave the position alone


class Blocked(Event):
    """The project cannot go on without a person, or not before `until`."""

    reason: str
    until: str | None = None
    offer: str | None = None
    """A protocol that the project might move to."""
    fault: SharedFault | None = None


class Queued(Event):
    """The project waits in the backlog, behind these projects and these issues."""

    after: Sequence[str] = ()
    blockers: Sequence[str] = ()


class Dequeued(Event):
    """The project leaves the backlog, and its work may begin."""


class FellBack(Event):
    """This harness takes over from a builder that is at a usage limit."""

    harness: str
    reason: str


class FallbackEnded(Event):
    """The project's own builder, which is this harness, takes its place again."""

    harness: str


class Configured(Event):
    """A run was given options that the project keeps. None leaves an option as it is."""

    harness: str | None
    budget_usd: float | None
    temporal: bool | None = None


class Retargeted(Event):
    """The project has a new base branch."""

    base: str
    by: str


class Spent(Event):
    """An agent has used time, tokens or money outside a builder's turn."""

    harness: str
    usage: Usage


class Graded(Event):
    """The risk of approving the waiting gate has been worked out."""

    level: Level
    concern: str | None


class Noted(Event):
    """porch has noticed things that the person at the gate should know of."""

    incidents: Sequence[str]


class LeaksFound(Event):
    """The work or its commits hold secrets or large files."""

    entries: Sequence[LeakEntry]


class LeaksAllowed(Event):
    """A person lets these secrets or large files be committed and pushed."""

    entries: Sequence[LeakEntry]
    by: str
    channel: str


class PullOpened(Event):
    """The project has a pull request."""

    pull: PullRecord


class TestedTogether(Event):
    """The finished work has passed its checks on the base, with the others of a batch."""

    batch: Batch


class LeftBatch(Event):
    """The work is to land alone, and not as its batch was tested."""


class PullMerged(Event):
    """The work is merged: by this pull request, if it has one."""

    number: int | None


class RefreshAsked(Event):
    """A planner-mode agent is asked to start afresh at this boundary."""

    boundary: str


class RefreshAcknowledged(Event):
    """The planner-mode agent has started afresh."""
