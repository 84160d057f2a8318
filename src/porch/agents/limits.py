"""Notes of which harnesses are at a usage limit. All of a clone's projects share them.

A note only saves launches. Without it, the next launch finds the limit out again.
"""

import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from porch.files import write_atomic
from porch.harness.base import Fault
from porch.project.workspace import Workspace

UNKNOWN_RESET = timedelta(minutes=30)
"""How long a usage limit is taken to last if it does not say when it ends."""


class Limit(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    harness: str
    message: str
    noted_at: AwareDatetime
    until: AwareDatetime

    @property
    def reason(self) -> str:
        return f"{self.harness} has reached its usage limit ({self.message})"


def folder(workspace: Workspace) -> Path:
    return workspace.repo.private / "limits"


def note(workspace: Workspace, harness: str, fault: Fault) -> Limit:
    """Tell the other projects of a limit that a launch has met, and return it."""
    now = datetime.now(UTC)
    # A time that is already past would make a waiting run ask again without a pause.
    soonest = now + timedelta(seconds=5)
    until = soonest + UNKNOWN_RESET
    if fault.until:
        until = max(fault.until, soonest)
    message = " ".join(fault.message.split())[:500]
    limit = Limit(harness=harness, message=message, noted_at=now, until=until)
    write_atomic(_file(workspace, harness), limit.model_dump_json())
    return limit


def current(workspace: Workspace, harness: str) -> Limit | None:
    """Return the harness's limit, if one is noted and has not ended."""
    try:
        limit = Limit.model_validate_json(_file(workspace, harness).read_bytes())
    except (OSError, ValidationError):
        return None
    if limit.until <= datetime.now(UTC):
        return None
    return limit


def remove(workspace: Workspace, limit: Limit) -> None:
    """Remove a note that has proved wrong, unless a newer one has replaced it."""
    if current(workspace, limit.harness) == limit:
        _file(workspace, limit.harness).unlink(missing_ok=True)


def _file(workspace: Workspace, harness: str) -> Path:
    # A custom harness may have any name, such as one with a slash.
    digest = hashlib.sha256(harness.encode()).hexdigest()
    return folder(workspace) / f"{digest[:16]}.json"
