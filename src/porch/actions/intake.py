"""Keeps the backlog in step with the forge and the remote."""

from collections.abc import Iterable

from porch.actions.caller import Caller, project_action
from porch.delivery import issue_notes
from porch.engine import events
from porch.project import guard, halts, hosts, landing, pushing, remote_sync
from porch.project.project import Project, find_project
from porch.project.workspace import Workspace
from porch.repo import branches
from porch.run import queueing
from porch.status.log import LogEvent
from porch.status.model import Status
from porch.views import service


@project_action("up")
def fetch_moved(caller: Caller, workspace: Workspace, statuses: Iterable[Status]) -> None:
    """Fetch those of these projects' branches and bases that have moved on the remote."""
    repo = workspace.repo
    wanted: dict[str | None, set[str | None]] = {}
    for status in statuses:
        wanted.setdefault(repo.push_remote, set()).add(status.branch)
        wanted.setdefault(repo.base_remote, set()).add(status.base)
    for remote, names in wanted.items():
        if remote is None:
            continue
        there = branches.remote_tips(repo.git, remote)
        here = repo.git.tips(*(f"refs/remotes/{remote}/{name}" for name in names))
        for name, commit in there.items():
            if name in names and here.get(f"refs/remotes/{remote}/{name}") != commit:
                branches.fetch(repo, remote, name)


@project_action("up")
def refresh_blockers(caller: Caller, workspace: Workspace, id: str) -> None:
    queueing.refresh_blockers(find_project(workspace, id))


@project_action("up")
def tell_issue(caller: Caller, workspace: Workspace, status: Status) -> None:
    """Say on a project's issue that work has begun, or is blocked, unless that has been said."""
    issue_notes.post_due(workspace, status)


@project_action("up")
def stop_if_closed(caller: Caller, workspace: Workspace, id: str) -> None:
    """Stop the work on an issue that is closed. All that the project has done is kept."""
    project = find_project(workspace, id)
    status = project.record.status
    if status.issue is None or _was_told_to_go_on(status):
        return
    if workspace.forge.issue(status.issue).is_open:
        return
    if workspace.base_remote:
        remote_sync.fetch_base(project)
    if landing.is_work_in_base(project, status):
        return  # Its own merge has closed it.
    reason = issue_notes.closed_reason(status)
    project.say("warning", f"It stops, since {reason}.")
    _record(project, events.Blocked(reason))


@project_action("up")
def resume_reopened(caller: Caller, workspace: Workspace, id: str) -> None:
    project = find_project(workspace, id)
    if service.is_closed(project.record.status):
        project.say("step", "Its issue is open again.")
        _record(project, events.Resumed(issue_notes.REOPENED))


def _was_told_to_go_on(status: Status) -> bool:
    """Whether a person has resumed the project since its issue was last found closed."""
    is_resumed = False
    for moment in reversed(status.log):
        if moment.event == LogEvent.RESUMED:
            is_resumed = moment.text != issue_notes.REOPENED
        elif moment.event == LogEvent.BLOCKED and moment.text == issue_notes.closed_reason(status):
            return is_resumed
    return False


def _record(project: Project, event: events.Event) -> None:
    if project.record.status.queued:
        queueing.record(project, event)
        return
    was_halted = halts.is_halted(project)
    halts.halt(project)  # Else the service would run it again as soon as it had stopped.
    try:
        hosts.host_of(project).stop(project)
        with hosts.open_for_decision(project.workspace, project.id) as project:
            guard.clear_up_after_kill(project)
            project.record.apply(event)
            pushing.commit_and_push(project)
    finally:
        if not was_halted:
            halts.lift(project)
