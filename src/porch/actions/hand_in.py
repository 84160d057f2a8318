"""Telling porch, in planner mode, what has been done."""

from porch.actions.caller import Caller, project_action
from porch.engine import events
from porch.errors import Refused
from porch.project import guard, hosts, pushing
from porch.project.check_settings import warn_of_idle_checks
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run import handing_in, queueing
from porch.status.model import PullRecord
from porch.status.times import timestamp


@project_action("done")
def done(caller: Caller, workspace: Workspace, id: str | None) -> Standing:
    """Run the checks, and take one step if they pass."""
    project = queueing.take_in_hand(workspace, id)
    warn_of_idle_checks(workspace, project.record.position().protocol)
    handing_in.hand_in(project)
    return Standing(project)


@project_action("gate")
def ask_gate(caller: Caller, workspace: Workspace, id: str | None) -> Standing:
    """Run the checks, and ask for the phase's gate if they pass."""
    project = queueing.take_in_hand(workspace, id)
    handing_in.hand_in(project, only_to_gate=True)
    return Standing(project)


@project_action("done")
def record_pull_request(
    caller: Caller, workspace: Workspace, id: str | None, number: int, branch: str
) -> Standing:
    project = hosts.open_project(workspace, id)
    guard.clear_up_after_kill(project)
    phase = project.record.load().phase
    pull = PullRecord(phase=phase, pr_number=number, branch=branch, created_at=timestamp())
    project.record.apply(events.PullOpened(pull))
    pushing.commit_and_push(project, f"record PR #{number}")
    return Standing(project)


@project_action("done")
def record_merge(caller: Caller, workspace: Workspace, id: str | None, number: int) -> Standing:
    project = hosts.open_project(workspace, id)
    guard.clear_up_after_kill(project)
    if all(pull.pr_number != number for pull in project.record.load().pr_history):
        hint = f"Record it first: `porch done {project.id} --pr {number} --branch BRANCH`."
        raise Refused(f"Project {project.id} has no record of PR #{number}.", hint)
    project.record.apply(events.PullMerged(number))
    pushing.commit_and_push(project, f"PR #{number} merged")
    return Standing(project)
