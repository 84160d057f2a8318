"""Everything that can happen to a project. A class's name, in snake case, is its trigger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from porch.status.model import Disposition, Feedback, PullRecord, Result, Round, Usage


class Event:
    pass


# The work


@dataclass(frozen=True)
class TurnEnded(Event):
    harness: str
    usage: Usage
    told: Sequence[Feedback] = ()
    """What the builder has now heard."""


@dataclass(frozen=True)
class HandedIn(Event):
    answers: Mapping[str, tuple[Disposition, str]] = field(default_factory=dict)
    heard: Sequence[Feedback] = ()


@dataclass(frozen=True)
class Checked(Event):
    results: Mapping[tuple[str, str], Result]
    """By phase and name."""


@dataclass(frozen=True)
class Failed(Event):
    reason: str


@dataclass(frozen=True)
class Built(Event):
    pass


@dataclass(frozen=True)
class Reviewed(Event):
    round: Round
    usage: Usage | None = None


@dataclass(frozen=True)
class Signalled(Event):
    name: str
    reason: str = ""


@dataclass(frozen=True)
class Asked(Event):
    pass


@dataclass(frozen=True)
class Advanced(Event):
    pass


@dataclass(frozen=True)
class PreApproved(Event):
    pass


# Content that moves under the evidence


@dataclass(frozen=True)
class Changed(Event):
    """What `phase` was judged on no longer holds, so the project goes back to its checks."""

    phase: str
    reason: str


@dataclass(frozen=True)
class Reopened(Event):
    """The forge has work for the builder: red CI, a comment or a conflict. Keyed by an id of each."""

    items: Mapping[str, str]


# A person's decisions


@dataclass(frozen=True)
class Approved(Event):
    gate: str
    digest: str
    by: str
    channel: str
    comment: str | None = None
    signature: str | None = None


@dataclass(frozen=True)
class Amended(Event):
    """The document was edited at its gate, and the person there takes up that version."""


@dataclass(frozen=True)
class Rejected(Event):
    gate: str
    by: str
    comment: str


@dataclass(frozen=True)
class RolledBack(Event):
    phase: str
    by: str


@dataclass(frozen=True)
class Sent(Event):
    text: str
    by: str


@dataclass(frozen=True)
class Resumed(Event):
    pass


@dataclass(frozen=True)
class Skipped(Event):
    reason: str
    by: str


@dataclass(frozen=True)
class Abandoned(Event):
    by: str


# Facts that leave the position alone


@dataclass(frozen=True)
class Blocked(Event):
    reason: str
    until: str | None = None
    offer: str | None = None
    """A protocol that the project might move to."""


@dataclass(frozen=True)
class Configured(Event):
    harness: str | None
    budget_usd: float | None
    temporal: bool | None = None


@dataclass(frozen=True)
class Retargeted(Event):
    base: str
    by: str


@dataclass(frozen=True)
class Spent(Event):
    usage: Usage


@dataclass(frozen=True)
class Noted(Event):
    incidents: Sequence[str]


@dataclass(frozen=True)
class PullOpened(Event):
    pull: PullRecord


@dataclass(frozen=True)
class PullMerged(Event):
    number: int | None


@dataclass(frozen=True)
class RefreshAsked(Event):
    boundary: str


@dataclass(frozen=True)
class RefreshAcknowledged(Event):
    pass
