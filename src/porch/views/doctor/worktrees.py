"""Where new worktrees go, and which of the present ones tools can cross into."""

from collections.abc import Iterator

from porch.project.workspace import Workspace
from porch.repo import places
from porch.views.doctor.findings import Diagnosis


def places_of_worktrees(workspace: Workspace) -> Iterator[Diagnosis]:
    repo = workspace.repo
    folder = places.folder_for_worktrees(repo, workspace.config.worktree.root)
    yield Diagnosis("worktrees", "ok", str(folder))
    inside = []
    for checkout in repo.checkouts():
        if repo.main in checkout.root.parents:
            inside.append(checkout.root)
    if not inside or not places.uses_searching_tools(repo):
        return
    for root in inside:
        text = f"{root} is inside the main checkout, so tools can cross between the two"
        yield Diagnosis("worktrees", "warning", text, "Move it out with `git worktree move`.")
