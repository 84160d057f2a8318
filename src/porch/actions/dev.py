"""Starting the dev command in a project's worktree."""

from porch import process
from porch.actions.caller import Caller, project_action
from porch.errors import PorchError
from porch.project import guard, hosts
from porch.project.shell import set_up_worktree, shell_for
from porch.project.workspace import Workspace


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
