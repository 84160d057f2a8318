"""Gives an open pull request the project's present title."""

from dataclasses import replace

from porch.delivery import description
from porch.errors import PorchError
from porch.locks import locked
from porch.project.content import ProjectState
from porch.project.project import Project


def retitle(project: Project) -> None:
    """Never fatal. It pushes nothing, so it is safe while an agent or a person is at work."""
    state = project.state()
    branch = project.location.pull_branch
    if branch is None or project.location.on_base:
        return
    title = description.title(project, state)
    try:
        forge = project.workspace.forge
        # A run that updates the description sends the title that it has read along with it.
        with locked(project.private.folder / "publish.lock"):
            pull = forge.find(branch)
            if pull and pull.state == "open" and pull.title != title:
                forge.update(pull, title, pull.body)
    except PorchError as error:
        project.workspace.warn(f"The pull request keeps its old title for now. {error.message}")


def renewed(project: Project, state: ProjectState, title: str) -> str:
    """Return the present title in place of one that porch wrote earlier. A person's stays.

    This makes up for a `retitle` that failed, was killed, or was done in another clone.
    """
    for subject in state.status.former_subjects:
        former_status = state.status.model_copy(update={"subject": subject})
        if title == description.title(project, replace(state, status=former_status)):
            return description.title(project, state)
    return title
