"""Opening or updating the pull request by hand."""

from porch.actions.caller import Caller, project_action
from porch.delivery import publishing
from porch.forge.base import PullRequest
from porch.project import guard, hosts, pushing
from porch.project.workspace import Workspace


@project_action("pr")
def publish(caller: Caller, workspace: Workspace, id: str | None) -> PullRequest:
    project = hosts.open_project(workspace, id)
    guard.wait_until_idle(project)
    pull = publishing.publish(project, project.state())
    pushing.commit_and_push(project, f"record PR #{pull.number}")
    return pull
