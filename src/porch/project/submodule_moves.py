"""A project's submodule moves: what the gate says of them, and which of them may not land."""

from collections.abc import Iterator
from pathlib import Path

from porch.errors import PorchError, Refused
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.repo import submodules
from porch.repo.branches import without_credentials
from porch.repo.submodules import Pointer


def warnings(project: Project, state: ProjectState) -> Iterator[str]:
    """Name each move, and those that `merge` will refuse, as far as is known with no network."""
    location = project.location
    # A sandboxed agent controls the settings of a repository in its worktree.
    may_look_inside = location.is_checked_out and project.workspace.sandbox is None
    for pointer in _pointers(state):
        if pointer.url is None:
            yield (
                f"{pointer.path} is added as a pointer to another repository's commit, and "
                ".gitmodules does not say where to fetch it, so porch will not merge it"
            )
            continue
        if pointer.has_new_url:
            yield f"the submodule {pointer.path} has a new URL in .gitmodules"
        move = f"the submodule {pointer.path} points to commit {pointer.commit[:10]}"
        if may_look_inside and submodules.looks_unpushed(location.root, pointer):
            yield (
                f"{move}, which is not pushed to any branch of its remote; "
                "porch will not merge it until others can fetch it"
            )
        else:
            yield f"{move}, whose content is not shown here"


def require_fetchable(project: Project, state: ProjectState) -> None:
    """Refuse a change after which a fresh clone could not check out a submodule."""
    refusal = f"Project {project.id} is not merged"
    for pointer in _pointers(state):
        if pointer.url is None:
            raise Refused(
                f"{refusal}: {pointer.path} points to another repository's commit, "
                "and .gitmodules does not say where to fetch it.",
                "Add it with `git submodule add`, or take it out with `git rm --cached`.",
            )
        url = submodules.absolute_url(pointer.url, _superproject_url(project))
        if _is_only_here(project, pointer, url):
            raise Refused(
                f"{refusal}: the URL of the submodule {pointer.path} is a folder that "
                "others do not have.",
                "Push it somewhere, and put that URL in .gitmodules.",
            )
        try:
            is_published = submodules.is_published(url, pointer.commit)
        except PorchError as error:
            raise Refused(
                f"{refusal}: the submodule {pointer.path} cannot be fetched. "
                f"{without_credentials(error).message}",
                "Put that right, and merge again.",
            ) from None
        if not is_published:
            raise Refused(
                f"{refusal}: the submodule {pointer.path} points to commit {pointer.commit[:10]}, "
                "which its remote does not have, so no one else could fetch it.",
                f"Push it from {project.location.root / pointer.path}, and merge again.",
            )


def _pointers(state: ProjectState) -> list[Pointer]:
    content = state.content
    return submodules.changed_pointers(content.git, content.fork, content.snapshot, content.entries)


def _superproject_url(project: Project) -> str:
    repo = project.workspace.repo
    remote = project.workspace.base_remote
    if remote is None:
        return str(repo.main)
    url = repo.remotes[remote]
    folder = submodules.local_folder(url)
    if folder is None:
        return url
    return str(repo.main / folder)


def _is_only_here(project: Project, pointer: Pointer, url: str) -> bool:
    folder = submodules.local_folder(url)
    if folder is None:
        return False
    repo = project.workspace.repo
    is_shared_between_machines = submodules.local_folder(_superproject_url(project)) is None
    if pointer.has_new_url and is_shared_between_machines:
        return True
    if not Path(folder).is_absolute():
        return True
    # These go with the worktree.
    places = [project.location.root, repo.common / "worktrees"]
    if project.location.root == repo.main:
        places = [repo.common / "worktrees"]
    return any(Path(folder).resolve().is_relative_to(place.resolve()) for place in places)
