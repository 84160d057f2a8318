"""Gets what a project needs and the clone lacks: its branch, its base, history or keys.

An ordinary clone lacks none of these, and no remote is asked for it.
"""

from fnmatch import fnmatchcase

from porch.errors import PorchError, Refused
from porch.project.location import Location
from porch.project.workspace import Workspace
from porch.protocol.template import VARIABLE, fill
from porch.repo import branches, git_crypt, shallow
from porch.repo.discard import Decrypt, discard
from porch.status import names
from porch.status.model import BRANCH_PREFIX

_SAMPLE_RECORDS = [f"{names.PROJECTS}/1-a/{name}" for name in (names.STATUS_FILE, names.TASK_FILE)]


def fetch_branches_of(workspace: Workspace, id: str) -> bool:
    """Fetch a project's branches if `git fetch` would pass them over. Say whether it has any."""
    repo = workspace.repo
    remote = repo.push_remote
    if remote is None or id in workspace.ids_sought:
        return False
    if branches.tracks_every_branch(repo.git, remote):
        return False
    workspace.ids_sought.add(id)
    workspace.asked_remote = True
    try:
        on_remote = branches.remote_tips(repo.git, remote)
        wanted = [branch for branch in on_remote if _may_have_record(workspace, branch, id)]
        for branch in wanted:
            branches.fetch(repo, remote, branch)
    except PorchError as error:
        workspace.warn(f"Cannot see whether {remote} has project {id}. {error.message}")
        return False
    return bool(wanted)


def _may_have_record(workspace: Workspace, branch: str, id: str) -> bool:
    if branch == names.RECORDS_BRANCH:
        return True
    if branch.startswith(BRANCH_PREFIX):
        return names.is_named_after(branch.removeprefix(BRANCH_PREFIX), id)
    template = workspace.config.porch.conventions.branch
    if template is None:
        return False
    pattern = VARIABLE.sub("*", fill(template.strip(), {"id": id}))
    # A number, or the mark of a record that is kept aside, may follow.
    return fnmatchcase(branch, pattern) or fnmatchcase(branch, f"{pattern}-*")


def prepare_start(workspace: Workspace, base: str) -> None:
    """Refuse a repository that would encrypt the record, and join up a shallow clone's base."""
    repo = workspace.repo
    if git_crypt.protected(repo.git, _SAMPLE_RECORDS):
        raise Refused(
            "git-crypt would encrypt the project's record, which porch reads from commits.",
            "Add the line `codev/** !filter !diff` to the end of .gitattributes, and commit it.",
        )
    if workspace.base_remote is None:
        return
    try:
        branches.deepen(repo, workspace.base_remote, base)
    except PorchError as error:
        workspace.warn(f"Cannot fetch the history of {base}. {error.message}")


def fetch_history(workspace: Workspace, location: Location) -> None:
    """Fetch a base that the clone lacks, and the history back to where the project left it."""
    repo = workspace.repo
    is_shallow = bool(shallow.boundary(repo.git))
    if location.is_checked_out and not is_shallow:
        return
    remote = workspace.base_remote
    if remote is None or location.base is None or location.branch is None:
        return
    if not is_shallow and branches.tracks_every_branch(repo.git, remote):
        return
    try:
        if not repo.base_tips(location.base):
            branches.fetch(repo, remote, location.base)
        branches.deepen(repo, remote, location.base, location.branch)
    except PorchError as error:
        workspace.warn(f"Cannot fetch the history of {location.base}. {error.message}")


def follow_git_crypt(workspace: Workspace, location: Location, owner: str) -> None:
    """Decrypt a worktree once git-crypt is unlocked. Refuse a decrypted one while it is locked.

    `owner` is the name of the project's private folder.
    """
    if not location.has_worktree:
        return
    keys = git_crypt.key_folder(workspace.repo.git)
    if keys is None:
        # git would take each decrypted file for an edit.
        if git_crypt.has_shared_keys(location.git):
            raise Refused(
                f"git-crypt is locked, and {location.root} has its files decrypted.",
                f"Run `git-crypt unlock` in {workspace.repo.main}, and try again.",
            )
        return
    git_crypt.share_keys(keys, location.git)
    paths = git_crypt.still_encrypted(location.git)
    if paths:
        with location.git.locked() as git:
            discard(git, owner, "encrypted files were checked out again", Decrypt(paths))
