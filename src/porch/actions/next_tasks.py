"""Asking what to do next, in planner mode. That takes any step which needs no work."""

from porch.actions.caller import Caller, project_action
from porch.project import hosts
from porch.project.workspace import Workspace
from porch.run import planner
from porch.views.tasks import NextTasks, describe


@project_action("next")
def next_tasks(caller: Caller, workspace: Workspace, id: str | None) -> NextTasks:
    project = hosts.open_project(workspace, id)
    outlook = planner.look_ahead(project)
    return describe(project, outlook.state, outlook.need)
