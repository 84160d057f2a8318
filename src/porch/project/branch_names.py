"""Gives a new project the names of its branches: by the conventions, and taken by no one."""

from contextlib import suppress

from porch.errors import PorchError, Refused
from porch.project import aside, conventions
from porch.project.copies import RecordCopy
from porch.project.location import thread_name
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.repo import branches
from porch.repo.layout import BUILDERS
from porch.status import names
from porch.status.model import BRANCH_PREFIX, Status


def refuse_base_with_records(base: str, others: list[RecordCopy]) -> None:
    """Work that grew from such a branch would bring that record into its own pull request."""
    for other in others:
        status = other.status
        if status.pull_branch and status.branch == base:
            raise Refused(
                f"{base} holds the record of project {status.id}, which is kept aside.",
                f"Build on its pull request, once that is open: --base {status.pull_branch}",
            )


def require_room_for_records(workspace: Workspace) -> None:
    """git cannot have both a branch `porch` and a branch `porch/records`."""
    repo = workspace.repo
    folder = names.RECORDS_BRANCH.partition("/")[0]
    if repo.git.tips(f"refs/heads/{folder}", f"refs/remotes/{repo.push_remote}/{folder}"):
        raise Refused(
            f"The branch {folder} leaves no room for {names.RECORDS_BRANCH}.",
            "Rename or delete it, here and on the remote.",
        )


def name_branches(
    workspace: Workspace, protocol: Protocol, status: Status, others: list[RecordCopy]
) -> None:
    """Give a new project its branch, and its pull request's, unless a person has used a name."""
    repo = workspace.repo
    # The ids `42` and `air-42` both ask for `air-42`.
    threads = {thread_name(other.status) for other in others}
    usual = names.builder_name(protocol.name, status.id)
    name = next(name for name in names.numbered(usual) if name not in threads)

    branch = _unused_by_projects(conventions.branch_name(workspace, protocol, status, name), others)
    if workspace.config.porch.record == "aside":
        require_room_for_records(workspace)
        _require_unused(workspace, branch, status.id)
        status.pull_branch = branch
        branch += aside.WORK_BRANCH_SUFFIX
    _require_unused(workspace, branch, status.id)
    status.branch = branch
    if status.worktree_name != name:
        status.worktree = name

    root = repo.main / BUILDERS / name
    if root.is_dir() and not root.is_symlink() and any(root.iterdir()):
        message = f"{root} exists, and is not project {status.id}'s worktree."
        raise Refused(message, "Move it out of the way.")


def name_pull_branch(
    workspace: Workspace, protocol: Protocol, status: Status, others: list[RecordCopy]
) -> None:
    """In planner mode the person's own branch holds the record, so another one is delivered."""
    if status.start:
        raise Refused(
            "porch.record is aside, and a project that is begun here would commit its record to "
            f"{status.base}.",
            "Begin it on a branch: `git switch -c NAME`.",
        )
    name = names.builder_name(protocol.name, status.id)
    branch = conventions.branch_name(workspace, protocol, status, name)
    if branch == status.branch:
        branch += "-pr"
    status.pull_branch = _unused_by_projects(branch, others)
    _require_unused(workspace, status.pull_branch, status.id)


def _unused_by_projects(branch: str, others: list[RecordCopy]) -> str:
    """A convention that leaves the id out can give two projects one name."""
    taken = {other.status.pull_branch or other.status.branch for other in others}
    return next(name for name in names.numbered(branch) if name not in taken)


def _require_unused(workspace: Workspace, branch: str, id: str) -> None:
    remote = workspace.repo.push_remote
    # A colleague may have pushed a name of the team's own kind since the last fetch.
    if remote and not branch.startswith(BRANCH_PREFIX):
        with suppress(PorchError):
            branches.fetch(workspace.repo, remote, branch)
    is_reserved = branch == names.RECORDS_BRANCH
    if is_reserved or workspace.repo.refs(f"refs/heads/{branch}", f"refs/remotes/*/{branch}"):
        message = f"The branch {branch} exists, and is not project {id}'s."
        raise Refused(message, "Rename or delete it, or give the project another id or title.")
