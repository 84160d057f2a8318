"""Finds and undoes what untrusted code must not do in a worktree. The guard calls this."""

import os

from porch.errors import PorchError
from porch.files import write_atomic
from porch.project.project import Project
from porch.repo.bases import fork_point
from porch.repo.git import NOT_INTO_SUBMODULES
from porch.status.names import PROJECTS, is_record
from porch.status.store import GuardNote

# The tags of `git ls-files -v` for assume-unchanged, for both marks, and for skip-worktree.
_HIDDEN_TAGS = ("h", "s", "S")


def undo(project: Project, guard: GuardNote, *, notes_too: bool) -> None:
    """Put the branch and the records back, and report each thing that had to be."""
    location = project.location
    # Outside a run, it may be a person who has switched branches.
    if location.has_worktree and guard.run is not None:
        _return_to_branch(project)
    project.record.store.restore(location.thread, notes_too=notes_too)
    # In a checkout that is the user's, only the project's own record is porch's to put back.
    if location.has_worktree:
        _restore_other_records(project, guard.tree)
        _unhide_files(project)


def _return_to_branch(project: Project) -> None:
    git = project.location.git
    branch = project.record.status.branch
    if branch is None or git.branch() == branch:
        return
    if not git.contains("HEAD", f"refs/heads/{branch}"):
        raise PorchError(
            f"{project.location.root} is no longer on {branch}.",
            f"Check it out there, then `porch run {project.id}`.",
        )
    with git.locked() as git:
        git("checkout", "--quiet", "-B", branch)
    project.record.store.report(f"the agent left the branch; its work was brought back to {branch}")


def _unhide_files(project: Project) -> None:
    """git can be told to overlook a file's edits. What is tested would then not be committed."""
    location = project.location
    hidden = b""
    for entry in location.git.fields("ls-files", "-v", "-z"):
        tag, _, path = entry.partition(" ")
        # A marked file that is absent belongs to a sparse checkout.
        if tag in _HIDDEN_TAGS and (location.root / path).exists():
            hidden += os.fsencode(path) + b"\0"
    if not hidden:
        return
    with location.git.locked() as git:
        git("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=hidden)
        git("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=hidden)


def _restore_other_records(project: Project, tree_before: str) -> None:
    """Other projects' records would be merged with this one's work."""
    location = project.location
    git = location.git
    folders = ("--", PROJECTS, "codev/state")
    edited = git.fields(
        "diff-index", NOT_INTO_SUBMODULES, "-z", "--name-only", tree_before, *folders
    )
    added = git.fields("ls-files", "-z", "--others", *folders)
    for path in edited + added:
        is_own = path.startswith(f"{location.directory}/") or path == location.thread
        if is_record(path) and not is_own:
            _restore_record(project, path, git.blob(tree_before, path))


def _restore_record(project: Project, path: str, true_content: bytes | None) -> None:
    root = project.location.root
    file = root / path
    if not file.parent.resolve().is_relative_to(root):
        return  # A link leads out of the worktree, and porch writes nothing there.
    present = None
    if file.is_file():
        present = file.read_bytes()
    if present == true_content:
        return
    if present is not None and present == _content_in_base(project, path):
        return  # An agent that merges the base brings in records as they are there.
    if true_content is None:
        file.unlink()
    else:
        write_atomic(file, true_content)
    project.record.store.report(f"an edit to {path} was undone")


def _content_in_base(project: Project, path: str) -> bytes | None:
    location = project.location
    bases = location.repo.base_refs(str(location.base))
    fork = fork_point(location.git, "HEAD", bases, None)
    if fork is None:
        return None
    return location.git.blob(fork, path)
