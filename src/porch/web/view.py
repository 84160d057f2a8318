"""All that a project's page shows, read at one moment."""

from functools import cached_property
from typing import Literal

from porch.project.project import Project, ProjectState
from porch.repo.snapshot import digest
from porch.status.model import Finding
from porch.views import overview
from porch.views.dossier import GateSummary, dossier
from porch.web import diff, progress


class View:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.standing = overview.standing(project)
        self.status = self.standing.status
        self.position = project.position(self.status)
        self.stages = progress.stages(self.position)
        self.next_command = progress.next_command(self.standing, self.position)
        self.question = progress.question_digest(self.status)
        self.log = progress.log_tail(project)

    @cached_property
    def now(self) -> ProjectState | None:
        """Only a gate needs the content. The page and its digest both come from this one snapshot."""
        if self.standing.state != "waiting":
            return None
        return ProjectState(
            self.position.protocol, self.status, self.project.measure(self.position)
        )

    @cached_property
    def dossier(self) -> GateSummary | None:
        return dossier(self.project, self.now) if self.now else None

    @cached_property
    def files(self) -> list[diff.File]:
        return (
            diff.parse(self.dossier.diff)
            if self.dossier and not self.position.phase.after_merge
            else []
        )

    @property
    def version(self) -> str:
        """Differs when the page would ask something else of its reader."""
        if self.now:
            facts = [
                self.now.gate_name,
                self.now.judged_digest(),
                self.now.evidence_holds,
                len(self.status.log),
            ]
        else:
            facts = [self.standing.state, self.question, self.next_command]
        return digest([repr(facts).encode()])

    @property
    def way_on(self) -> Literal["approve", "approve-edited", "recheck"]:
        """Changed code has its checks run, and their results shown, before it can be approved."""
        now = self.now
        if not now or now.evidence_holds:
            return "approve"
        edited = (
            now.stale_evidence
            and now.stale_evidence.phase == now.phase
            and now.protocol.judges_document(now.phase)
        )
        return "approve-edited" if edited else "recheck"

    def anchor(self, finding: Finding) -> str | None:
        """Where on the page a finding points."""
        for number, file in enumerate(self.files, 1):
            if file.path == finding.file:
                return (
                    f"change-{number}-{finding.line}"
                    if file.shows(finding.line)
                    else f"change-{number}"
                )
        return None
