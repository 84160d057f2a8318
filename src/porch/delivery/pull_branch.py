"""With `porch.record: aside`, the pull request's branch: the project's commits, less its record.

Each commit of work has a copy there, and a commit of records or documents has none. So a
decision does not move the branch. What others add to it is taken into the project.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from porch.delivery import description
from porch.errors import Refused
from porch.locks import locked
from porch.project import aside, commits, conventions
from porch.project.commits import Draft
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.pull_note import PullNote, read_note
from porch.repo import branches
from porch.repo.base_move import Overtaken
from porch.repo.commits import PROJECT_TRAILER, RECORD_TRAILER, author_of, message_of
from porch.repo.discard import RemoteBranch, discard
from porch.repo.forward import fast_forward
from porch.repo.own_branches import move_branch


class _Step(NamedTuple):
    """A commit of the project's own branch."""

    commit: str
    base: str
    """The newest commit of the base that it has."""
    tree: str
    """What it delivers."""


def update(project: Project, state: ProjectState) -> str:
    """Bring the branch up to date with the project's commits, and return its tip."""
    name = str(state.status.pull_branch)
    repo = project.workspace.repo
    with _lock(project):
        for ref, theirs in _tips(project).items():
            if _last_of_ours(project, state, theirs) != theirs:
                shown = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
                raise Overtaken(
                    f"someone has added to {shown}", f"`porch run {project.id}` takes that in."
                )
            _adopt(project, theirs)
        old = repo.git.commit_of(f"refs/heads/{name}")
        note = read_note(project)
        work = project.location.git("rev-parse", "HEAD")
        tip = _known(project) or old
        if tip and note.work and not repo.git.contains(work, note.work):
            # What was taken out of the project's history, such as a secret, must go here too.
            owner = project.private.folder.name
            discard(repo.git, owner, f"{name} was made anew", RemoteBranch(name, tip))
            pushed = repo.git.commit_of(f"refs/remotes/{repo.push_remote}/{name}")
            note = note._replace(replaced=pushed or tip)
            tip = None
        for step in _missing_steps(project, state, tip):
            tip = _copy(project, state, step, tip)
        assert tip
        # First, so that after a kill the new commits are not taken for someone else's.
        note._replace(tip=tip, work=work).write(project)
        if tip != old:
            move_branch(repo, name, old, tip)
    return tip


def take_in(project: Project) -> None:
    """Make what others have added to the pull request's branch part of the project's work."""
    if not project.record.status.pull_branch or project.location.git.merging():
        return
    with _lock(project):
        for ref, theirs in _tips(project).items():
            state = project.state()
            ours = _last_of_ours(project, state, theirs)
            if ours != theirs:
                _apply(project, state, ref, ours, theirs)
            _adopt(project, theirs)


def remove(project: Project) -> None:
    """Delete the local branch, if it holds only what porch made from the project's own."""
    repo = project.workspace.repo
    name = project.record.status.pull_branch
    known = _known(project)
    if known and all(checkout.branch != name for checkout in repo.checkouts()):
        repo.git.attempt("update-ref", "-d", f"refs/heads/{name}", known)


def _steps(project: Project, state: ProjectState) -> Iterator[_Step]:
    """Yield the commits of the project's own line, newest first."""
    git = project.location.git
    bases = list(state.content.base_tips)
    for commit in git("rev-list", "--first-parent", "HEAD", "--not", *bases, "--").split():
        if not git.has(commit, project.record.store.status_path):
            return
        base = git("merge-base", commit, *bases)
        yield _Step(commit, base, aside.delivered_tree(state.content, base, commit))


def _missing_steps(project: Project, state: ProjectState, tip: str | None) -> list[_Step]:
    """Return the steps that the branch at `tip` has no copy of, oldest first."""
    git = project.location.git
    tree = tip and git("rev-parse", f"{tip}^{{tree}}")
    missing: list[_Step] = []
    for step in _steps(project, state):
        if tip and step.tree == tree and git.contains(tip, step.base):
            return missing[::-1]
        missing.append(step)
    if tip:
        # Others' commits came between the project's. One commit makes up the whole difference.
        return missing[:1]
    if not missing:
        message = f"Project {project.id} has no commit that {project.location.base} lacks."
        raise Refused(message, "Commit its work first.")
    return missing[::-1]


def _copy(project: Project, state: ProjectState, step: _Step, tip: str | None) -> str:
    """Return `tip` with the step's work, which is `tip` itself if the step has none."""
    git = project.location.git
    if tip is None or git.contains(step.base, tip):
        tip = step.base
    parents = [tip]
    if not git.contains(tip, step.base):
        parents.append(step.base)
    elif git("rev-parse", f"{tip}^{{tree}}") == step.tree:
        return tip

    message = message_of(git, step.commit)
    trailer = f"{PROJECT_TRAILER}: {project.id}"
    if trailer not in message.split("\n"):
        is_of_record = f"\n{RECORD_TRAILER}: " in message
        text: str | None = message
        if is_of_record and len(parents) > 1:
            text = f"Merge branch '{project.location.base}' into {state.status.pull_branch}"
        elif is_of_record:
            text = None
        summary = conventions.in_lower_case(description.summary(project, state))
        message = commits.message_for(project, Draft("commit", [summary], [trailer], text))
    return commits.signed_commit(project, step.tree, parents, message, author_of(git, step.commit))


def _tips(project: Project) -> dict[str, str]:
    """Return the commits of the local branch and the remote's that are news, by ref."""
    repo = project.workspace.repo
    name = project.record.status.pull_branch
    tips = repo.git.tips(f"refs/heads/{name}", f"refs/remotes/{repo.push_remote}/{name}")
    seen = [_known(project), read_note(project).replaced]
    seen += repo.base_refs(str(project.location.base))
    return {
        ref: tip
        for ref, tip in tips.items()
        if not any(other and repo.git.contains(other, tip) for other in seen)
    }


def _last_of_ours(project: Project, state: ProjectState, tip: str) -> str:
    """Return the newest commit in the history of `tip` that porch made, here or elsewhere."""
    git = project.location.git
    known = _known(project)
    trees = {step.tree for step in _steps(project, state)}
    trailer = f"{PROJECT_TRAILER}: {project.id}"
    bases = state.content.base_tips
    for commit in git("rev-list", "--first-parent", tip, "--not", *bases, "--").split():
        if known and git.contains(known, commit):
            return commit
        is_a_copy = git("rev-parse", f"{commit}^{{tree}}") in trees
        if is_a_copy and trailer in message_of(git, commit).split("\n"):
            return commit
    if known:
        return known  # Someone has rebased or amended the branch.
    if git("rev-parse", f"{tip}^{{tree}}") in trees:
        return tip
    raise Refused(
        f"{state.status.pull_branch} has none of project {project.id}'s commits.",
        "Rename or delete that branch, here and on the remote.",
    )


def _apply(project: Project, state: ProjectState, ref: str, ours: str, theirs: str) -> None:
    """Commit the difference between two commits of the pull request's branch."""
    location = project.location
    git = location.git
    name = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    head = git("rev-parse", "HEAD")
    tree, is_clean = branches.applied_tree(git, ours, theirs, head)
    if not is_clean:
        raise Refused(
            f"{name} has changes that conflict with the work in {location.root}.",
            f"Make them there by hand, as `git diff {ours[:12]} {name}` shows them, "
            "commit, and try again.",
        )
    parents = [head]
    base = git("merge-base", theirs, *state.content.base_tips)
    if not git.contains(head, base):
        parents.append(base)
    elif tree == git("rev-parse", f"{head}^{{tree}}"):
        return
    project.say("step", f"Taking in what was added to {name}.")
    draft = commits.draft_for_record(state.status, f"take in {theirs[:12]}")
    commit = commits.signed_commit(project, tree, parents, commits.message_for(project, draft))
    with git.locked() as git:
        fast_forward(git, commit)


def _adopt(project: Project, tip: str) -> None:
    """Go on from a commit that is all in the project. A copy that was not pushed is made again."""
    repo = project.workspace.repo
    name = str(project.record.status.pull_branch)
    old = repo.git.commit_of(f"refs/heads/{name}")
    if old and old != tip and repo.git.contains(old, tip):
        return
    if old != tip:
        move_branch(repo, name, old, tip)
    note = read_note(project)
    if old and not repo.git.contains(tip, old):
        note = PullNote()  # Another clone may have made the branch anew already.
    note._replace(tip=tip).write(project)


def _known(project: Project) -> str | None:
    """Return the last commit of the branch that porch made or took in, in this clone."""
    tip = read_note(project).tip
    return tip and project.workspace.repo.git.commit_of(tip)


def _lock(project: Project) -> AbstractContextManager[object]:
    return locked(project.private.folder / "pull-branch.lock")
