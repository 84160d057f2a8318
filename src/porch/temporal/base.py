"""What porch asks of Temporal. This file needs none of Temporal's libraries."""

from typing import NamedTuple, Protocol


class Wake(NamedTuple):
    """What came of telling the workers about a decision that is already pushed."""

    id: str
    woken: bool
    poll_seconds: float
    problem: str | None = None
    """Why the server could not be asked."""

    @property
    def message(self) -> str:
        if self.problem:
            late = f"The workers will see it within {self.poll_seconds:g} s."
            return f"It is pushed. {self.problem} {late}"
        if self.woken:
            return "The workers go on."
        return f"No workflow is running. To go on: porch run {self.id}"


class Workers(Protocol):
    """A repository's workers. Each project has one workflow, which hands its steps to them."""

    @property
    def queue(self) -> str: ...

    def require(self) -> None:
        """Raise unless the server answers, and knows the namespace."""

    def start(self, id: str, branch: str, heartbeat_seconds: float, poll_seconds: float) -> None:
        """Start the project's workflow, or wake it if it is running."""

    def wake(self, id: str) -> bool:
        """Make the workflow look at the branch, and say whether there is one."""

    def stop(self, id: str) -> bool:
        """End the workflow, and say whether there was one."""

    def is_running(self, id: str) -> bool: ...
