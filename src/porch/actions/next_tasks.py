"""Asking what to do next, in planner mode. That takes any step which needs no work."""

from porch.actions.caller import Caller, project_action
from porch.project.workspace import Workspace
from porch.run import planner, queueing
from porch.views.tasks import NextTasks, describe


@project_action("next")
def next_tasks(caller: Caller, workspace: Workspace, id: str | None) -> NextTasks:
    project = queueing.take_in_hand(workspace, id)
    outlook = planner.look_ahead(project)
    return describe(project, outlook.state, outlook.need)
