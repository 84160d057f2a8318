"""Verifies the merge that brought the work in: against its first parent, it adds only that work."""

from typing import NamedTuple

from porch.audit import batches
from porch.audit.report import AuditReport
from porch.errors import PorchError, first_few
from porch.evidence.digests import ContentDigests
from porch.project import content
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.bases import branch_point
from porch.repo.git import Git
from porch.repo.history import History
from porch.status.names import STATUS_FILE, is_record
from porch.status.text import parse_status


class _Work(NamedTuple):
    """One project's change, from the commit `fork` to `tip`."""

    fork: str
    tip: str


def verify(
    project: Project, history: History, state: ProjectState, arrival: str, report: AuditReport
) -> None:
    work = _Work(state.content.fork, state.content.tip)
    was_tested_in_batch = batches.verify_landing(state, arrival, report)
    if work.tip == arrival:
        return  # A squash or a rebase is itself the content that the approval is held against.
    merge = f"the merge {arrival[:10]}"
    unapproved = _unapproved(project, history, state, work, arrival)
    if unapproved:
        report.gaps.append(f"{merge} has changes that no one approved, in {first_few(unapproved)}")
        return
    changed = content.changed_between(project.location, work.tip, arrival)
    untested = [path for path in changed if state.content.is_code(path)]
    if untested and not was_tested_in_batch:
        others = f"changes that it was not tested with, in {first_few(untested)}"
        report.notes.append(f"{merge} joined the work to {others}")


def _unapproved(
    project: Project, history: History, state: ProjectState, work: _Work, arrival: str
) -> list[str]:
    """List the files in which a merge differs from its first parent plus all approved work."""
    location = project.location
    git = location.git
    before = history.parents(arrival)[0]
    if git.contains(before, work.fork):
        plain_merge = branches.merged_tree(git, before, work.tip)
        if plain_merge and not content.changed_between(location, plain_merge, arrival):
            return []

    works = [work]
    for path in history.changed_paths(before, arrival):
        is_a_record = is_record(path) and path.endswith(f"/{STATUS_FILE}")
        if is_a_record and path != project.record.store.status_path:
            works += _approved_work(project, history, state, arrival, path)
    expected = before
    for next_work in _in_order(git, works):
        expected, _ = branches.applied_tree(git, next_work.fork, next_work.tip, expected)
    return content.changed_between(location, expected, arrival)


def _approved_work(
    project: Project, history: History, state: ProjectState, arrival: str, record: str
) -> list[_Work]:
    """Return the work of another project that came in the same merge, if a gate approved it."""
    git = project.location.git
    tip = history.touching(arrival, record, limit=1)[0]
    fork = branch_point(git, tip, record)
    try:
        status = parse_status(history.read_file(tip, record) or b"", record)
    except PorchError:
        return []
    if fork is None:
        return []
    directory = record.rpartition("/")[0]
    digests = ContentDigests(
        project.location.repo, git, state.protocol, status, directory, None, tip
    )
    digests.fork = fork
    if any(gate.approved and gate.digest == digests.change for gate in status.gates.values()):
        return [_Work(fork, tip)]
    return []


def _in_order(git: Git, works: list[_Work]) -> list[_Work]:
    """Put each work after those that it builds on, and drop any that is part of another."""

    def is_part_of(work: _Work, other: _Work) -> bool:
        if work.tip == other.tip or git.contains(other.fork, work.tip):
            return False
        return git.contains(other.tip, work.tip) and git.contains(work.fork, other.fork)

    whole = [work for work in works if not any(is_part_of(work, other) for other in works)]
    return sorted(whole, key=lambda work: int(git("rev-list", "--count", work.fork, "--")))
