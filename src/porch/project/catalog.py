"""Finds projects. Every worktree holds copies of many records; only the owner's copy counts."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from porch.errors import PorchError, UnknownProject
from porch.project import clones
from porch.project.copies import CopySearch, RecordCopy, guarded_copy
from porch.project.workspace import Workspace
from porch.repo.git import Git
from porch.status.index import Index
from porch.status.model import BRANCH_PREFIX
from porch.status.names import PROJECTS, RECORDS_BRANCH, builder_name, canonical, may_belong_to


class Listing(NamedTuple):
    copies: list[RecordCopy]
    errors: list[PorchError]
    """What is wrong with the projects that cannot be read."""


def find(workspace: Workspace, id: str | None) -> RecordCopy:
    """Return the true copy of a project's record. With no id, the project is implied."""
    if id is None:
        return _implied(workspace)
    guarded = guarded_copy(workspace.repo, workspace.private(id).folder)
    if guarded:
        return guarded

    def wants_folder(name: str) -> bool:
        return may_belong_to(name, id)

    search = CopySearch(workspace.repo)
    found = list(search.in_checkouts(wants_folder))
    if not search.broken and not any(copy.owned for copy in _with_id(found, id)):
        found += search.on_branches(wants_folder, lambda branch: True)
    # People also give the name of the record's folder, such as `42-verbose-flag`.
    in_folder = [copy for copy in found if copy.directory == f"{PROJECTS}/{id}"]
    copies = _with_id(found, id)
    if in_folder and not copies:
        return find(workspace, in_folder[0].status.id)
    readable = [copy for copy in copies if copy.directory not in search.broken]
    if readable:
        spelt_alike = [copy for copy in readable if copy.status.id == id]
        return _true_copy(workspace, spelt_alike or readable)
    for error in search.broken.values():
        raise error
    if clones.fetch_branches_of(workspace, id):
        return find(workspace, id)
    hint = 'See `porch list`, or start it with `porch run ID --task "..."`.'
    remote = workspace.repo.push_remote
    if workspace.config.porch.record == "aside" and remote:
        fetch = f"git fetch {remote} {RECORDS_BRANCH}:refs/remotes/{remote}/{RECORDS_BRANCH}"
        hint += f" If it landed from another clone: `{fetch}`."
    raise UnknownProject(f"There is no project {id!r} in {workspace.repo.main}.", hint)


def find_if_any(workspace: Workspace, id: str) -> RecordCopy | None:
    try:
        return find(workspace, id)
    except UnknownProject:
        return None


def find_all(workspace: Workspace) -> Listing:
    index = Index(workspace.repo.private)
    search = CopySearch(workspace.repo, index.parse)
    copies: dict[str, list[RecordCopy]] = defaultdict(list)
    # Branches are slow to read, so those of projects that need no further look are passed over.
    settled_directories = set()
    settled_branches = set()
    for copy in search.in_checkouts(lambda name: True):
        copies[copy.directory].append(copy)
        status = copy.status
        if copy.owned or status.finished:
            settled_directories.add(copy.directory)
            usual_branch = BRANCH_PREFIX + builder_name(status.protocol, status.id)
            settled_branches.add(status.branch or usual_branch)

    def wants_folder(name: str) -> bool:
        return f"{PROJECTS}/{name}" not in settled_directories

    def wants_branch(name: str) -> bool:
        return name not in settled_branches

    for copy in search.on_branches(wants_folder, wants_branch):
        copies[copy.directory].append(copy)
    index.save()
    for private in workspace.repo.private.glob("projects/*"):
        guarded = guarded_copy(workspace.repo, private)
        if guarded:
            copies[guarded.directory] = [guarded]
            search.broken.pop(guarded.directory, None)
    readable = sorted(copies.keys() - search.broken.keys())
    true_copies = [_true_copy(workspace, copies[directory]) for directory in readable]
    return Listing(true_copies, list(search.broken.values()))


def in_this_worktree(workspace: Workspace, copies: list[RecordCopy]) -> list[RecordCopy]:
    """Return those that own the linked worktree in which the command was given."""
    here = workspace.repo.here
    if here == workspace.repo.main:
        return []
    return [copy for copy in copies if copy.owned and copy.root == here]


def _implied(workspace: Workspace) -> RecordCopy:
    """The project of the worktree that we are in, or else the only unfinished one."""
    id = os.environ.get("PORCH_PROJECT_ID")
    if id:
        return find(workspace, id)
    listing = find_all(workspace)
    here = _unfinished_if_any(in_this_worktree(workspace, listing.copies))
    if len(here) == 1:
        return here[0]
    if listing.errors:
        raise listing.errors[0]  # The project that is meant may be one of those.
    candidates = _unfinished_if_any(listing.copies)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        hint = 'Start one with `porch run "what to do"`.'
        raise UnknownProject("There is no project here yet.", hint)
    ids = ", ".join(copy.status.id for copy in candidates[:10])
    raise PorchError(f"There are {len(candidates)} projects here.", f"Name one, such as: {ids}.")


def _unfinished_if_any(copies: list[RecordCopy]) -> list[RecordCopy]:
    unfinished = [copy for copy in copies if not copy.status.ended]
    return unfinished or copies


def _with_id(copies: Iterable[RecordCopy], id: str) -> list[RecordCopy]:
    return [copy for copy in copies if canonical(copy.status.id) == canonical(id)]


def _true_copy(workspace: Workspace, copies: list[RecordCopy]) -> RecordCopy:
    # A person may have taken the branch from the project's worktree, to check it out elsewhere.
    has_rivals = sum(copy.owned and copy.root is not None for copy in copies) > 1

    def rank(copy: RecordCopy) -> tuple[object, ...]:
        checked_out = copy.root is not None
        in_linked_worktree = checked_out and copy.root != workspace.repo.main
        return (
            checked_out and copy.owned,  # The project's own checkout is where it is worked on.
            has_rivals and _is_on_its_branch(copy),
            has_rivals and copy.owned and in_linked_worktree,
            not in_linked_worktree,  # Other projects' worktrees hold it as of their start.
            copy.status.updated_at or "",
            checked_out,  # Of equal copies, one that can be changed as it is;
            not copy.owned,  # and else the base's, so that a merged project is not revived.
        )

    return max(copies, key=rank)


def _is_on_its_branch(copy: RecordCopy) -> bool:
    return copy.root is not None and Git(copy.root).branch() == copy.status.branch
