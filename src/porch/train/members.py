"""A project that rides in the train, and the chain of merges that a batch of them makes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from porch.errors import Busy
from porch.evidence.batches import files_digest
from porch.forge.base import PullRequest
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import branches
from porch.repo.base_move import Overtaken


@dataclass(eq=False)
class Member:
    """A finished project whose evidence holds on its own branch. The train has its run lock."""

    project: Project
    state: ProjectState
    work: str
    """The tip of its own branch. If its record is kept aside, the pull request has another."""
    pull: PullRequest
    pending_ci: Busy | None = None

    @property
    def id(self) -> str:
        return self.project.id


class Link(NamedTuple):
    """The base as it would be with one member, and all that are ahead of it."""

    member: Member
    commit: str
    """A merge that is made only to be tested, with no hook and no signature."""
    digest: str


class MemberFailed(Exception):
    """An error that concerns one member, and lets the others go on."""

    def __init__(self, member: Member, error: Exception) -> None:
        super().__init__(member.id)
        self.member = member
        self.error = error


@contextmanager
def on_behalf_of(member: Member) -> Iterator[None]:
    """Raise an error of the block as this member's. Overtaken concerns the whole batch."""
    try:
        yield
    except Overtaken:
        raise
    except Exception as error:
        raise MemberFailed(member, error) from error


def chain_of(members: Sequence[Member], base: str) -> list[Link]:
    """Merge the members onto `base` in order, and pass over each that does not fit."""
    chain: list[Link] = []
    tip = base
    for member in members:
        git = member.project.location.git
        with on_behalf_of(member):
            tree = approved_merge(member.state, member.work, tip)
            if tree and member.pull.head != member.work:
                tree = branches.merged_tree(git, tip, member.pull.head)
            if tree is None:
                continue
            parents = ("-p", tip, "-p", member.pull.head)
            tip = git("commit-tree", "--no-gpg-sign", "-m", f"Try {member.id}", *parents, tree)
            chain.append(Link(member, tip, files_digest(git, tip)))
    return chain


def approved_merge(state: ProjectState, work: str, onto: str) -> str | None:
    """Return the tree of `work` merged onto a commit, if that adds exactly the approved change."""
    content = state.content
    tree = branches.merged_tree(content.git, onto, work)
    if tree and content.is_change(onto, tree, content.change):
        return tree
    return None
