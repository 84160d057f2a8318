"""What a caller asks of a run."""

from pathlib import Path
from typing import NamedTuple

from porch.agents.launch import HarnessChoice

DEFAULT_PROTOCOL = "pir"


class RunOptions(NamedTuple):
    protocol: str | None = None
    task: str | None = None
    base: str | None = None
    budget_usd: float | None = None
    harness: str | None = None
    builder_command: str | None = None
    task_folders: tuple[Path, ...] = ()
    """Where a relative path in the task may begin."""

    @property
    def choice(self) -> HarnessChoice:
        return HarnessChoice(self.harness, self.builder_command)

    @property
    def changes_settings(self) -> bool:
        """Whether it asks for anything that the record remembers for later runs."""
        return bool(self.harness or self.budget_usd)
