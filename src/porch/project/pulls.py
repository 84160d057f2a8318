"""Finds a project's pull request."""

from porch.forge.base import PullRequest
from porch.project.project import Project


def open_pull(project: Project) -> PullRequest | None:
    """Return the project's pull request, if it is open on a hosted forge."""
    pull = project.workspace.forge.find(str(project.location.pull_branch))
    if pull is None or pull.state != "open" or pull.number is None:
        return None
    return pull
