"""What a workflow and its workers say to each other. Running workflows hold these names."""

from dataclasses import dataclass
from typing import Literal

WORKFLOW = "porch-project"
ACTIVITY = "porch-step"
WAKE_SIGNAL = "wake"


@dataclass(frozen=True)
class StepRequest:
    id: str
    branch: str
    heartbeat_seconds: float
    poll_seconds: float
    waiting_at: str | None = None
    """The commit at which the project last needed a person."""


@dataclass(frozen=True)
class StepResult:
    state: Literal["moved", "waiting", "over"]
    waiting_at: str | None = None
