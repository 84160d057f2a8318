"""Decides which project `porch run` means, and starts it if it is new."""

from porch.delivery import stacking
from porch.errors import PorchError, Refused
from porch.project import catalog, guard, hosts, landing, run_lock, start, task_copies
from porch.project.project import Project, find_again, find_project
from porch.project.protocol_change import move_to_protocol
from porch.project.task import Task, task_from_issue
from porch.project.task_change import current_task
from porch.project.workspace import Workspace
from porch.run import preflight, queueing
from porch.run.options import DEFAULT_PROTOCOL, RunOptions
from porch.status.log import LogEvent
from porch.status.names import is_id


def find_or_start(
    workspace: Workspace, target: str | None, options: RunOptions, *, runs_here: bool = True
) -> Project:
    """`target` is a project's id, an issue's number, or the words of a task.

    Unless it `runs_here`, this machine needs neither agents nor tools.
    """
    id, task = id_and_task(workspace, target, options.task)
    if id is None or catalog.find_if_any(workspace, id):
        project = _continue(find_project(workspace, id), options, task, runs_here)
        if project.record.status.queued:
            project.private.expect_run()
            project = queueing.leave(project)
        if task and _lacks_copies(project, task):
            _copy_files(project, task, options)
        return project
    if task is None and not id.isdigit():
        return find_project(workspace, id)  # Raises, with the usual hint.
    protocol = workspace.library.load(options.protocol or DEFAULT_PROTOCOL)
    if runs_here:
        preflight.require_all(workspace, protocol, options.choice)
    if task is None:
        task = task_from_issue(workspace, id)
    project = start.start_in_worktree(workspace, protocol, id, task, options.base)
    _copy_files(project, task, options)
    return project


def _lacks_copies(project: Project, task: Task) -> bool:
    """Whether a kill came before the task's files were copied, or this is another clone."""
    status = project.record.status
    if status.ended or status.follows_issue or task_copies.kept(project, task.text):
        return False
    return not landing.is_over(project, project.record.position())


def _copy_files(project: Project, task: Task, options: RunOptions) -> None:
    project = hosts.open_project(project.workspace, project.id)
    task_copies.keep(project, task, task_copies.survey(project, task, options.task_folders))


def id_and_task(
    workspace: Workspace, target: str | None, words: str | None
) -> tuple[str | None, Task | None]:
    """Return the id that a target names, and the task if it is given in words."""
    id = None
    if target is not None:
        id = target.removeprefix("#")
        if not is_id(id):
            if words is not None:
                message = f"{target!r} is not an id, and there is a task already."
                hint = "Give one task. An id has letters, digits and hyphens, such as 42 or login."
                raise PorchError(message, hint)
            id, words = None, target
    if words is None:
        return id, None
    task = Task(words)
    return id or start.id_for(workspace, task), task


def _continue(project: Project, options: RunOptions, task: Task | None, runs_here: bool) -> Project:
    """Refuse options that contradict an existing project, and apply those that may change it."""
    workspace = project.workspace
    if task and not task.has_words(current_task(project)):
        raise Refused(
            f"Project {project.id} exists, with another task.",
            f"Leave the task out to go on with it, replace it with `porch amend {project.id}`, "
            f"or add to it with `porch send {project.id} TEXT`.",
        )
    if options.base:
        project = _retarget(project, options.base)
    status = project.record.status
    if status.ended:
        return project
    protocol = project.record.pinned_protocol(status)
    if options.protocol and options.protocol not in (protocol.name, *protocol.aliases):
        protocol = workspace.library.load(options.protocol)
        project = _accept_offer(project, options.protocol)
    if not runs_here or hosts.is_on_workers(project):
        return project
    if options.choice.is_explicit:
        preflight.require_all(workspace, protocol, options.choice)
    else:
        preflight.require_checks(workspace, protocol)
    return project


def _retarget(project: Project, base: str) -> Project:
    """A project gets another base only once its own is gone, merged or abandoned."""
    if base == project.location.base:
        # Naming a base that has been merged says that the work is to go there all the same.
        has_said_so = project.record.status.latest(LogEvent.RETARGETED)
        if has_said_so or landing.parent_of(project) or not stacking.merged_into(project):
            return project
    elif not stacking.may_leave_base(project):
        message = f"Project {project.id} is based on {project.location.base}."
        raise Refused(message, "Leave --base out.")
    if base == project.location.branch:
        raise Refused(f"{base} is project {project.id}'s own branch.", "Name another base.")
    project.workspace.repo.newest_base_ref(base)  # Raises if there is no such branch.
    project = hosts.open_project(project.workspace, project.id)
    with run_lock.exclusively(project):
        guard.release(project)
        stacking.retarget(project, base)
    return find_again(project)


def _accept_offer(project: Project, protocol: str) -> Project:
    """A project gets another protocol only once its builder has asked for one."""
    status = project.record.status
    if not status.offer:
        raise Refused(f"Project {project.id} follows {status.protocol}.", "Leave --protocol out.")
    project = hosts.open_project(project.workspace, project.id)
    with run_lock.exclusively(project):
        move_to_protocol(project, protocol)
    return project
