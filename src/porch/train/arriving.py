"""Lands a batch that has passed, and whose members' records say so."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from porch import process
from porch.delivery import base_branch, merge_commits, merging
from porch.errors import Busy, PorchError, Refused
from porch.evidence.batches import files_digest
from porch.forge.base import PullRequest
from porch.project import landing
from porch.repo.base_move import Overtaken, landing_lock, move_base
from porch.train.members import Link, Member, chain_of, on_behalf_of

CHECKING_SECONDS = 600
"""After each merge, a forge checks every open pull request again, and may take them in turn."""


class MergeRefused(PorchError):
    """git or the forge will not land a member with its batch. Alone, it may."""


def land(base: str, chain: list[Link]) -> Iterator[Member]:
    """Yield each member once the base has its work."""
    # The records have changed since the test, and nothing else may have.
    rebuilt = chain_of([link.member for link in chain], base)
    if [link.digest for link in rebuilt] != [link.digest for link in chain]:
        raise Overtaken("a branch changed")
    if chain[0].member.project.workspace.has_hosted_forge:
        return _merge_in_order(base, rebuilt)
    return _move_base_once(base, rebuilt)


def _move_base_once(base: str, chain: list[Link]) -> Iterator[Member]:
    tip = base
    for link in chain:
        member = link.member
        with on_behalf_of(member):
            tree = member.project.location.git("rev-parse", f"{link.commit}^{{tree}}")
            pull = replace(member.pull, tested_with=tip)
            tip = merge_commits.new_base(member.project, member.state, pull, tree)

    lead = chain[0].member
    repo = lead.project.workspace.repo
    with landing_lock(repo):
        for link in chain:
            member = link.member
            with on_behalf_of(member):
                merging.require_project_unmoved(member.project, member.state, member.pull)
        with on_behalf_of(lead):
            merging.require_base_unmoved(lead.project, replace(lead.pull, tested_with=base))
            try:
                move_base(repo, lead.pull.base, base, chain[-1].commit, tip)
            except Overtaken:
                raise
            except PorchError as error:
                # Such as for an uncommitted file in the checkout of the base.
                raise MergeRefused(error.message, error.hint) from None

    for link in chain:
        member = link.member
        with on_behalf_of(member):
            if not landing.is_work_in_base(member.project, member.state.status):
                message = (
                    f"{member.pull.base} has moved, but lacks the work of project {member.id}."
                )
                raise Refused(message, f"See `porch status {member.id}`.")
        yield member


def _merge_in_order(base: str, chain: list[Link]) -> Iterator[Member]:
    tip = base
    for link in chain:
        member = link.member
        project = member.project
        pull = replace(member.pull, tested_with=tip)
        with on_behalf_of(member):
            try:
                outcome = _merge_once_ready(member, pull)
            except Refused as refusal:
                raise MergeRefused(refusal.message, refusal.hint) from None
            if outcome == "queued":
                raise Busy(f"#{pull.number} is in the merge queue of {pull.base}.")
            merging.verify_forges_merge(project, member.state, replace(pull, head=link.commit))
            git = project.location.git
            tip = git("rev-parse", base_branch.merge_target(project))
            is_as_tested = files_digest(git, tip) == link.digest
        project.say("good", f"Merged #{pull.number} into {pull.base}.")
        yield member
        if not is_as_tested:
            raise Overtaken(f"{pull.base} moved")


def _merge_once_ready(member: Member, pull: PullRequest) -> Literal["merged", "queued"]:
    """To give up here would leave the base with a part of the batch that was not tested alone."""
    has_time = process.countdown(CHECKING_SECONDS)
    while True:
        try:
            return merging.merge_as_tested(member.project, member.state, pull)
        except Busy:
            if not has_time():
                raise
            member.project.raise_if_stopped()
            member.project.say("step", f"The forge is still checking #{pull.number}.")
