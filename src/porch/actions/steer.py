"""Keeping a person in control of a run: messages, stopping it, and taking over."""

from typing import NamedTuple

from porch import process
from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, pass_on
from porch.agents.attach import attach_to_builder
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.project import guard, hosts, pushing, run_lock
from porch.project.shell import set_up_worktree, shell_for
from porch.project.workspace import Workspace
from porch.run.deciding import checked_message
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
    with hosts.deciding(workspace, id) as project:
        guard.clear_up_after_kill(project)
        status = project.record.load()
        if shown is not None and shown != question_digest(status):
            raise Refused(
                "The project has moved on since it was shown to you, so nothing is sent.",
                "Look again.",
            )
        if status.ended:
            raise Refused(f"Project {project.id} is over, so no builder would hear this.")
        project.record.apply(events.Sent(checked_message(text), workspace.repo.identity()))
        private = project.private
        if interrupt and private.is_running and private.open_turn.exists():
            private.ask_run_to("interrupt")
        pushing.save(project)
    return pass_on(project)


@project_action("stop")
def stop(caller: Caller, workspace: Workspace, id: str | None) -> Halt:
    project = hosts.read_project(workspace, id)
    return Halt(project.id, hosts.host_of(project).stop(project))


@project_action("attach")
def attach(caller: Caller, workspace: Workspace, id: str | None) -> Halt:
    """Stop any run, and lend the terminal to the builder's own interface until it is left."""
    project = hosts.open_project(workspace, id)
    if caller.channel != "terminal":
        hint = f"To steer without one: porch send {project.id} TEXT"
        raise PorchError("`porch attach` needs a terminal.", hint)
    if hosts.is_on_workers(project):
        hint = f"Bring it here: porch run {project.id} --temporal off"
        raise PorchError("The conversation is on a worker.", hint)
    was_running = run_lock.stop_run(project)
    attach_to_builder(project)
    return Halt(project.id, was_running)


@project_action("dev")
def run_dev_command(caller: Caller, workspace: Workspace, id: str | None) -> int:
    """Lend the terminal to `worktree.devCommand`, and return its exit status as a shell would."""
    project = hosts.open_project(workspace, id)
    command = workspace.config.worktree.dev_command
    if not command:
        hint = 'Set one in .codev/config.json: {"worktree": {"devCommand": "npm run dev"}}.'
        raise PorchError("There is no dev command.", hint)
    guard.clear_up_after_kill(project)
    state = project.state()
    with guard.raised(project, state, for_long=True) as guarded:
        set_up_worktree(project, state)
        project.say("step", f"{command}, in {project.location.root}")
        status = shell_for(guarded).interact(command)
    return process.shell_status(status)
