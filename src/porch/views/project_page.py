"""All that a project's page shows, read at one moment."""

from functools import cached_property
from typing import Literal

from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.repo.snapshot import digest
from porch.views import log, progress
from porch.views.gate import GateSummary, summarize


class ProjectPage:
    def __init__(self, workspace: Workspace, id: str) -> None:
        self._project = find_project(workspace, id)
        self.standing = Standing(self._project)
        self.status = self.standing.status
        self.stages = progress.stages(self.standing.position)
        self.question = progress.question_digest(self.status)
        self.log = log.latest_entries(self._project)

    @property
    def task(self) -> str:
        return self._project.record.task()

    @property
    def next_command(self) -> str | None:
        """What a person types to go on, where no run will go on by itself."""
        standing = self.standing
        if standing.is_running or standing.next_command is None:
            return None
        return f"porch {standing.next_command} {standing.id}"

    @cached_property
    def summary(self) -> GateSummary | None:
        if self._state is None:
            return None
        return summarize(self._project, self._state)

    @property
    def version(self) -> str:
        """A digest that changes whenever the page would ask something else of its reader."""
        state = self._state
        facts: list[object] = [self.standing.state, self.question, self.next_command]
        if state:
            log_length = len(self.status.log)
            facts = [state.gate_name, state.judged_digest(), state.evidence_holds, log_length]
        return digest([repr(facts).encode()])

    @property
    def primary_button(self) -> Literal["approve", "approve-edited", "recheck"]:
        """Changed code has its checks run, and their results shown, before it can be approved."""
        state = self._state
        if state is None or state.evidence_holds:
            return "approve"
        if state.can_amend:
            return "approve-edited"
        return "recheck"

    @cached_property
    def _state(self) -> ProjectState | None:
        """Only a gate needs the content. The page and its digest come from this one snapshot."""
        if self.standing.state != "waiting":
            return None
        return content.state_at(self._project.location, self.standing.position)
