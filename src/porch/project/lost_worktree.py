"""Works out what has become of a project's worktree, before a new one is made."""

import os
import shlex
from itertools import count
from pathlib import Path

from porch.errors import Refused
from porch.project.project import Project
from porch.repo import marks, places, worktrees
from porch.repo.git import Git
from porch.repo.layout import BUILDERS, git_directory_of, leads_to
from porch.repo.repository import Registration, Repository


def obsolete_registrations(project: Project, branch: str, name: str) -> list[Registration]:
    """Return what git still has on file of the project's worktrees that are gone for good.

    Raises Refused, with the way to mend it, if a worktree is still there and may hold work.
    """
    repo = project.workspace.repo
    if repo.git.branch() == branch:
        raise _without_record(project, repo.main)
    obsolete = []
    for worktree in repo.registrations():
        mark = marks.read(worktree.git_directory)
        is_made_for_it = worktree.root.parent == repo.builders and worktree.root.name == name
        if mark:
            is_made_for_it = mark.id == project.id and not mark.given_up
        if not is_made_for_it and worktree.branch != branch:
            continue
        if not worktrees.is_half_made(repo, worktree.root):
            _refuse_if_still_there(project, worktree, branch, name)
        obsolete.append(worktree)
    return obsolete


def free_root(project: Project, name: str) -> Path:
    """Return the folder for the project's new worktree."""
    repo = project.workspace.repo
    folder = places.folder_for_worktrees(repo, project.workspace.config.worktree.root)
    _refuse_leftover(project, repo.main / BUILDERS / name)
    root = folder / name
    numbers = count(2)
    # Another repository may use the same folder, or a person may have taken the last worktree.
    while _is_taken(repo, root):
        root = folder / f"{name}-{next(numbers)}"
    return root


def _refuse_if_still_there(
    project: Project, worktree: Registration, branch: str, name: str
) -> None:
    repo = project.workspace.repo
    root = worktree.root
    if leads_to(root, worktree.git_directory):
        if worktree.branch == branch:
            raise _without_record(project, root)
        hint = f"Check it out there, then `porch run {project.id}`."
        raise Refused(f"{root} is not on {branch}.", hint)
    if (worktree.git_directory / "locked").exists():
        raise Refused(
            f"Project {project.id}'s worktree {root} is locked, and cannot be reached.",
            f"Bring it back, or give it up with `git worktree unlock {shlex.quote(str(root))}`.",
        )
    # A check that was running may have made a deleted folder again, for its cache.
    has_its_files = (root / project.location.directory).is_dir()
    if has_its_files and git_directory_of(root) is None:
        raise Refused(
            f"{root} has lost its link to this repository, with its files still there.",
            f"Run `git worktree repair` in {repo.main}, then `porch run {project.id}`.",
        )
    # When a repository is moved, so are the worktrees inside it.
    usual = repo.builders / name
    if not root.exists() and (usual / ".git").is_file() and git_directory_of(usual) is None:
        command = f"git worktree repair {shlex.quote(str(usual))}"
        raise Refused(
            f"Project {project.id}'s worktree has moved from {root} to {usual}.",
            f"Run `{command}` in {repo.main}, then `porch run {project.id}`.",
        )


def _without_record(project: Project, root: Path) -> Refused:
    directory = project.location.directory
    git = f"git -C {shlex.quote(str(root))}"
    command = f"{git} checkout HEAD -- {directory}"
    if Git(root).attempt("config", "--bool", "core.sparseCheckout") == "true":
        command = f"{git} sparse-checkout disable"
    return Refused(
        f"{root} is on project {project.id}'s branch, and lacks its record, {directory}.",
        f"Bring that back with `{command}`, then `porch run {project.id}`.",
    )


def _refuse_leftover(project: Project, usual: Path) -> None:
    """Refuse to pass over a folder that was the project's worktree, and may hold its work."""
    repo = project.workspace.repo
    root = Path(os.path.realpath(usual))
    if not _has_files(root) or repo.has_checkout(root) or worktrees.is_half_made(repo, root):
        return
    git_directory = git_directory_of(root)
    # A copy of a repository has the original's links, which are simply replaced.
    if usual.is_symlink() and git_directory and marks.read(git_directory):
        return
    what = "is not a worktree of this repository"
    if git_directory:
        what = f"belongs to another repository, whose git directory is {git_directory}"
    raise Refused(
        f"{root} {what}.",
        f"Move it out of the way. `porch run {project.id}` then makes a new worktree from the "
        "branch, without the edits in that folder that were never committed.",
    )


def _is_taken(repo: Repository, root: Path) -> bool:
    if worktrees.is_half_made(repo, root):
        return False
    if root.is_symlink():
        # In `.builders`, that is porch's link to a worktree that is gone.
        return root.parent != repo.builders or repo.has_checkout(root.resolve())
    return _has_files(root)


def _has_files(path: Path) -> bool:
    if path.is_dir():
        return any(path.iterdir())
    return path.exists()
