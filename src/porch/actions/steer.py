"""Keeping a person in control of a run: messages, stopping it, and taking over."""

from typing import NamedTuple

from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, tell_host
from porch.agents.attach import attach_to_builder
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.project import guard, halts, hosts, landing, pushing, run_lock
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.run import queueing
from porch.run.deciding import validated_message
from porch.views.progress import question_digest


class Halt(NamedTuple):
    id: str
    was_running: bool


@project_action("send")
def send(
    caller: Caller,
    workspace: Workspace,
    id: str,
    text: str,
    *,
    interrupt: bool = False,
    shown: str | None = None,
) -> Decision:
    """Tell the builder something. `shown` is the digest of the question that it answers."""
    with hosts.open_for_decision(workspace, id) as project:
        guard.clear_up_after_kill(project)
        status = project.record.load()
        if shown is not None and shown != question_digest(status):
            raise Refused(
                "The project has moved on since it was shown to you, so nothing is sent.",
                "Look again.",
            )
        if status.ended:
            raise _no_builder(project)
        project.record.apply(events.Sent(validated_message(text), workspace.repo.identity()))
        private = project.private
        if interrupt and private.is_running and private.open_turn.exists():
            private.ask_run_to("interrupt")
        pushing.commit_and_push(project)
    return tell_host(project)


def _no_builder(project: Project) -> Refused:
    id = project.id
    position = project.record.position()
    if landing.is_over(project, position):
        return Refused(f"Project {id} is over, so no builder would hear this.")
    return Refused(
        f"Project {id} is approved, so no builder would hear this.",
        f"`porch stop {id}` keeps the service from landing it, and "
        f"`porch rollback {id} {position.phase.id}` reopens the work.",
    )


@project_action("stop")
def stop(caller: Caller, workspace: Workspace, id: str | None) -> Halt:
    project = hosts.read_project(workspace, id)
    halts.halt(project)
    halts.note_stop(project)
    return Halt(project.id, hosts.host_of(project).stop(project))


@project_action("attach")
def attach(caller: Caller, workspace: Workspace, id: str | None) -> Halt:
    """Stop any run, and lend the terminal to the builder's own interface until it is left."""
    project = hosts.open_project(workspace, id)
    if not project.location.has_worktree:
        landing.require_place_for_agent(project)
    if caller.channel != "terminal":
        hint = f"To steer without one: porch send {project.id} TEXT"
        raise PorchError("`porch attach` needs a terminal.", hint)
    if hosts.is_on_workers(project):
        hint = f"Bring it here: porch run {project.id} --temporal off"
        raise PorchError("The conversation is on a worker.", hint)
    project = queueing.take_in_hand(workspace, project.id)
    was_running = run_lock.stop_run(project)
    attach_to_builder(project)
    return Halt(project.id, was_running)
