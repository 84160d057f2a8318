"""Handing projects to Temporal's workers, taking them back, and being such a worker.

An `address` is HOST:PORT; empty for the one in Temporal's configuration; or None for the one that
this clone used last.
"""

import threading
from typing import NamedTuple

from porch.actions.caller import Caller, project_action
from porch.project import halts, hosts, landing, remote_sync, task_copies
from porch.project.project import find_again
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run import handover, starting, worker_step
from porch.run.options import RunOptions
from porch.temporal.base import Workers
from porch.temporal.messages import StepRequest, StepResult


class Handover(NamedTuple):
    standing: Standing
    queue: str | None
    """None if the project is over, so that there was nothing to hand over."""


@project_action("run")
def reach_workers(caller: Caller, workspace: Workspace, address: str | None) -> None:
    """Before anything is made: see that the server answers, and learn of other clones' projects."""
    hosts.connect(workspace, address).require()
    remote_sync.fetch_all(workspace, [])


@project_action("run")
def hand_over(
    caller: Caller,
    workspace: Workspace,
    target: str | None,
    options: RunOptions,
    address: str | None,
) -> Handover:
    """Start a project if it is new, push it, and start or wake its workflow."""
    project = starting.find_or_start(workspace, target, options, runs_here=False)
    project = hosts.host_of(project).read(project)
    if landing.is_over(project, project.record.position()):
        return Handover(Standing(project), None)
    handover.give_to_workers(project, options)
    project = find_again(project)
    task_copies.warn_that_workers_lack_them(project)
    halts.lift(project)
    project.private.stop_expecting_run()
    return Handover(Standing(project), handover.start_workflow(project, address))


@project_action("run")
def take_back(caller: Caller, workspace: Workspace, id: str | None) -> bool:
    """Make a project this machine's again, and say whether it was the workers'."""
    if id:
        id = id.removeprefix("#")
    project = hosts.read_project(workspace, id)
    if not hosts.is_on_workers(project):
        return False
    handover.take_from_workers(project)
    return True


@project_action("worker")
def join_workers(caller: Caller, workspace: Workspace, address: str) -> Workers:
    """Return the connection from which a worker in this clone takes its steps."""
    workers = hosts.connect(workspace, address)
    workers.require()
    return workers


@project_action("worker")
def take_step(
    caller: Caller,
    workspace: Workspace,
    request: StepRequest,
    cancelled: threading.Event,
    *,
    last_attempt: bool = False,
) -> StepResult:
    """Move a project to its next pushed commit. If the last attempt fails too, block it."""
    return worker_step.take_step(workspace, request, cancelled, last_attempt)
