"""A project's worktree: getting it back, staging its work, and removing it."""

import shutil

from porch.checks.links import symlinked_files
from porch.errors import Refused
from porch.project.content import ProjectState
from porch.project.project import Project, find_again
from porch.repo import branches, snapshot, worktrees
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.discard import Target
from porch.repo.git import Git, literal
from porch.repo.repository import BUILDERS
from porch.repo.salvage import Save

_CACHES = ("turn", "copy", "reviews", "baseline", "shown")


def check_out(project: Project) -> Project:
    """Give a project that is only on its branch a worktree."""
    location = project.location
    repo = location.repo
    branch = location.branch
    if location.is_checked_out:
        return project
    if not location.owned or branch is None:
        message = f"Project {project.id} is on {location.ref}, which is not checked out."
        raise Refused(message, "Pull it first.")
    root = repo.main / BUILDERS / branch.rpartition("/")[2]
    # A guard that is up belongs to a worktree that has been deleted.
    project.record.store.lower_guard()
    owner = project.private.folder.name
    if repo.git.commit_of(f"refs/heads/{branch}"):
        worktrees.add_worktree(repo, root, owner, branch)
    else:
        worktrees.add_worktree(repo, root, owner, "-b", branch, str(location.ref))
    if location.ref != f"refs/heads/{branch}" and repo.push_remote:
        branches.catch_up(Git(root), repo.push_remote, branch)
    return find_again(project)


def stage_everything(project: Project, state: ProjectState, git: Git) -> None:
    """Stage the work, the documents and the record, but nothing that a check has made."""
    even_if_ignored = [*state.content.paths.values(), *project.record.paths()]
    snapshot.stage(git, exclude=CheckArtifacts(git).paths(), including=even_if_ignored)


def remove(project: Project, *also: Target) -> Save | None:
    """Remove the worktree and its caches. Return the save of what was nowhere else, if any was."""
    location = project.location
    owner = project.private.folder.name
    save = worktrees.remove_worktree(location.repo, location.root, owner, *also)
    for name in _CACHES:
        shutil.rmtree(project.private.folder / name, ignore_errors=True)
    return save


def has_staged_changes(git: Git) -> bool:
    """Whether `git commit` would have anything to do. A merge always counts."""
    if git.merging():
        return True
    options = ("--cached", "--quiet", "--ignore-submodules=none")
    return git.attempt("diff-index", *options, "HEAD") is None


def unstage_linked_files(project: Project) -> None:
    """An agent can force a linked file such as `.env` into git. Take it out before it is judged."""
    location = project.location
    main = location.repo.main
    links = []
    for path in symlinked_files(main, project.workspace.config):
        file = location.root / path
        if file.is_symlink() and file.readlink() == main / path:
            links.append(path)
    if not links or not location.has_worktree:
        return
    if location.git.fields("ls-files", "-z", "--", *map(literal, links)):
        with location.git.locked() as git:
            git("update-index", "--force-remove", "--", *links)
