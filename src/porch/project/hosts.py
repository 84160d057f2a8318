"""Where a project runs: on this machine, or on Temporal's workers. This is the seam between them.

Actions and views get their project from `read_project`, `open_project` or `open_for_decision`,
and so need not know which of the two it is.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

from porch.errors import PorchError, UnknownProject
from porch.extras import load_extra
from porch.project import catalog, remote_sync, run_lock, worktree
from porch.project.catalog import Listing
from porch.project.project import Project, find_again, find_project
from porch.project.workspace import Workspace
from porch.temporal.base import Wake, Workers


class Host(Protocol):
    def read(self, project: Project) -> Project:
        """Return the project as it now stands, as far as that can be known."""

    def open(self, project: Project) -> Project:
        """Return the project in a checkout, up to date and ready to be changed."""

    def deciding(self, project: Project) -> AbstractContextManager[None]:
        """Surround a person's decision, which the block records and pushes."""

    def wake(self, project: Project) -> Wake | None:
        """Tell whoever runs the project of a decision. None if no one needs telling."""

    def stop(self, project: Project) -> bool:
        """End the project's run, and say whether there was one."""


class ThisMachine:
    def read(self, project: Project) -> Project:
        return project

    def open(self, project: Project) -> Project:
        return worktree.check_out(project)

    def deciding(self, project: Project) -> AbstractContextManager[None]:
        return nullcontext()

    def wake(self, project: Project) -> None:
        """A waiting run watches the record itself."""

    def stop(self, project: Project) -> bool:
        return run_lock.stop_run(project)


class TemporalWorkers:
    def read(self, project: Project) -> Project:
        remote_sync.fetch_all(project.workspace, [project])
        return find_again(project)

    def open(self, project: Project) -> Project:
        remote_sync.fetch(project)
        remote_sync.sync_if_idle(worktree.check_out(find_again(project)))
        return find_again(project)

    def deciding(self, project: Project) -> AbstractContextManager[None]:
        return remote_sync.pushed_or_undone(project)

    def wake(self, project: Project) -> Wake:
        poll_seconds = project.workspace.config.porch.temporal.poll
        try:
            woken = connect(project.workspace).wake(project.id)
        except PorchError as error:
            # The decision is pushed, and stands whatever happens here.
            return Wake(project.id, False, poll_seconds, error.message.splitlines()[0])
        return Wake(project.id, woken, poll_seconds)

    def stop(self, project: Project) -> bool:
        had_workflow = connect(project.workspace).stop(project.id)
        had_step_here = run_lock.stop_run(project)
        return had_workflow or had_step_here


def is_on_workers(project: Project) -> bool:
    return project.location.owned and remote_sync.is_on_temporal(project.record.status)


def host_of(project: Project) -> Host:
    if is_on_workers(project):
        return TemporalWorkers()
    return ThisMachine()


def read_project(workspace: Workspace, id: str | None) -> Project:
    project = find_anywhere(workspace, id)
    return host_of(project).read(project)


def open_project(workspace: Workspace, id: str | None) -> Project:
    project = find_anywhere(workspace, id)
    return host_of(project).open(project)


@contextmanager
def open_for_decision(workspace: Workspace, id: str | None) -> Iterator[Project]:
    """Open a project for a person's decision. On the workers, one that is not pushed is undone."""
    project = open_project(workspace, id)
    with project.private.deciding(), host_of(project).deciding(project):
        yield project


def read_all(workspace: Workspace) -> Listing:
    listing = catalog.find_all(workspace)
    if _fetch_shared(workspace, listing):
        return catalog.find_all(workspace)
    return listing


def connect(workspace: Workspace, address: str | None = None) -> Workers:
    """Return the way to the repository's workers. See `temporal/client.py` for `address`."""
    url = workspace.repo.remotes[remote_sync.remote_of(workspace)]
    client = load_extra("porch.temporal.client:TemporalClient", "temporal")
    workers: Workers = client(url, workspace.repo.private / "temporal-address", address)
    return workers


def find_anywhere(workspace: Workspace, id: str | None) -> Project:
    try:
        return find_project(workspace, id)
    except UnknownProject:
        # Where some projects are shared, another clone may have started this one.
        if not _fetch_shared(workspace, catalog.find_all(workspace)):
            raise
    return find_project(workspace, id)


def _fetch_shared(workspace: Workspace, listing: Listing) -> bool:
    """Ask the remote if any project is shared, and say whether one is."""
    copies = [copy for copy in listing.copies if remote_sync.is_on_temporal(copy.status)]
    if copies:
        remote_sync.fetch_all(workspace, [Project(workspace, copy) for copy in copies])
    return bool(copies)
