"""Starting a project in the current checkout, for planner mode."""

from typing import NamedTuple

from porch.actions.caller import Caller, project_action
from porch.project import task_copies
from porch.project.standing import Standing
from porch.project.start import start_in_place
from porch.project.task import Task
from porch.project.workspace import Workspace


class Started(NamedTuple):
    standing: Standing
    is_new: bool


@project_action("init")
def init(
    caller: Caller, workspace: Workspace, protocol: str, id: str, name: str, base: str | None = None
) -> Started:
    project, is_new = start_in_place(workspace, protocol, id, name, base)
    issue = project.record.status.issue
    if is_new and issue:
        task = Task(project.record.task(), issue)
        task_copies.keep(project, task, task_copies.survey(project, task, []))
    return Started(Standing(project), is_new)
