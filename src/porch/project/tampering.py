"""Finds and undoes what untrusted code must not do in a worktree. The guard calls this."""

import os
from pathlib import Path
from typing import NamedTuple

from porch.project import branch_repair
from porch.project.project import Project
from porch.repo import diffs
from porch.repo.bases import fork_point
from porch.repo.commits import commit_paths
from porch.repo.git import Git
from porch.status.names import PROJECTS, is_record
from porch.status.store import DECIDING_FILES, GuardNote

# The tags of `git ls-files -v` for assume-unchanged, for both marks, and for skip-worktree.
_HIDDEN_TAGS = ("h", "s", "S")

_STATUS_OF_RECORDS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignored", "--ignore-submodules=all"),
    *("--", PROJECTS, "codev/state"),
)
# In that output, for a file that is changed, in conflict, untracked or ignored.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


class _Changes(NamedTuple):
    in_files: set[str]
    staged: set[str]
    committed: set[str]


def undo(project: Project, guard: GuardNote, *, notes_too: bool) -> None:
    """Put the branch and the records back, and report each thing that had to be."""
    location = project.location
    # Outside a run, it may be a person who has switched branches.
    if location.has_worktree and guard.run is not None:
        branch_repair.put_right(project, guard)
    project.record.store.restore(location.thread, notes_too=notes_too)
    if location.has_worktree:
        _unhide_files(project)
    changes = _changed_records(location.git, guard)
    if guard.run is None:
        _report_own_in_git(project, changes)
    if location.has_worktree:
        _restore_other_records(project, guard, changes)
    else:
        _restore_neighbours(project, guard, changes)


def _changed_records(git: Git, guard: GuardNote) -> _Changes:
    """List the records of any project that may have changed since the guard went up."""
    status = git.fields(*_STATUS_OF_RECORDS)
    uncommitted, staged = set(), set()
    head = status[0].removeprefix("# branch.oid ")
    for entry in status:
        kind = entry[0]
        if kind in _FIELDS_BEFORE_PATH:
            path = entry.split(" ", _FIELDS_BEFORE_PATH[kind])[-1]
            uncommitted.add(path)
            if kind in "1u" and entry[2] != ".":
                staged.add(path)
    # A file that is as HEAD has it may still differ from what it was.
    since_snapshot = _records_between(git, guard.tree, head)
    return _Changes(
        in_files=since_snapshot.union(filter(is_record, uncommitted)),
        staged=since_snapshot.union(filter(is_record, staged)),
        committed=_records_between(git, guard.head or head, head),
    )


def _records_between(git: Git, old: str, new: str) -> set[str]:
    if old == new:
        return set()
    return {change.path for change in diffs.changes(git, old, new) if is_record(change.path)}


def _is_own(project: Project, path: str) -> bool:
    location = project.location
    return path.startswith(f"{location.directory}/") or path == location.thread


def _report_own_in_git(project: Project, changes: _Changes) -> None:
    """Report a forgery that was staged or committed, with the worktree's file left as it was.

    The note is committed with the true record, and that undoes it. A run's next commit does too.
    """
    store = project.record.store
    for name in DECIDING_FILES:
        path = f"{project.location.directory}/{name}"
        # To git, the index is the tree with no name.
        for tree, changed in (("", changes.staged), ("HEAD", changes.committed)):
            if path in changed and project.location.git.blob(tree, path) != store.read(path):
                store.report(f"an edit to {path} was undone")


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


def _restore_other_records(project: Project, guard: GuardNote, changes: _Changes) -> None:
    """Put back other projects' records, which would be merged with this one's work."""
    git = project.location.git
    in_git = changes.staged | changes.committed
    to_commit = []
    for path in sorted(changes.in_files | in_git):
        if _is_own(project, path):
            continue
        _restore_record(project, path, git.blob(guard.tree, path))
        if path in in_git:
            to_commit.append(path)
    message = project.record.message("edits to other records undone")
    if to_commit and commit_paths(git, to_commit, message):
        for path in changes.committed.intersection(to_commit):
            project.record.store.report(f"an edit to {path} was undone")


def _restore_neighbours(project: Project, guard: GuardNote, changes: _Changes) -> None:
    """Put back the records of other projects in the user's own checkout.

    Their own commands and the user's git go on meanwhile, so what either has written stays.
    """
    location = project.location
    for path in sorted(changes.in_files - changes.committed):
        if _is_own(project, path) or Path(path).name not in DECIDING_FILES:
            continue
        before = location.git.blob(guard.tree, path)
        if before is not None and not _was_written_by_porch(project, path):
            _restore_record(project, path, before)


def _was_written_by_porch(project: Project, path: str) -> bool:
    """Whether a file is as the private copy that porch makes with each write."""
    file = project.location.root / path
    if not file.is_file():
        return False
    present = file.read_bytes()
    for private in project.private.folder.parent.iterdir():
        copy = private / "copy" / path
        if copy.is_file() and copy.read_bytes() == present:
            return True
    return False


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
    reason = "an edit to another project's record was undone"
    project.record.store.replace_files({path: true_content}, reason)
    project.record.store.report(f"an edit to {path} was undone")


def _content_in_base(project: Project, path: str) -> bytes | None:
    location = project.location
    bases = location.repo.base_refs(str(location.base))
    fork = fork_point(location.git, "HEAD", bases, None)
    if fork is None:
        return None
    return location.git.blob(fork, path)
