"""The pull request as it would be written now."""

from typing import NamedTuple

from porch.delivery import description
from porch.project.project import find_project
from porch.project.workspace import Workspace


class PullRequestText(NamedTuple):
    title: str
    body: str


def pull_request_text(workspace: Workspace, id: str | None) -> PullRequestText:
    project = find_project(workspace, id)
    state = project.state()
    return PullRequestText(description.title(project, state), description.body(project, state))
