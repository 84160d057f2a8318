"""Writes into a member's record what it was tested with."""

from porch.engine import events
from porch.evidence import statements
from porch.evidence.batches import is_run_on_batch
from porch.project import content, pushing
from porch.project.commits import commit_record
from porch.project.content import ProjectState
from porch.repo.base_move import Overtaken
from porch.status.model import Batch, BatchMember
from porch.train import boarding
from porch.train.members import Link, Member
from porch.train.runs import Run, key_of


def record_batch(member: Member, base: str, chain: list[Link], run: Run) -> None:
    """Record and push that `chain` has passed, and give the member its new commit.

    A record that says so already is left alone, since each push starts the forge's CI again.
    """
    project = member.project
    state = project.state()
    has_other_files = content.changed_between(project.location, member.work, state.content.snapshot)
    if state.version != member.state.version or has_other_files:
        raise Overtaken(f"project {member.id} changed")

    batch = _batch_for(state, base, chain, run)
    if not _is_recorded(state, batch):
        state = project.record.apply(events.TestedTogether(batch), seen=state)
    commit_record(project, "tested with its batch")
    if not project.workspace.has_hosted_forge:
        pushing.push_if_possible(project)  # For a hosted forge, to publish is to push.
    published = boarding.as_published(project, state)
    member.state = state
    member.work = published.work
    member.pull = published.pull


def _batch_for(state: ProjectState, base: str, chain: list[Link], run: Run) -> Batch:
    checks = {}
    for due in filter(is_run_on_batch, state.due_checks):
        if key_of(due) in run.results:
            checks[due.name] = run.results[key_of(due)]
    members = [BatchMember(id=link.member.id, digest=link.digest) for link in chain]
    digest = chain[-1].digest
    return Batch(base=base, members=members, digest=digest, checks=checks, flaky=run.is_retry)


def _is_recorded(state: ProjectState, batch: Batch) -> bool:
    """Say whether the record has this batch, perhaps with members ahead that have since landed."""
    recorded = state.status.batch
    if recorded is None or recorded.digest != batch.digest:
        return False
    if recorded.members[-len(batch.members) :] != batch.members:
        return False
    if not state.content.git.contains(batch.base, recorded.base):
        return False
    for name, result in batch.checks.items():
        before = recorded.checks.get(name)
        if before is None or (before.rule, before.outcome) != (result.rule, result.outcome):
            return False
    if not state.content.signs_evidence:
        return True
    statement = statements.of_batch(state.status.id, recorded)
    return state.content.evidence_signer(recorded.signature, statement) is not None
