"""All that a project's page shows, read at one moment."""

from functools import cached_property
from typing import Literal

from porch.evidence import signatures
from porch.project.content import ProjectState
from porch.project.project import find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.repo.snapshot import digest
from porch.status.log import Moment
from porch.views import log, needs, progress, service, timeline
from porch.views.gate import GateSummary, summarize
from porch.views.log import LogPart
from porch.views.material import Material
from porch.views.needs import Need

GateStep = Literal["approve", "approve-edited", "recheck", "review", "mend"]
"""What can take a waiting gate forward. With `mend`, nothing can until the content is changed."""


class ProjectPage:
    def __init__(self, workspace: Workspace, id: str) -> None:
        self._project = find_project(workspace, id)
        self.standing = Standing(self._project)
        self.status = self.standing.status
        self.stages = progress.stages(self.standing.position)
        self.question = progress.question_digest(self.status)
        self.material = Material(self._project, self.standing)

    @property
    def task(self) -> str:
        return self._project.record.task()

    @cached_property
    def need(self) -> Need | None:
        state = service.state(self._project.workspace)
        return needs.need_of(self._project, self.standing, state, asks_policy=False)

    @property
    def timeline(self) -> list[Moment]:
        return timeline.moments(self._project, self.status)

    def log(self, *, after: str | None = None, before: str | None = None) -> LogPart:
        return log.read_part(self._project, after=after, before=before)

    @property
    def gate(self) -> str | None:
        """The name of the gate that waits."""
        if self.standing.state != "waiting":
            return None
        return self.status.waiting_gate()

    @cached_property
    def summary(self) -> GateSummary | None:
        if self._state is None:
            return None
        return summarize(self._project, self._state)

    @property
    def files_beside_document(self) -> str | None:
        """At a document's gate, the digest of all files, since the risk depends on them too."""
        state = self._state
        if state and state.protocol.judges_document(state.phase):
            return state.content.tree
        return None

    @property
    def version(self) -> str:
        """A digest that changes whenever the page would ask something else of its reader."""
        state = self._state
        standing = self.standing
        facts: list[object] = [standing.state, standing.next_command, self.question]
        facts.append(standing.is_looked_after)
        if state:
            log_length = len(self.status.log)
            facts = [state.gate_name, state.judged_digest(), state.evidence_holds, log_length]
            facts.append(self.files_beside_document)
        return digest([repr(facts).encode()])

    @cached_property
    def gate_step(self) -> GateStep:
        """Changed code has its checks run, and their results shown, before it can be approved."""
        state, summary = self._state, self.summary
        if state is None or summary is None or state.evidence_holds:
            return "approve"
        if state.can_amend:
            return "approve-edited" if summary.document.strip() else "mend"
        if any(check.result and check.result.outcome == "failed" for check in summary.checks):
            return "mend"
        if state.checks_pass and state.needs_new_review and not self.standing.is_looked_after:
            return "review"
        return "recheck"

    def why_approval_is_refused(self, *, has_key: bool) -> str | None:
        """Name what is wrong on this machine, whatever the content."""
        location = self._project.location
        if location.has_left_its_branch:
            return f"{location.root} is not on {location.branch}. Check it out there."
        must_sign = self._state is not None and self._state.content.signers is not None
        if must_sign and not has_key and not signatures.git_signing_key(location.repo):
            return (
                "Approvals here must be signed, and this page has no key. Start it with "
                "`--key FILE`, or set git's user.signingKey with gpg.format ssh."
            )
        return None

    @cached_property
    def _state(self) -> ProjectState | None:
        """Only a gate needs the content. The page and its digest come from this one snapshot."""
        if self.gate is None:
            return None
        return self.material.state
