"""Holds what the record says of a project's batch against the history of the base."""

from porch.audit.findings import add_once
from porch.audit.report import AuditReport
from porch.errors import first_few
from porch.evidence.batches import files_digest
from porch.project.content import ProjectState
from porch.repo.git import Git
from porch.repo.operands import is_object_id
from porch.status.model import Batch, BatchMember

_COMMITS_OF_ONE_MEMBER = 100
"""A rebase lands each project as many commits."""


def verify_landing(state: ProjectState, arrival: str, report: AuditReport) -> bool:
    """Say whether the commit `arrival` landed the work as part of the batch in its record."""
    batch = state.status.batch
    if batch is None:
        return False
    fault = _fault(state, batch, arrival)
    if fault:
        add_once(report.gaps, f"the record says that it was tested in a batch, but {fault}")
        return False

    behind = batch.members[batch.ids.index(state.status.id) + 1 :]
    git = state.content.git
    tips = set(state.content.base_tips.values()) or {arrival}
    missing = min((_not_landed(git, behind, arrival, tip) for tip in tips), key=len)
    if missing:
        add_once(
            report.notes,
            f"its batch landed only in part: it was tested with {first_few(missing)}, "
            f"which did not follow it into {state.content.base} as tested",
        )
    if batch.flaky:
        add_once(
            report.notes, "its batch failed once, and passed when the same files were tested again"
        )
    return True


def _fault(state: ProjectState, batch: Batch, arrival: str) -> str | None:
    git = state.content.git
    id = state.status.id
    if id not in batch.ids:
        return "does not list it among the members"
    if batch.digest != batch.members[-1].digest:
        return "the files that it says were tested are not those of the whole batch"
    if not is_object_id(batch.base) or not git.contains(arrival, batch.base):
        return f"the commit {arrival[:10]} does not build on the commit that it names"
    if files_digest(git, arrival) != batch.members[batch.ids.index(id)].digest:
        return f"the commit {arrival[:10]} has other files than its part of that batch"
    return None


def _not_landed(git: Git, members: list[BatchMember], start: str, tip: str) -> list[str]:
    """Return the first of these members that did not follow `start` as tested, and all after it."""
    order = ("--ancestry-path", "--topo-order", "--reverse")
    commits = [start, *git("rev-list", *order, f"{start}..{tip}", "--").split()]
    for place, member in enumerate(members):
        for index, commit in enumerate(commits[:_COMMITS_OF_ONE_MEMBER]):
            if files_digest(git, commit) == member.digest:
                commits = commits[index:]
                break
        else:
            return [later.id for later in members[place:]]
    return []
