"""Starts a project: in a worktree of its own, or in the current checkout."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from itertools import count

from porch.engine import events, machine
from porch.errors import PorchError
from porch.evidence.digests import ContentDigests
from porch.files import write_atomic
from porch.locks import locked
from porch.project import (
    branch_names,
    catalog,
    commits,
    conventions,
    hosts,
    landing,
    pushing,
    unpushed,
)
from porch.project.architect_files import ArchitectFiles
from porch.project.copies import RecordCopy
from porch.project.hooks import MESSAGE_HOOKS
from porch.project.location import thread_name
from porch.project.project import Project, find_project
from porch.project.task import Task, task_from_issue
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.protocol.pin import dump_protocol
from porch.protocol.settings import configured
from porch.repo import branches, marks, places
from porch.repo.commits import commit_onto
from porch.repo.git import Git, GitError
from porch.status import names
from porch.status.model import Status
from porch.status.text import render_status
from porch.status.times import timestamp

_NO_REMOTE = "This repository has no remote, so the work stays on this machine."
# A new record's log says that it started, and that it entered its first phase.
_NEW_LOG_LENGTH = 2


def id_for(workspace: Workspace, task: Task) -> str:
    """The same words name the same project until it ends, so a killed command can be repeated."""
    for attempt in count():
        id = "task-" + hashlib.sha256(task.data + str(attempt).encode()).hexdigest()[:4]
        copy = catalog.find_if_any(workspace, id)
        if copy is None:
            break
        project = Project(workspace, copy)
        if copy.status.ended or landing.is_over(project, project.record.position()):
            continue
        if task.has_words(project.record.task()):
            break
    return id


def chosen_base(workspace: Workspace, named: str | None) -> str:
    repo = workspace.repo
    base = named or repo.git.branch() or repo.default_base()
    if base is None:
        hint = "Name the branch to work from with --base."
        raise PorchError("The main checkout is on no branch.", hint)
    return base


def start_in_worktree(
    workspace: Workspace, protocol: Protocol, id: str, task: Task, base: str | None
) -> Project:
    project = start_on_branch(workspace, protocol, id, task, base)
    return hosts.open_project(workspace, project.id)


def start_on_branch(
    workspace: Workspace,
    protocol: Protocol,
    id: str,
    task: Task,
    base: str | None,
    queueing: Sequence[events.Event] = (),
) -> Project:
    """The branch appears in one step, with its record, so a kill leaves a whole project or none.

    `queueing` has the events that put it in the backlog, if it is not to be run at once.
    """
    repo = workspace.repo
    base = chosen_base(workspace, base)
    with start_lock(workspace, id):
        if catalog.find_if_any(workspace, id):
            return find_project(workspace, id)
        places.folder_for_worktrees(repo, workspace.config.worktree.root)  # Raises if it is bad.
        fetch_base(workspace, base)
        _warn_of_forge(workspace, None if queueing else task)
        others = catalog.find_all(workspace).copies
        branch_names.refuse_base_with_records(base, others)
        parent = unpushed.start_commit(workspace, base)
        title = _free_title(id, _title(repo.git, parent, id, task, others), others)
        status = _new_status(protocol, id, title, task, None, base)
        _note_architect(workspace, status)
        branch_names.name_branches(workspace, protocol, status, others)
        files = _first_files(workspace, repo.git, protocol, status, task, parent, queueing)
        message = conventions.record_message(workspace, status, f"init {protocol.name}")
        try:
            commit = commit_onto(repo.git, parent, files, message)
        except GitError as error:
            raise commits.refusal_by_git(error) from None
        _forget_earlier_project(workspace, id)
        if not queueing:
            workspace.private(id).expect_run()
        if any(repo.git.has_hook(hook) for hook in MESSAGE_HOOKS):
            write_atomic(workspace.private(id).first_commit, commit)
        with repo.git.locked() as git:
            git("update-ref", "-m", "porch: start", f"refs/heads/{status.branch}", commit, "")
        return find_project(workspace, id)


def start_in_place(
    workspace: Workspace, protocol_name: str, id: str, name: str, base: str | None
) -> tuple[Project, bool]:
    """Start a project for planner mode, and say whether it is new."""
    repo = workspace.repo
    git = Git(repo.here)
    protocol = workspace.library.load(protocol_name)
    subject = f"init {protocol_name}"
    with start_lock(workspace, id):
        copy = catalog.find_if_any(workspace, id)
        if copy:
            project = Project(workspace, copy)
            if copy.root and len(copy.status.log) == _NEW_LOG_LENGTH:
                commits.commit_record(project, subject)  # A kill may have come before the commit.
            return project, False
        base = _base_of_checkout(workspace, base)
        task = None
        if id.isdigit() and repo.remotes:
            with suppress(PorchError):  # The number need not be an issue's.
                task = task_from_issue(workspace, id)
        status = _status_in_place(git, protocol, id, name, task, base)
        _note_architect(workspace, status)
        others = catalog.find_all(workspace).copies
        status.thread = _free_thread(status, others)
        status.title = _free_title(id, status.title, others)
        if workspace.config.porch.record == "aside":
            branch_names.name_pull_branch(workspace, protocol, status, others)
        _forget_earlier_project(workspace, id)
        marks.note_begun(git.directory, _directory(id, status.title))
        for path, data in _first_files(workspace, git, protocol, status, task, "HEAD").items():
            write_atomic(repo.here / path, data)
        repo.exclude("*.porch-tmp")
        project = find_project(workspace, id)
        pushing.commit_and_push(project, subject)
    if not repo.remotes and not project.location.on_base:
        workspace.warn(_NO_REMOTE)
    _warn_of_forge(workspace, task)
    return project, True


def start_lock(workspace: Workspace, id: str) -> AbstractContextManager[object]:
    """Return the lock under which a project is made, or leaves the backlog."""
    return locked(workspace.private(names.checked_id(id)).folder / "start.lock")


def _note_architect(workspace: Workspace, status: Status) -> None:
    if workspace.architect:
        status.architect = workspace.architect
        ArchitectFiles(workspace.repo, workspace.architect).follow(status.id)


def _free_title(id: str, title: str, others: list[RecordCopy]) -> str:
    """Project `42`, called `b-c`, must not take the folder of project `42-b`, called `c`."""
    taken = {other.directory for other in others}
    return next(free for free in names.numbered(title) if _directory(id, free) not in taken)


def _directory(id: str, title: str) -> str:
    return f"{names.PROJECTS}/{id}-{title}"


def _free_thread(status: Status, others: list[RecordCopy]) -> str | None:
    """Return a name for the project's thread, if another project has the usual one."""
    taken = {thread_name(other.status) for other in others}
    usual = thread_name(status)
    if usual not in taken:
        return None
    own = names.slug(names.builder_name(status.protocol, status.id))
    return next(name for name in names.numbered(own) if name not in taken)


def fetch_base(workspace: Workspace, base: str) -> None:
    if workspace.base_remote is None:
        workspace.warn_once(_NO_REMOTE)
        return
    try:
        branches.fetch(workspace.repo, workspace.base_remote, base)
    except PorchError as error:
        workspace.warn(f"Starting from {base} as it is here. {error.message}")


def _warn_of_forge(workspace: Workspace, task: Task | None) -> None:
    warning = workspace.unrecognised_host()
    if warning:
        workspace.warn(warning)
    if task is None or task.issue is None:
        return
    with suppress(PorchError):  # The work can begin without this.
        dependencies = workspace.forge.dependencies(task.issue)
        blockers = [blocker.url for blocker in dependencies if blocker.is_open]
        if blockers:
            names = ", ".join(blockers)
            workspace.warn(f"Issue {task.issue} is blocked by what is still open: {names}.")


def _base_of_checkout(workspace: Workspace, named: str | None) -> str | None:
    repo = workspace.repo
    base = named
    if not base and repo.here != repo.main:
        base = repo.git.branch()
    if not base:
        base = repo.default_base()
    if base:
        repo.newest_base_ref(base)  # Raises if there is no such branch.
    return base


def _status_in_place(
    git: Git, protocol: Protocol, id: str, name: str, task: Task | None, base: str | None
) -> Status:
    name = _without_id(name, id)
    title = name
    if not names.is_id(name.rstrip("-")):
        title = names.slug(name)
    branch = git.branch()
    status = _new_status(protocol, id, title, task, branch, base)
    if status.subject is None and title != name and name.strip():
        status.subject = Task(name).subject
    if branch in (base, None):
        # With no branch of its own, the change is everything since this commit.
        status.start = git("rev-parse", "HEAD")
    return status


def _without_id(name: str, id: str) -> str:
    """People give the folder's whole name, `42-verbose-flag`, where only its end is wanted."""
    if "-" not in name or not names.may_belong_to(name, id):
        return name
    if id.isdigit():
        return name.partition("-")[2]
    return name.removeprefix(f"{id}-")


def _new_status(
    protocol: Protocol, id: str, title: str, task: Task | None, branch: str | None, base: str | None
) -> Status:
    first_phase = protocol.phases[0].id
    status = Status(
        id=id, title=title, protocol=protocol.name, phase=first_phase, branch=branch, base=base
    )
    if task:
        status.subject = task.subject
        status.issue = task.issue
    return status


def _title(git: Git, commit: str, id: str, task: Task, others: list[RecordCopy]) -> str:
    """A spec that is already there gives its name to the project."""
    if id.isdigit():
        for path in git.fields("ls-tree", "-z", "--name-only", commit, "codev/specs/"):
            name = path.rpartition("/")[2].removesuffix(".md")
            number, _, rest = name.partition("-")
            if names.canonical(number) != names.canonical(id):
                continue
            if not any(names.may_belong_to(name, other.status.id) for other in others):
                return names.slug(rest or task.subject)
    return names.slug(task.subject)


def _first_files(
    workspace: Workspace,
    git: Git,
    protocol: Protocol,
    status: Status,
    task: Task | None,
    tip: str,
    happened: Sequence[events.Event] = (),
) -> dict[str, bytes]:
    directory = _directory(status.id, status.title)
    rules = configured(protocol, workspace.config)
    content = ContentDigests(workspace.repo, git, rules, status, directory, status.base, tip)
    files = {f"{directory}/{names.PIN_FILE}": dump_protocol(protocol).encode()}
    if task:
        files[f"{directory}/{names.TASK_FILE}"] = task.data
    # This one comes last: until it is there, there is no project.
    started = machine.start(rules, status, content, timestamp())
    for event in happened:
        started = machine.apply(rules, started, event, content, timestamp())
    files[f"{directory}/{names.STATUS_FILE}"] = render_status(started)
    return files


def _forget_earlier_project(workspace: Workspace, id: str) -> None:
    """A project that was deleted may have had this id, and left private files."""
    for path in workspace.private(id).folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.suffix != ".lock":
            path.unlink()
