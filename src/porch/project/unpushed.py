"""Commits that the base branch has here and not on the remote.

A branch that grows from them takes them along: a push publishes them, and the pull request holds
them. They are no part of the project's change, which is measured from the base as it is here.
"""

from typing import NamedTuple

from porch.errors import first_few
from porch.project import base_notice, catalog, clones
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.repo import diffs
from porch.repo.base_move import BASE_TRAILER
from porch.repo.commits import BY_PORCH
from porch.repo.git import Git


class Unpushed(NamedTuple):
    remote: str
    commits: list[str]
    """The short id and the subject of each, newest first."""
    since: str | None
    """The newest commit before them that the remote has, or None if it has none."""


def start_commit(workspace: Workspace, base: str) -> str:
    """Return the commit that a new project starts from. Say which, and what becomes of unpushed."""
    repo = workspace.repo
    remote = workspace.base_remote
    clones.prepare_start(workspace, base)
    bases = repo.base_branches()
    tips = bases.tips(base)
    ref = bases.newest_base_ref(base)
    if remote:
        ref = _warn_of_unpushed(workspace, base, remote, tips, ref)
    base_notice.tell(workspace, base, tips, ref)
    return tips[ref]


def _warn_of_unpushed(
    workspace: Workspace, base: str, remote: str, tips: dict[str, str], newest: str
) -> str:
    """Return the ref to start from: `newest`, unless its unpushed commits are left out."""
    remote_ref = f"refs/remotes/{remote}/{base}"
    remote_tip = tips.get(remote_ref)
    unpushed = _missing(workspace, remote, remote_tip, tips[newest])
    if unpushed is None:
        return newest
    fact = f"{base} has {_count(unpushed)} not pushed to {remote}: {first_few(unpushed.commits)}."
    # A pull request there goes into the remote's base. A local merge goes into this one.
    if remote_tip and workspace.has_hosted_forge:
        workspace.warn_once(f"{fact} The project starts from {remote}/{base}, and leaves that out.")
        return remote_ref
    workspace.warn_once(
        f"{fact} The project starts from there, so that is published when porch pushes the "
        "project's branch, at its first stop."
    )
    return newest


def warn_before_push(project: Project) -> None:
    """Say which of the base's commits the next push of the project's branch will publish."""
    location = project.location
    repo = location.repo
    tips = repo.base_tips(str(location.base))
    local = tips.pop(f"refs/heads/{location.base}", None)
    if local is None or local in tips.values():
        return
    shared = repo.git.attempt("merge-base", local, f"refs/heads/{location.branch}")
    if shared is None:
        return
    remote = str(repo.push_remote)
    unpushed = _not_in(repo.git, remote, shared, [*tips.values(), f"--remotes={remote}"])
    if unpushed:
        project.workspace.warn(
            f"Pushing {location.branch} also publishes {_count(unpushed)} of {location.base}, "
            f"not pushed before: {first_few(unpushed.commits)}."
        )


def carried(project: Project, state: ProjectState) -> Unpushed | None:
    """Return the base's commits that the project's branch holds, and the remote's base does not."""
    location = project.location
    remote = project.workspace.base_remote
    if remote is None or location.base is None or location.on_base:
        return None
    content = state.content
    remote_tip = content.base_tips.get(f"refs/remotes/{remote}/{location.base}")
    return _missing(project.workspace, remote, remote_tip, content.fork, location.branch)


def were_landed_by_porch(project: Project, state: ProjectState, unpushed: Unpushed) -> bool:
    """Say whether they are all work that porch has merged here. It never pushes the base."""
    if unpushed.since is None or project.workspace.has_hosted_forge:
        return False
    git = project.location.git
    own_line = ("--first-parent", f"{unpushed.since}..{state.content.fork}", "--")
    by_others = ("--invert-grep", *BY_PORCH, f"--grep=^{BASE_TRAILER}: ")
    return not git("rev-list", "--max-count=1", *by_others, *own_line)


def warning(project: Project, state: ProjectState, unpushed: Unpushed) -> str:
    text = (
        f"the branch also carries {_count(unpushed)} of {project.location.base}, "
        f"not pushed to that branch on {unpushed.remote}: {first_few(unpushed.commits)}"
    )
    if unpushed.since is None:
        return text
    changes = diffs.changes(project.location.git, unpushed.since, state.content.fork)
    if not changes:
        return text
    return f"{text} (files: {first_few([change.path for change in changes])})"


def _missing(
    workspace: Workspace,
    remote: str,
    remote_tip: str | None,
    commit: str,
    branch: str | None = None,
) -> Unpushed | None:
    """Return what a commit's history has, and the remote's base at `remote_tip` has not."""
    git = workspace.repo.git
    if remote_tip == commit:
        return None
    if remote_tip:
        return _not_in(git, remote, commit, [remote_tip])
    # A base that was never pushed may have grown from a branch that was, and is no project's.
    of_projects = {branch}
    for copy in catalog.find_all(workspace).copies:
        if copy.status.worktree_name:
            of_projects.add(copy.status.branch)
        of_projects.add(copy.status.pull_branch)
    others = [f"--exclude={remote}/{name}" for name in of_projects if name]
    return _not_in(git, remote, commit, [*others, f"--remotes={remote}"])


def _not_in(git: Git, remote: str, commit: str, pushed: list[str]) -> Unpushed | None:
    options = ["--boundary", "--no-commit-header", "--encoding=UTF-8", "--format=%m %H %s"]
    listing = git.raw("rev-list", *options, commit, "--not", *pushed, "--")
    commits = []
    boundary = []
    for line in listing.decode(errors="replace").split("\n")[:-1]:
        mark, id, subject = line.split(" ", 2)
        if mark == "-":
            boundary.append(id)
        else:
            commits.append(f'{id[:10]} "{subject[:80]}"')
    if not commits:
        return None
    since = None
    if boundary:
        since = git("merge-base", commit, *boundary)
    return Unpushed(remote, commits, since)


def _count(unpushed: Unpushed) -> str:
    if len(unpushed.commits) == 1:
        return "1 commit"
    return f"{len(unpushed.commits)} commits"
