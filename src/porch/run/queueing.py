"""Changes a project's place in the backlog, and takes it out of there.

A queued project is one commit on a branch of its own. Until it starts, that commit is made again
on the base's tip at each change, so that it needs no worktree and no merge.
"""

from collections.abc import Sequence

from porch.delivery import base_branch, merging
from porch.engine import events, machine
from porch.errors import Refused
from porch.files import write_atomic
from porch.project import backlog, halts, hosts, landing, run_lock, start, unpushed
from porch.project.arrival import Fate, arrival_in
from porch.project.commits import commit_record
from porch.project.project import Project, find_again, find_project
from porch.project.workspace import Workspace
from porch.repo import diffs
from porch.repo.commits import commit_onto, message_of
from porch.status import masking
from porch.status.names import is_record
from porch.status.text import render_status
from porch.status.times import timestamp


def blockers_of(workspace: Workspace, issue: int, known: Sequence[str] = ()) -> list[str]:
    """Ask the forge what holds an issue. One that is `known` holds until its project has landed."""
    holding = []
    for blocker in workspace.forge.dependencies(issue):
        name = str(blocker.number or blocker.url)
        if blocker.is_open or (name in known and backlog.find_ahead(workspace, name)):
            holding.append(name)
    return holding


def refresh_blockers(project: Project) -> Project:
    status = project.record.status
    if not status.queued or status.issue is None:
        return project
    blockers = blockers_of(project.workspace, status.issue, status.blockers)
    if blockers == status.blockers:
        return project
    return record(project, events.Queued(status.after, blockers))


def record(project: Project, *happened: events.Event) -> Project:
    """Record events of a project that is still queued, if possible without a worktree."""
    with start.start_lock(project.workspace, project.id):
        project = find_again(project)
        if not project.record.status.queued:
            raise Refused(f"Project {project.id} has started.")
        if _is_one_unshared_commit(project):
            parent = project.location.git("rev-parse", f"{project.location.ref}^")
            return _make_again(project, parent, happened)
        project = hosts.open_project(project.workspace, project.id)
        project.record.apply(*happened)
        commit_record(project)
        return project


def leave(project: Project) -> Project:
    """Take a project out of the backlog, or refuse, with what holds it there."""
    project = leave_unless_held(project)
    status = project.record.status
    hold = status.queued and not status.ended and backlog.hold_on(project)
    if not hold:
        return project
    hint = f"To start it all the same: `porch add {project.id} --no-after`."
    if status.blockers:
        hint += " A blocker that is open must also be removed on the forge."
    raise Refused(f"Project {project.id} is queued {hold.reason}.", hint)


def leave_unless_held(project: Project) -> Project:
    """Take a project out of the backlog, onto a base that has all that it waited for."""
    if not project.record.status.queued or project.record.status.ended:
        return project
    workspace = project.workspace
    start.fetch_base(workspace, str(project.location.base))
    project = refresh_blockers(project)
    with start.start_lock(workspace, project.id):
        project = find_again(project)
        if not project.record.status.queued or backlog.hold_on(project):
            return project
        if _is_one_unshared_commit(project) and not landing.parent_of(project):
            tip = unpushed.start_commit(workspace, str(project.location.base))
            _require_work_ahead(project, tip)
            return _make_again(project, tip, [events.Dequeued()])
        return _leave_with_worktree(hosts.open_project(workspace, project.id))


def take_in_hand(workspace: Workspace, id: str | None) -> Project:
    """Open a project for a person's own work, which the service then leaves to them."""
    project = hosts.find_anywhere(workspace, id)
    if project.record.status.worktree_name and not project.record.status.ended:
        halts.halt(project)
    project = leave(project)
    return hosts.host_of(project).open(project)


def _leave_with_worktree(project: Project) -> Project:
    with run_lock.exclusively(project):
        base_branch.fetch_and_catch_up(project)
        project = find_again(project)
        tip = project.location.git("rev-parse", base_branch.merge_target(project))
        _require_work_ahead(project, tip)
        merging.take_in_base(project, tip)
        project.record.apply(events.Dequeued())
        commit_record(project)
    return project


def _require_work_ahead(project: Project, tip: str) -> None:
    """What it waited for may have landed in another branch, or only in this clone's copy."""
    base = project.location.base
    for name in backlog.ahead_of(project.record.status):
        other = backlog.find_ahead(project.workspace, name)
        if other is None or not landing.has_own_branch(other.record.status):
            continue
        if arrival_in(other, other.record.status, tip, tip).fate is not Fate.PRESENT:
            raise Refused(
                f"Project {project.id} is behind {name}, which has landed, "
                f"but the {base} that it would start from lacks that work.",
                f"Get it into {base}, and push that. Or: `porch add {project.id} --no-after`.",
            )


def _is_one_unshared_commit(project: Project) -> bool:
    location = project.location
    if location.ref != f"refs/heads/{location.branch}":
        return False
    if location.repo.refs(f"refs/remotes/*/{location.branch}"):
        return False
    if location.git.has(f"{location.ref}^", project.record.store.status_path):
        return False
    return all(map(is_record, _own_files(project)))


def _own_files(project: Project) -> list[str]:
    ref = str(project.location.ref)
    return [change.path for change in diffs.changes(project.location.git, f"{ref}^", ref)]


def _make_again(project: Project, parent: str, happened: Sequence[events.Event]) -> Project:
    """Replace the project's one commit by one on `parent`, whose record has these events too."""
    repo = project.workspace.repo
    ref = str(project.location.ref)
    old = repo.git("rev-parse", ref)
    state = project.state()
    status = state.status
    for event in happened:
        status = machine.apply(state.protocol, status, event, state.content, timestamp())
    files = {path: repo.git.blob(old, path) or b"" for path in _own_files(project)}
    path = project.record.store.status_path
    files[path] = render_status(masking.masked(status), files[path])
    new = commit_onto(repo.git, parent, files, message_of(repo.git, old))
    if project.private.first_commit.exists():
        write_atomic(project.private.first_commit, new)
    with repo.git.locked() as git:
        git("update-ref", "-m", "porch: queue", ref, new, old)
        # Else the clean-up would take the earlier version for someone's work, and save it.
        git.attempt("reflog", "expire", "--expire=never", "--expire-unreachable=all", ref)
    return find_project(project.workspace, project.id)
