"""What has become of each project that was to be merged."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from porch.errors import Busy, PorchError
from porch.project import landing
from porch.project.project import Project, find_project
from porch.project.workspace import Workspace
from porch.repo.base_move import Overtaken


class Outcome(NamedTuple):
    id: str
    result: Literal["landed", "sent back", "waiting", "refused"]
    """What waits passes by itself, what is sent back needs a run, and what is refused a person."""
    reason: str = ""
    hint: str = ""


class Outcomes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._approved: set[str] = set()
        self.by_id: dict[str, Outcome] = {}
        self.alone: list[Project] = []
        """The projects that are left to be merged one at a time, after the batches."""

    def begin(self, project: Project) -> None:
        """Note whether the project is approved, since only then can it be sent back."""
        if landing.awaits_merge(project.record.position()):
            self._approved.add(project.id)

    def add(self, outcome: Outcome) -> None:
        self.by_id[outcome.id] = outcome

    def add_error(self, id: str, error: Exception) -> None:
        if not isinstance(error, PorchError):
            reason = f"Project {id} is not merged: {type(error).__name__}: {error}"
            self.add(Outcome(id, "refused", reason, f"`porch merge {id}` tries it alone."))
        elif isinstance(error, Busy):
            self.add(Outcome(id, "waiting", error.message, error.hint))
        elif isinstance(error, Overtaken):
            reason = f"Project {id} is not merged: {error.message}."
            self.add(Outcome(id, "waiting", reason, error.hint or "Merge again."))
        elif self._is_back_at_work(id):
            self.add(Outcome(id, "sent back", error.message, error.hint))
        else:
            self.add(Outcome(id, "refused", error.message, error.hint))

    @contextmanager
    def catching(self, id: str) -> Iterator[None]:
        """Make any error of the block this project's outcome, so that it stops no other."""
        try:
            yield
        except Exception as error:
            self.add_error(id, error)

    def _is_back_at_work(self, id: str) -> bool:
        if id not in self._approved:
            return False
        with suppress(PorchError):  # The error at hand says more than a second one.
            position = find_project(self._workspace, id).record.position()
            if position.status.blocked or position.status.abandoned or position.past_merge:
                return False
            return not landing.awaits_merge(position)
        return False
