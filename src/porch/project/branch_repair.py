"""Puts a worktree back on its project's branch, after whatever an agent did there with git."""

import os
import shlex

from porch.errors import PorchError, first_few
from porch.evidence.documents import usual_paths
from porch.project.project import Project
from porch.repo import branches, diffs, git_crypt, operations, snapshot, stashes
from porch.repo.commits import commit_tree
from porch.repo.discard import Abort, Reset, Restore, Target, discard
from porch.repo.git import Git
from porch.repo.operands import literal
from porch.status.names import is_record
from porch.status.store import GUARD_FILE, GuardNote

# These stay on the branch, and can be forgotten with the files as they are.
_IN_PLACE = ("cherry-pick", "revert", "am")


def put_right(project: Project, guard: GuardNote) -> None:
    """Leave the worktree on its branch, with the agent's work and no git command under way.

    After a kill or a check, it may be a person who has used git there. Then porch does only what
    undoes nothing, and else raises PorchError.
    """
    git = project.location.git
    branch = project.record.status.branch
    if branch is None:
        return
    is_agents = _has_agent_just_worked(project, guard)
    command = operations.unfinished_command(git, branch)
    is_on_branch = git.branch() == branch
    # A merge is left for porch's next commit to finish.
    if command and command != "merge" and is_agents:
        _end_command(project, branch, command)
    elif command and not is_on_branch:
        raise _under_way(project, branch, command)
    elif not is_on_branch:
        _return_to_branch(project, guard, branch, is_agents=is_agents)
    if is_agents:
        _take_back_stash(project, branch)
        _restore_documents(project, branch)
        _close_resolved_conflicts(git)
    # After a kill too, since the next push would publish them.
    if is_agents or project.private.open_turn.exists():
        _take_back_secrets(project, guard, branch)


def _has_agent_just_worked(project: Project, guard: GuardNote) -> bool:
    if guard.run != os.getpid():
        return False
    return project.private.open_turn.exists() or project.record.position().step == "review"


def _under_way(project: Project, branch: str, command: str) -> PorchError:
    root = project.location.root
    abort = shlex.join(["git", "-C", str(root), *operations.abort_arguments(command)])
    return PorchError(
        f"`git {command}` is under way on {branch} in {root}.",
        f"Finish it, or end it with `{abort}`, then `porch run {project.id}`.",
    )


def _end_command(project: Project, branch: str, command: str) -> None:
    git = project.location.git
    if command in _IN_PLACE:
        with git.locked() as changing:
            changing(command, "--quit")
        _report(project, f"the agent left `git {command}` unfinished; its files were kept")
        return
    head = git("rev-parse", "HEAD")
    edited = _edited_tree(git)
    reason = f"an unfinished `git {command}` was aborted"
    _discard(project, reason, Abort(command, branch))
    _carry_edits(project, head, edited)
    _report(project, f"the agent left `git {command}` unfinished; it was aborted")


def _return_to_branch(project: Project, guard: GuardNote, branch: str, *, is_agents: bool) -> None:
    git = project.location.git
    tip = git.commit_of(f"refs/heads/{branch}")
    if tip is None and branches.was_renamed_from(git, branch):
        with git.locked() as changing:
            changing("branch", "--move", branch)
        _report(project, f"the agent renamed the branch; it is {branch} again")
        return
    if tip is None and is_agents:
        tip = guard.head
    if tip and git.contains("HEAD", tip):
        with git.locked() as changing:
            changing("checkout", "--quiet", "-B", branch)
    elif tip and is_agents:
        _bring_back(project, branch, tip)
    else:
        raise PorchError(
            f"{project.location.root} is no longer on {branch}.",
            f"Check it out there, then `porch run {project.id}`.",
        )
    _report(project, f"the agent left the branch; its work was brought back to {branch}")


def _bring_back(project: Project, branch: str, tip: str) -> None:
    """Return from a commit that lacks some of the branch, with the agent's commits and edits."""
    git = project.location.git
    head = git.commit_of("HEAD")
    edited = _edited_tree(git)
    commit = tip
    if head and _is_agents_own_line(project, head, tip):
        commit = _joined(project, tip, head)
    _discard(project, f"the agent had left {branch}", Reset(branch, commit, files_too=True))
    # After `git checkout --orphan`, HEAD has no commit, and the files are still the branch's.
    _carry_edits(project, head or tip, edited)


def _is_agents_own_line(project: Project, head: str, tip: str) -> bool:
    """Say whether HEAD has commits beyond the branch and its base, all made in this worktree."""
    location = project.location
    bases = location.repo.base_refs(str(location.base))
    beyond = location.git("rev-list", head, "--not", tip, *bases, "--").split()
    return bool(beyond) and branches.commits_made_in(location.git).issuperset(beyond)


def _joined(project: Project, tip: str, head: str) -> str:
    """Return the commit that the branch goes on from, given the agent's commits at `head`."""
    git = project.location.git
    if git.attempt("merge-base", tip, head):
        tree = branches.merged_tree(git, tip, head)
        if tree:
            message = project.record.message("the agent's commits brought back")
            return commit_tree(git, tree, [tip, head], message)
    if git.has(head, project.record.store.status_path):
        return head  # It is the branch itself, amended or rebased.
    _report_unfitting(project, "commits")
    return tip


def _edited_tree(git: Git) -> str | None:
    """Return the worktree's files as a tree, or None if a conflict is open in them."""
    if git("ls-files", "--unmerged"):
        return None
    return snapshot.snapshot(git, skip=is_record)


def _carry_edits(project: Project, old: str, edited: str | None) -> None:
    """Make the uncommitted change from `old` to `edited` again, on the commit that is out now."""
    if edited is None:
        return
    git = project.location.git
    tree, is_clean = branches.applied_tree(git, old, edited, "HEAD")
    if is_clean:
        _write_files(project, tree, _work_between(git, "HEAD", tree))
    else:
        _report_unfitting(project, "edits")


def _take_back_stash(project: Project, branch: str) -> None:
    """Bring back the files of an agent that stashed all its work and stopped. The stash stays."""
    git = project.location.git
    run_began = (project.private.folder / GUARD_FILE).stat().st_mtime
    stash = stashes.newest_on(git, branch, since=run_began)
    if stash is None:
        return
    edited = _edited_tree(git)
    # With other edits, the agent has put the stash aside for a better idea.
    if edited is None or _work_between(git, "HEAD", edited):
        return
    tree = stashes.tree_of(git, stash)
    paths = _work_between(git, "HEAD", tree)
    if paths:
        _write_files(project, tree, paths)
        _report(project, "the agent left its work in a stash; the files were brought back")


def _restore_documents(project: Project, branch: str) -> None:
    """Bring back the documents of earlier phases, if a reset has dropped their commits."""
    location = project.location
    git = location.git
    position = project.record.position()
    paths = usual_paths(position.protocol, position.status, location.directory)
    lost = []
    for phase in position.passed_phases:
        if phase.id in paths and not (location.root / paths[phase.id]).exists():
            lost.append(paths[phase.id])
    restored = []
    for path in lost:
        commit = _dropped_commit_with(git, branch, path)
        if commit:
            _write_files(project, commit, [path])
            restored.append(path)
    if restored:
        _report(project, f"the agent reset the branch; {first_few(restored)} was brought back")


def _dropped_commit_with(git: Git, branch: str, path: str) -> str | None:
    """Return the newest commit of the branch that had a file, if the branch no longer has it."""
    earlier_tips = git.attempt("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--") or ""
    for commit in earlier_tips.split():
        if git.has(commit, path):
            if git.contains("HEAD", commit):
                return None
            return commit
    return None


def _close_resolved_conflicts(git: Git) -> None:
    """git keeps a conflict open in the index until it is told, and then refuses to merge."""
    if git.merging():
        return
    unmerged = {entry.partition("\t")[2] for entry in git.fields("ls-files", "-z", "--unmerged")}
    resolved = [path for path in unmerged if not operations.has_conflict_markers(git.root / path)]
    if resolved:
        with git.locked() as changing:
            changing("reset", "--quiet", "--", *map(literal, resolved))


def _take_back_secrets(project: Project, guard: GuardNote, branch: str) -> None:
    """Undo the commits from the first that git-crypt did not encrypt. The files stay."""
    location = project.location
    git = location.git
    if guard.head is None or git.merging() or git.commit_of("HEAD") == guard.head:
        return
    bases = location.repo.base_refs(str(location.base))
    oldest_first = ("--reverse", "--first-parent", "--min-parents=1", "--no-merges")
    for commit in git("rev-list", *oldest_first, "HEAD", "--not", guard.head, *bases, "--").split():
        paths = git_crypt.in_the_clear(git, commit)
        if paths:
            reset = Reset(branch, git("rev-parse", f"{commit}^"), files_too=False)
            _discard(project, "commits with unencrypted secrets were undone", reset)
            _report(project, f"the agent committed {first_few(paths)} unencrypted; that was undone")
            return


def _work_between(git: Git, old: str, new: str) -> list[str]:
    return [change.path for change in diffs.changes(git, old, new) if not is_record(change.path)]


def _write_files(project: Project, tree: str, paths: list[str]) -> None:
    if paths:
        _discard(project, "the agent's work was brought back", Restore(paths, tree))


def _discard(project: Project, reason: str, target: Target) -> None:
    with project.location.git.locked() as git:
        discard(git, project.private.folder.name, reason, target)


def _report_unfitting(project: Project, what: str) -> None:
    saved = f"see `porch salvage {project.id}`"
    _report(project, f"the agent's {what} elsewhere conflict with its branch; {saved}")


def _report(project: Project, incident: str) -> None:
    project.record.store.report(incident)
