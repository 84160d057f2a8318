"""What the service does for one project. Each of these can be repeated after a kill."""

from porch import secret_scan
from porch.actions import run, workers
from porch.actions.caller import Caller, project_action
from porch.agents.launch import HarnessChoice
from porch.delivery import base_branch, merging
from porch.engine import events
from porch.errors import PorchError
from porch.files import write_atomic
from porch.project import guard, hosts, pushing, run_lock
from porch.project.project import find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run import handover, preflight, queueing
from porch.run.loop import RunLoop
from porch.run.options import RunOptions


@project_action("up")
def start(caller: Caller, workspace: Workspace, id: str, *, runs_here: bool) -> Standing:
    """Take a project out of the backlog, unless the forge now says that something holds it."""
    project = find_project(workspace, id)
    if runs_here:
        status = project.record.status
        protocol = project.record.pinned_protocol(status)
        preflight.require_all(workspace, protocol, HarnessChoice(status.harness))
    return Standing(queueing.leave_unless_held(project))


@project_action("up")
def give_to_workers(
    caller: Caller, workspace: Workspace, id: str, address: str | None, *, unblock: bool
) -> Standing:
    """Hand a project over. If the workers have it already, see that its workflow runs."""
    project = find_project(workspace, id)
    if unblock or not hosts.is_on_workers(project):
        return workers.hand_over(caller, workspace, id, RunOptions(), address).standing
    handover.start_workflow(project, address)
    return Standing(project)


@project_action("up")
def stop_workflow(caller: Caller, workspace: Workspace, id: str) -> None:
    hosts.connect(workspace).stop(id)


@project_action("up")
def look(caller: Caller, workspace: Workspace, id: str) -> Standing:
    """Take up news, policy and what a kill has cut short. A block stays.

    Of the workers' projects, this is for those that are approved, and so have no workflow.
    """
    if not hosts.is_on_workers(find_project(workspace, id)):
        return run.run(caller, workspace, id, RunOptions(), unblock=False)
    with hosts.open_for_decision(workspace, id) as project, run_lock.exclusively(project):
        loop = RunLoop(project)
        loop.reopen_for_news()
        loop.drive()
    hosts.host_of(project).wake(project)
    return Standing(project)


@project_action("up")
def take_in_base(caller: Caller, workspace: Workspace, id: str) -> None:
    """Give a project that a red base has blocked the newer one. Its checks then come first."""
    with hosts.open_for_decision(workspace, id) as project, run_lock.exclusively(project):
        guard.release(project)
        if project.record.load().fault != "base":
            return
        project.say("step", f"{project.location.base} has moved on, so the checks run again.")
        tip = project.location.git("rev-parse", base_branch.merge_target(project))
        merging.take_in_base(project, tip)
        project.record.apply(events.Resumed(), events.HandedIn())
        pushing.commit_and_push(project)


@project_action("up")
def note_trouble(caller: Caller, workspace: Workspace, id: str, error: PorchError) -> None:
    """Keep the reason why a project could not be moved, for the report."""
    write_atomic(workspace.private(id).trouble, secret_scan.masked(str(error)))
