"""Gives a project to the workers, and takes it back. A pushed record says which it is."""

from porch.agents import turn
from porch.delivery import base_branch
from porch.engine import events
from porch.errors import Refused
from porch.project import guard, hosts, pushing, remote_sync, run_lock
from porch.project.commits import commit_record
from porch.project.project import Project
from porch.repo.lease import Lease, end_lease
from porch.run import committing
from porch.run.options import RunOptions
from porch.status.model import BRANCH_PREFIX


def give_to_workers(project: Project, options: RunOptions) -> None:
    """Push a record that says so. A blocked project gets new attempts."""
    project = hosts.open_project(project.workspace, project.id)
    if not hosts.is_on_workers(project):
        _share(project, options)
    elif project.record.status.blocked or options.changes_settings:
        with remote_sync.pushed_or_undone(project):
            _record_handover(project, options)


def start_workflow(project: Project, address: str | None) -> str:
    """Start or wake the workflow of a project that the workers have, and return their queue."""
    workers = hosts.connect(project.workspace, address)
    times = project.workspace.config.porch.temporal
    workers.start(project.id, str(project.location.branch), times.heartbeat, times.poll)
    return workers.queue


def take_from_workers(project: Project) -> None:
    """The push takes the lease from any worker, and the workflow ends when it next looks."""
    with hosts.open_for_decision(project.workspace, project.id) as project:
        project.record.apply(events.Configured(None, None, temporal=False))
        pushing.commit_and_push(project, "taken off Temporal")
        end_lease(project.location.git)


def _share(project: Project, options: RunOptions) -> None:
    location = project.location
    is_codevs = str(location.branch).startswith(BRANCH_PREFIX)
    has_own_branch = project.record.status.worktree_name is not None or is_codevs
    if not location.has_worktree or not has_own_branch:
        message = f"Project {project.id} has no branch and worktree of its own."
        raise Refused(message, "Run it here.")
    with run_lock.exclusively(project):
        turn.recover_turn(project, options.choice)
        guard.release(project)
        base_branch.fetch_and_catch_up(project)
        _refuse_what_workers_cannot_see(project)
        commit_record(project)
        pushing.push(project)
        Lease(location.git("rev-parse", "HEAD")).write(location.git)
        try:
            _record_handover(project, options)
        finally:
            if not remote_sync.is_on_temporal(project.record.load()):
                end_lease(location.git)


def _refuse_what_workers_cannot_see(project: Project) -> None:
    location = project.location
    state = project.state()
    if committing.has_work_to_commit(project, state):
        message = f"{location.root} has uncommitted work, which no worker would see."
        raise Refused(message, "Commit it first.")
    remote = project.workspace.base_remote or remote_sync.remote_of(project.workspace)
    if not location.git.contains(f"refs/remotes/{remote}/{location.base}", state.content.fork):
        message = f"Project {project.id} builds on commits that no worker has."
        raise Refused(message, f"Push {location.base} first.")


def _record_handover(project: Project, options: RunOptions) -> None:
    happened: list[events.Event] = [
        events.Configured(options.harness, options.budget_usd, temporal=True)
    ]
    if project.record.load().blocked:
        happened.append(events.Resumed())
    project.record.apply(*happened)
    pushing.commit_and_push(project, "handed to Temporal")
