"""Keeps a shared project's worktree in step with the remote.

When workers in several clones run a project, the remote's branch is its record and each worktree
is a copy. A change counts once it is pushed. The lease says which remote commit it builds on.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from porch import process
from porch.errors import PorchError, Refused
from porch.locks import locked
from porch.project import guard
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.repo import branches
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.commits import BY_PORCH
from porch.repo.discard import Files, Reset, Restage, discard
from porch.repo.lease import Lease, end_lease, read_lease
from porch.repo.operands import literal
from porch.repo.own_branches import fetch_or_forget
from porch.status.model import BRANCH_PREFIX, Status
from porch.status.names import RECORDS_BRANCH, is_record

PATIENCE_SECONDS = 10
_NOT_BY_PORCH = ("--invert-grep", *BY_PORCH)


def is_on_temporal(status: Status) -> bool:
    """Whether workers run this project. Nothing else reads the record's key for that."""
    return status.temporal


def remote_of(workspace: Workspace) -> str:
    remote = workspace.repo.push_remote
    if remote is None:
        raise PorchError(
            "Workers share a project through a git remote, and this repository has none.",
            "Add one.",
        )
    return remote


def fetch(project: Project) -> None:
    """Fetch the project's branch, and its base too, since digests start at the merge base."""
    location = project.location
    fetch_or_forget(location.repo, remote_of(project.workspace), str(location.branch))
    fetch_base(project)


def fetch_base(project: Project) -> None:
    workspace = project.workspace
    remote = workspace.base_remote or remote_of(workspace)
    branches.fetch(workspace.repo, remote, str(project.location.base))


def fetch_all(workspace: Workspace, projects: list[Project]) -> None:
    """Fetch every project's branch and sync these. Out of reach of the remote, only warn."""
    workspace.asked_remote = True
    one_for_each_base = {project.location.base: project for project in projects}
    try:
        for pattern in _branch_patterns(workspace, projects):
            branches.fetch(workspace.repo, remote_of(workspace), pattern)
        for project in one_for_each_base.values():
            fetch_base(project)
    except PorchError as error:
        workspace.warn(f"Projects on Temporal may have moved on. {error.message}")
    for project in projects:
        try:
            sync_if_idle(project)
        except PorchError as error:
            workspace.warn(f"Project {project.id} may have moved on. {error}")


def _branch_patterns(workspace: Workspace, projects: list[Project]) -> list[str]:
    """Return patterns for these projects' branches, and for any that another clone has begun."""
    prefixes = {BRANCH_PREFIX}
    template = workspace.config.porch.conventions.branch
    if template:
        prefixes.add(template.strip().partition("{{")[0])
    patterns = [f"{prefix}*" for prefix in sorted(prefixes)]
    for project in projects:
        branch = str(project.location.branch)
        if project.location.owned and not branch.startswith(tuple(prefixes)):
            patterns.append(branch)
    if any(project.record.status.pull_branch for project in projects):
        patterns.append(RECORDS_BRANCH)
    return patterns


def sync_if_idle(project: Project) -> None:
    with suppress(BlockingIOError), _sync_lock(project):
        if project.location.has_worktree and not project.private.is_running:
            sync(project)


def sync(project: Project) -> Lease:
    """Make the worktree what was last fetched, keeping a person's edits. Needs the sync lock."""
    location = project.location
    git = location.git
    fetched = git.commit_of(f"refs/remotes/{remote_of(project.workspace)}/{location.branch}")
    before = _last_pushed(project, fetched)
    undo_unpushed(project, before)
    if fetched and fetched != before.commit:
        _move_keeping_edits(project, fetched)
        project.record.trust_commit(fetched)
    lease = Lease(fetched or before.commit, gone=fetched is None)
    if is_on_temporal(project.record.load()):
        lease.write(git)
    else:
        end_lease(git)
    return lease


def undo_unpushed(project: Project, lease: Lease) -> None:
    """Undo what the remote does not have, so that no later push carries it."""
    store = project.record.store
    if lease.stepping or store.guard:
        process.end_orphans(project.private.processes)
        if guard.is_in_use(project):
            store.end_run()
        else:
            store.lower_guard()
        project.private.open_turn.unlink(missing_ok=True)
        project.private.conversation.unlink(missing_ok=True)
    if lease.stepping:
        discard_work(project, lease.commit)
        lease._replace(stepping=False).write(project.location.git)
    else:
        _reset_records(project, lease.commit)
    project.record.trust_commit(lease.commit)


def discard_work(project: Project, commit: str) -> None:
    """Go back to a commit. What the worktree had is saved, in case it is wanted."""
    with project.location.git.locked() as git:
        restage = Restage(CheckArtifacts(git).paths(), project.record.paths())
        reset = Reset(str(project.location.branch), commit, files_too=True)
        reason = "work that was not pushed was undone"
        discard(git, project.private.folder.name, reason, restage, reset)


@contextmanager
def holding_sync_lock(project: Project, keep_waiting: Callable[[], bool]) -> Iterator[None]:
    """Keep every other porch in this clone from syncing the worktree."""
    with ExitStack() as stack:
        while True:
            with suppress(BlockingIOError):
                stack.enter_context(_sync_lock(project))
                break
            if not keep_waiting():
                raise _busy(project)
            process.pause(process.POLL_SECONDS)
        yield


@contextmanager
def pushed_or_undone(project: Project) -> Iterator[None]:
    """Sync, then let the block change the record and push it. If it fails, nothing is left."""
    with holding_sync_lock(project, process.countdown(PATIENCE_SECONDS)):
        if project.private.is_running:
            raise _busy(project)
        sync(project)
        try:
            yield
        except BaseException:
            lease = read_lease(project.location.git)
            if lease:
                undo_unpushed(project, lease)
            raise


def _last_pushed(project: Project, fetched: str | None) -> Lease:
    """Return the newest commit that the worktree and the remote are known to have shared."""
    git = project.location.git
    lease = read_lease(git)
    if lease is None:
        lease = Lease(git("merge-base", "HEAD", fetched or "HEAD"))
    if lease.stepping:
        return lease  # All that the worktree has beyond it is a killed worker's.
    _refuse_own_commits(project, lease.commit, fetched or lease.commit)
    if fetched and git.contains(fetched, "HEAD"):
        return Lease(git("merge-base", "HEAD", fetched))  # A person has pushed with plain git.
    return lease


def _refuse_own_commits(project: Project, *pushed: str) -> None:
    location = project.location
    git = location.git
    if git.merging() or git("rev-list", *_NOT_BY_PORCH, "HEAD", "--not", *pushed):
        raise Refused(
            f"{location.root} has a merge or commits that the workers cannot see.",
            f"Push them to {location.branch} with git, or drop them.",
        )


def _move_keeping_edits(project: Project, commit: str) -> None:
    location = project.location
    with location.git.locked() as git:
        # A record that was put back has a new time, and would pass for an edited file.
        git.attempt("update-index", "-q", "--refresh")
        moved = git.attempt("reset", "--quiet", "--keep", commit)
    if moved is None:
        raise Refused(
            f"{location.branch} has moved on, "
            f"and changes files that are edited in {location.root}.",
            "Move your edits out of the way, and try again.",
        )


def _reset_records(project: Project, commit: str) -> None:
    """Put the branch and the records back to a commit, and leave all other files as they are."""
    location = project.location
    if location.git("rev-parse", "HEAD") == commit and not _has_edited_records(project):
        return
    in_commit = location.git.fields(
        "ls-tree", "-z", "--name-only", commit, f"{location.directory}/"
    )
    paths = {*project.record.paths(), *filter(is_record, in_commit)}
    records = Files({path: location.git.blob(commit, path) for path in sorted(paths)})
    reset = Reset(str(location.branch), commit, files_too=False)
    reason = "a change to its record that was not pushed was undone"
    with location.git.locked() as git:
        discard(git, project.private.folder.name, reason, reset, records)
    for path, content in records.contents.items():
        if content is None:
            project.record.store.set_copy(path, None)


def _has_edited_records(project: Project) -> bool:
    location = project.location
    paths = (literal(location.directory), literal(location.thread))
    return bool(location.git("status", "--porcelain", "--", *paths))


def _sync_lock(project: Project) -> AbstractContextManager[object]:
    return locked(project.private.folder / "lease.lock", wait=False)


def _busy(project: Project) -> Refused:
    return Refused(
        f"A porch in this clone is working on project {project.id}.",
        "Wait for it, or use another clone.",
    )
