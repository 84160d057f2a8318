"""A project's change, documents, evidence and description, at any time in its life."""

from functools import cached_property
from typing import NamedTuple

from porch.agents import notes
from porch.agents.notes import Note
from porch.checks.proofs import prover
from porch.delivery import description
from porch.engine.position import DueCheck
from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.standing import Standing
from porch.review import measurements
from porch.status.proofs import Coverage
from porch.status.reviews import Round
from porch.views import finding_places
from porch.views.finding_places import Place
from porch.views.gate import CheckEvidence, check_evidence, state_as_landed
from porch.views.pull_request import PullRequestText


class Document(NamedTuple):
    phase: str
    path: str
    text: str


class PhaseChecks(NamedTuple):
    phase: str
    checks: list[CheckEvidence]
    outdated: list[str]
    """The names of those whose result is for other content than the present."""


class Material:
    def __init__(self, project: Project, standing: Standing) -> None:
        self._project = project
        self._standing = standing
        self._status = standing.status

    @cached_property
    def state(self) -> ProjectState:
        """Of work that has landed, this is the content as it came, whatever the base did since."""
        project = self._project
        if not self._status.finished or self._standing.is_unmerged:
            return content.state_at(project.location, self._standing.position)
        return state_as_landed(project)

    @property
    def diff(self) -> str:
        """The change, less records and the project's own documents."""
        files = self.state.content
        return files.diff(less=list(files.paths.values()))

    @property
    def documents(self) -> list[Document]:
        files = self.state.content
        found = []
        for phase in self.state.protocol.phases:
            if files.text(phase):
                found.append(Document(phase.title, files.paths[phase.id], files.text(phase)))
        return found

    @property
    def description(self) -> PullRequestText:
        project, state = self._project, self.state
        return PullRequestText(description.title(project, state), description.body(project, state))

    @property
    def checks(self) -> list[PhaseChecks]:
        """What the record has, phase by phase."""
        state = self.state
        found = []
        for phase in state.protocol.phases:
            of_phase = PhaseChecks(phase.title, [], [])
            for name, check in phase.checks.items():
                due = DueCheck(phase, name, check)
                result = state.recorded_result(due)
                if result is None:
                    continue
                of_phase.checks.append(check_evidence(self._project, due, result, state.proofs))
                if result.digest != due.digest(state.content):
                    of_phase.outdated.append(name)
            if of_phase.checks:
                found.append(of_phase)
        return found

    @property
    def measurements(self) -> list[str]:
        return measurements.lines(self.state.proofs)

    @cached_property
    def coverage(self) -> Coverage:
        """Its line numbers hold only for the change that was measured."""
        state = self.state
        proofs = state.proofs
        if proofs and proofs.coverage and proofs.digest == prover.digest(state, state.content):
            return proofs.coverage
        return Coverage()

    @property
    def notes(self) -> list[Note]:
        return notes.current(self._project, self._status)

    @property
    def latest_review(self) -> Round | None:
        for review in reversed(self._status.reviews):
            if not review.void and review.phase in self.state.protocol.ids:
                return review
        return None

    def places(self, review: Round | None) -> dict[str, Place]:
        if review is None:
            return {}
        return finding_places.places(self._project, self.state, review)
