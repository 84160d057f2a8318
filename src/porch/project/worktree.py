"""A project's worktree: getting it back, staging its work, and removing it."""

import shutil
from functools import partial

from porch.checks import hook_files
from porch.checks.links import symlinked_files
from porch.errors import Refused
from porch.locks import locked
from porch.project import clones, landing, lost_worktree, outside
from porch.project.content import ProjectState
from porch.project.location import NoWorktree
from porch.project.project import Project, find_again
from porch.repo import branches, marks, places, submodule_checkouts, worktrees
from porch.repo.check_artifacts import CheckArtifacts
from porch.repo.discard import Restage, Target, discard
from porch.repo.git import Git
from porch.repo.layout import leads_to
from porch.repo.marks import Mark
from porch.repo.operands import literal
from porch.repo.repository import Registration
from porch.repo.salvage import Save
from porch.status.model import BRANCH_PREFIX

_CACHES = ("turn", "copy", "reviews", "baseline", "shown", "task-files")


def check_out(project: Project) -> Project:
    """Return the project in a checkout where it may be changed, which is made if need be."""
    clones.fetch_history(project.workspace, project.location)
    if _has_usable_checkout(project):
        _keep_mark_and_link(project)
        clones.follow_git_crypt(project.workspace, project.location, project.private.folder.name)
        return project
    with locked(project.private.folder / "checkout.lock"):
        project = find_again(project)  # Another command may have just made it.
        if not _has_usable_checkout(project):
            _add(project)
            project = find_again(project)
    if not project.location.has_worktree:
        raise NoWorktree(project.id)
    return project


def make_again(project: Project) -> Project:
    """Give a new worktree to a project that has just lost one, even if the base has its record."""
    with locked(project.private.folder / "checkout.lock"):
        _add(find_again(project))
        project = find_again(project)
    if not project.location.has_worktree:
        raise NoWorktree(project.id)
    return project


def made_for(project: Project) -> Mark | None:
    """Return the mark of the project's worktree, or None if that is a person's own."""
    location = project.location
    if not location.has_worktree:
        return None
    mark = marks.read(location.git.directory)
    if mark is None:
        return _mark_for_unmarked(project)
    if mark.id != project.id or mark.given_up:
        return None
    return mark


def taken_for_other_work(project: Project) -> tuple[Registration, Mark] | None:
    """Return a worktree that was made for the project and is on another branch, with its mark."""
    location = project.location
    repo = location.repo
    branch = project.record.status.branch
    for worktree in repo.registrations():
        mark = marks.read(worktree.git_directory)
        if mark is None and branch and worktree.root == repo.builders / _folder_name(project):
            mark = Mark(project.id, location.directory, branch, str(repo.main))
        if mark is None or mark.given_up or mark.id != project.id:
            continue
        if worktree.branch in (None, mark.branch) or not location.owned:
            continue
        if leads_to(worktree.root, worktree.git_directory):
            return worktree, mark
    return None


def give_up(project: Project, worktree: Registration, mark: Mark) -> None:
    """Leave the project's worktree to the person who has taken it for other work."""
    project.record.store.lower_guard()
    marks.write(worktree.git_directory, mark._replace(given_up=True))
    places.unlink(project.location.repo, worktree.root)


def _has_usable_checkout(project: Project) -> bool:
    location = project.location
    status = project.record.status
    if not location.is_checked_out:
        return False
    if location.is_in_anothers_worktree:
        raise Refused(
            f"Project {project.id} has no checkout. {location.root} is another project's "
            "worktree, with a copy of its record.",
            f"Check out {status.branch or 'the branch that it was begun on'}, and try again.",
        )
    if location.owned or status.ended or status.start or location.was_begun_here:
        return True
    if status.worktree_name is None:
        return True
    # The record got here with a merge. Unless it has moved on since, the work is on its branch.
    store = project.record.store
    on_branch = location.git.blob(f"refs/heads/{status.branch}", store.status_path)
    if on_branch != store.read(store.status_path):
        return True
    return landing.is_over(project, project.record.position())


def _add(project: Project) -> None:
    location = project.location
    repo = location.repo
    branch = location.branch
    is_a_copy = location.ref is not None and landing.is_only_a_copy(project)
    if is_a_copy and project.record.status.pull_branch:
        raise Refused(f"Project {project.id} has landed, and has no branch to change any more.")
    if branch is None or is_a_copy:
        message = f"Project {project.id} is on {location.ref}, which is not checked out."
        if str(location.ref).startswith(f"refs/heads/{BRANCH_PREFIX}"):
            raise Refused(message, f"Give that branch its name back: {branch}.")
        raise Refused(message, "Pull it first.")
    name = _folder_name(project)
    owner = project.private.folder.name
    obsolete = lost_worktree.obsolete_registrations(project, branch, name)
    root = lost_worktree.free_root(project, name)
    for old in obsolete:
        if not worktrees.is_half_made(repo, old.root):
            warning = f"{old.root} is no longer its worktree, so it gets a new one from {branch}."
            project.say("warning", warning)
        worktrees.forget_worktree(repo, old, owner)

    # A guard that is up belongs to a worktree that is gone.
    project.record.store.lower_guard()
    mark = Mark(project.id, location.directory, branch, str(repo.main))
    if repo.git.commit_of(f"refs/heads/{branch}"):
        worktrees.add_worktree(repo, root, owner, branch, mark=mark)
    else:
        worktrees.add_worktree(repo, root, owner, "-b", branch, str(location.ref), mark=mark)
    places.link(repo, name, root)
    if location.ref != f"refs/heads/{branch}" and repo.push_remote:
        # The new worktree has no hooks yet.
        plain_message = partial(project.record.message, f"level with {repo.push_remote}/{branch}")
        branches.catch_up(Git(root), repo.push_remote, branch, plain_message)


def _keep_mark_and_link(project: Project) -> None:
    """Mark a worktree from before there were marks, and restore a link that is lost or stale."""
    location = project.location
    mark = made_for(project)
    if mark is None:
        return
    if marks.read(location.git.directory) is None:
        marks.write(location.git.directory, mark)
    if location.root.parent != location.repo.builders:
        places.link(location.repo, _folder_name(project), location.root)


def _mark_for_unmarked(project: Project) -> Mark | None:
    """Adopt what the first release or Codev made: in `.builders`, for a builder's branch."""
    location = project.location
    branch = location.branch
    if location.root.parent != location.repo.builders or location.was_begun_here:
        return None
    if branch is None or not branch.startswith(BRANCH_PREFIX):
        return None
    return Mark(project.id, location.directory, branch, str(location.repo.main))


def _folder_name(project: Project) -> str:
    status = project.record.status
    name = status.worktree_name or status.branch or str(project.location.branch)
    return name.rpartition("/")[2]


def stage_everything(project: Project, state: ProjectState, git: Git) -> Save | None:
    """Stage the work, the documents and the record, but nothing that a check has made.

    Return the save of any version that was only staged.
    """
    if not project.location.has_worktree:
        raise NoWorktree(project.id)  # Any other checkout holds a person's own work.
    even_if_ignored = [*state.content.paths.values(), *project.record.paths()]
    restage = Restage(CheckArtifacts(git).paths(), even_if_ignored)
    save = discard(git, project.private.folder.name, "a staged version was replaced", restage)
    submodule_checkouts.note(git)
    return save


def remove(project: Project, *also: Target) -> Save | None:
    """Remove the worktree and its caches. Return the save of what was nowhere else, if any was."""
    location = project.location
    owner = project.private.folder.name
    outside.put_back_hooks(project)
    if location.repo.has_checkout(location.root):
        hook_files.remove_copies(location.repo, location.git)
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
