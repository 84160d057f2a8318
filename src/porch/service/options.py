"""What a caller asks of the service."""

from typing import NamedTuple

from porch.run.options import RunOptions


class ServiceOptions(NamedTuple):
    jobs: int = 4
    merges: bool = False
    once: bool = False
    budget_usd: float | None = None
    label: str | None = None
    for_issues: RunOptions = RunOptions()
    """How the issues with the label are queued."""
    temporal: str | None = None
    """The address of the workers' server, as in `actions/workers.py`. None is this machine."""
