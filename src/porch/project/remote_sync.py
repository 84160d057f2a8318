"""A project on Temporal is shared between clones: the remote's branch is its record, and a worktree is a copy."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from porch import process
from porch.errors import PorchError, Refused
from porch.files import write_atomic
from porch.locks import locked
from porch.project import catalog
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.repo import branches, snapshot
from porch.repo.git import literal
from porch.repo.lease import Lease, end_lease, read_lease

PATIENCE_SECONDS = 10
_BY_PORCH = ("--extended-regexp", r"--grep=^chore\(porch\): ", "--grep=^Porch-Project: ")
_this_thread = threading.local()


def remote_of(workspace: Workspace) -> str:
    if not (remote := workspace.repo.push_remote):
        raise PorchError(
            "Workers share a project through a git remote, and this repository has none.",
            "Add one.",
        )
    return remote


def fetch(project: Project) -> None:
    """The base too, since digests are taken from the merge base."""
    remote = remote_of(project.workspace)
    if not branches.fetch(project.repo, remote, str(project.branch)):
        project.git.attempt("update-ref", "-d", f"refs/remotes/{remote}/{project.branch}")
    branches.fetch(project.repo, project.workspace.base_remote or remote, str(project.base))


def fetch_all(workspace: Workspace, known: list[catalog.Found]) -> None:
    """For reading, which goes on with what the clone has if the remote is out of reach."""
    workspace.asked_remote = True
    shared = [Project(workspace, it) for it in known if it.status.temporal]
    try:
        remote = remote_of(workspace)
        branches.fetch(workspace.repo, remote, "builder/*")
        for base in {str(project.base) for project in shared}:
            branches.fetch(workspace.repo, workspace.base_remote or remote, base)
    except PorchError as error:
        workspace.warn(f"Projects on Temporal may have moved on. {error.message}")
    for project in shared:
        try:
            level_if_idle(project)
        except PorchError as error:
            workspace.warn(f"Project {project.id} may have moved on. {error}")


def level_if_idle(project: Project) -> None:
    with suppress(BlockingIOError), locked(project.private / "lease.lock", wait=False):
        if project.has_worktree and not project.running:
            level(project)


def level(project: Project) -> Lease:
    """Make the worktree what was last fetched, keeping a person's edits. The caller has it to itself."""
    git, branch = project.git, project.branch
    theirs = git.commit_of(f"refs/remotes/{remote_of(project.workspace)}/{branch}")
    before = read_lease(git) or Lease(git("merge-base", "HEAD", theirs or "HEAD"))
    if not before.stepping:
        if git.merging() or git(
            "rev-list",
            "--invert-grep",
            *_BY_PORCH,
            "HEAD",
            "--not",
            before.commit,
            theirs or before.commit,
        ):
            raise Refused(
                f"{project.root} has a merge or commits that the workers cannot see.",
                f"Push them to {branch} with git, or drop them.",
            )
        before = (
            Lease(git("merge-base", "HEAD", theirs))
            if theirs and git.contains(theirs, "HEAD")
            else before
        )
    withdraw(project, before)
    if theirs and theirs != before.commit:
        with git.changing() as changing:
            if changing.attempt("reset", "--quiet", "--keep", theirs) is None:
                hint = "Move your edits out of the way, and try again."
                raise Refused(
                    f"{branch} has moved on, and changes files that are edited in {project.root}.",
                    hint,
                )
    lease = Lease(theirs or before.commit, gone=not theirs)
    lease.write(git) if project.load().temporal else end_lease(git)
    return lease


def withdraw(project: Project, lease: Lease) -> None:
    """Undo what is not pushed, so that no later push carries it."""
    git = project.git
    if lease.stepping or project.store.guard:
        process.end_orphans(project.registry)
        project.store.lower_guard()
        for name in ("turn.json", "conversation.json"):
            (project.private / name).unlink(missing_ok=True)
    if lease.stepping:
        discard(project, lease.commit)
        Lease(lease.commit, lease.gone).write(git)
        return
    records = ("--", literal(project.directory), literal(project.thread))
    if git("rev-parse", "HEAD") != lease.commit or git("status", "--porcelain", *records):
        paths = project.records()
        with git.changing() as changing:
            changing("reset", "--quiet", "--mixed", lease.commit)
        for path in {*paths, *project.records()}:
            data = git.blob(lease.commit, path)
            project.store.remove(path) if data is None else write_atomic(project.root / path, data)


def discard(project: Project, commit: str) -> None:
    """Go back to a commit. What the worktree had stays in a reflog, in case it is wanted."""
    with project.git.changing() as git:
        snapshot.stage(git, leaving=project.litter(), including=project.records())
        kept = git("commit-tree", "-p", "HEAD", "-m", "Work that was not pushed", git("write-tree"))
        git("update-ref", "--create-reflog", f"refs/porch/{project.private.name}/unpushed", kept)
        git("checkout", "--quiet", "--force", "-B", str(project.branch), commit)


@contextmanager
def holding(project: Project, patient: Callable[[], bool]) -> Iterator[None]:
    """Keep every other porch in this clone from levelling the worktree."""
    with ExitStack() as stack:
        while True:
            with suppress(BlockingIOError):
                stack.enter_context(locked(project.private / "lease.lock", wait=False))
                break
            if not patient():
                raise _busy(project)
            process.pause(process.POLL_SECONDS)
        yield


@contextmanager
def deciding(project: Project) -> Iterator[None]:
    """What is decided inside is pushed, or else it is gone."""
    if getattr(_this_thread, "deciding", False):
        yield
        return
    with holding(project, process.countdown(PATIENCE_SECONDS)):
        if project.running:
            raise _busy(project)
        level(project)
        _this_thread.deciding = True
        try:
            yield
        except BaseException:
            if lease := read_lease(project.git):
                withdraw(project, lease)
            raise
        finally:
            _this_thread.deciding = False


def _busy(project: Project) -> Refused:
    return Refused(
        f"A porch in this clone is working on project {project.id}.",
        "Wait for it, or use another clone.",
    )
