"""Giving a project to the workers, and taking it back."""

from porch.agents import turn
from porch.delivery import followup
from porch.engine import events
from porch.errors import Refused
from porch.project import guard
from porch.project import remote_sync as shared
from porch.project.project import Project
from porch.repo import branches
from porch.repo.lease import Lease, end_lease
from porch.run import committing
from porch.run.run import RunOptions


def is_over(project: Project) -> bool:
    found = project.found
    history = not found.owned and (found.status.finished or not found.root)
    return found.status.abandoned or history or project.merged_for_good(project.position())


def give(project: Project, order: RunOptions) -> Project:
    """Push a record that says so. As with any `porch run`, a blocked project gets new attempts."""
    project = Project.open(project.workspace, project.id)
    status = project.load()
    if not status.temporal:
        _share(project, order)
    elif status.blocked or order.choice.harness or order.budget_usd:
        with shared.deciding(project):
            _configure(project, order)
    return project.reread()


def take_back(project: Project) -> Project:
    """The push takes the lease from any worker, and the workflow ends when it next looks."""
    project = Project.open(project.workspace, project.id)
    with shared.deciding(project):
        project.apply(events.Configured(None, None, temporal=False))
        project.save("taken off Temporal")
        end_lease(project.git)
    return project.reread()


def _share(project: Project, order: RunOptions) -> None:
    remote, branch = shared.remote_of(project.workspace), str(project.branch)
    if not project.has_worktree or not branch.startswith("builder/"):
        raise Refused(
            f"Project {project.id} is not on a builder/ branch in a worktree of its own.",
            "Run it here.",
        )
    with guard.exclusively(project):
        turn.recover(project, order.choice)
        guard.release(project)
        followup.sync(project)
        now = project.now()
        if committing.is_due(project, now):
            raise Refused(
                f"{project.root} has uncommitted work, which no worker would see.",
                "Commit it first.",
            )
        base = f"refs/remotes/{project.workspace.base_remote or remote}/{project.base}"
        if not project.git.contains(base, now.content.fork):
            raise Refused(
                f"Project {project.id} builds on commits that no worker has.",
                f"Push {project.base} first.",
            )
        project.commit_record()
        branches.push(project.git.with_hooks(), remote, branch)
        Lease(project.git("rev-parse", "HEAD")).write(project.git)
        try:
            _configure(project, order)
        finally:
            if not project.load().temporal:
                end_lease(project.git)


def _configure(project: Project, order: RunOptions) -> None:
    resumed = [events.Resumed()] if project.load().blocked else []
    project.apply(
        events.Configured(order.choice.harness, order.budget_usd, temporal=True), *resumed
    )
    project.save("handed to Temporal")
