"""Takes secrets and large files out of the commits of a project that are not pushed yet."""

from collections.abc import Sequence

from porch import secret_scan
from porch.project import commits, leak_scan
from porch.project.leak_scan import Find
from porch.project.project import Project
from porch.repo import diffs, new_objects
from porch.repo.commits import author_of, message_of, tree_with
from porch.repo.discard import Reset, discard
from porch.status.names import is_record


def may_rewrite(project: Project) -> bool:
    """Say whether the checkout is on a branch made for the project, with no merge under way."""
    location = project.location
    if not location.has_worktree or project.record.status.worktree_name is None:
        return False
    git = location.git
    return git.branch() == location.branch and not git.merging()


def removable(project: Project, finds: Sequence[Find]) -> list[Find]:
    """Return the finds less those in the present record, which the branch cannot do without."""
    files = new_objects.files_of(project.location.git, "HEAD")
    records = {id for path, (_, id) in files.items() if is_record(path)}
    return [find for find in finds if find.source.id not in records]


def remove(project: Project, finds: Sequence[Find]) -> None:
    """Make the unpushed commits again without these finds. The worktree's files stay as they are.

    In each commit, a file with a find stays as the commit before has it.
    """
    git = project.location.git
    unwanted = {find.source.id for find in finds}

    def remake(commit: str, parents: list[str], has_new_parent: bool) -> str:
        entries = _replacements(project, commit, parents, unwanted)
        if not entries and not has_new_parent and commit not in unwanted:
            return commit
        tree = tree_with(git, commit, entries)
        message = message_of(git, commit)
        if commit in unwanted:
            message = secret_scan.masked(message)
        return commits.signed_commit(project, tree, parents, message, author_of(git, commit))

    # No decision is committed between the look at the branch and its move.
    with project.record.store.lock():
        head = git("rev-parse", "HEAD")
        tip = new_objects.remade(git, head, leak_scan.published(project), remake)
        reset = Reset(str(project.location.branch), tip, files_too=False)
        reason = "a secret or a large file was taken out of its commits"
        with git.locked() as changing:
            discard(changing, project.private.folder.name, reason, reset)


def _replacements(
    project: Project, commit: str, parents: list[str], unwanted: set[str]
) -> dict[str, str]:
    """Return `MODE ID` for each path at which the commit has an unwanted blob."""
    git = project.location.git
    before = {}
    if parents:
        before = new_objects.files_of(git, parents[0])
    entries = {}
    for path, (mode, id) in new_objects.files_of(git, commit).items():
        if id not in unwanted:
            continue
        if path in before:
            entries[path] = " ".join(before[path])
        elif is_record(path):
            # The record's being there is what makes a commit the project's.
            data = secret_scan.masked_bytes(git.raw("cat-file", "blob", id))
            entries[path] = f"{mode} {git('hash-object', '-w', '--stdin', stdin=data)}"
        else:
            entries[path] = f"{diffs.ABSENT} {id}"
    return entries
