"""Changing a project's task, or its title."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from porch.actions.caller import Caller, project_action
from porch.actions.results import Decision, tell_host
from porch.agents import turn
from porch.delivery import publishing, retitling
from porch.engine import events
from porch.errors import PorchError, Refused
from porch.project import guard, hosts, landing, pushing, task_change, task_copies
from porch.project.landing import Landing
from porch.project.project import Project
from porch.project.task import Task, checked_title, task_from_issue
from porch.project.workspace import Workspace


class Amendment(NamedTuple):
    changed: Literal["task", "title", "nothing"]
    decision: Decision


@project_action("amend")
def amend(
    caller: Caller,
    workspace: Workspace,
    id: str,
    *,
    words: str | None = None,
    title: str | None = None,
    folders: Sequence[Path] = (),
) -> Amendment:
    """With neither `words` nor `title`, read the project's issue again.

    `folders` are where the relative paths in `words` may begin.
    """
    if title is not None:
        title = checked_title(title)
    # Before it is opened too, which would give a project that is over a new worktree.
    found = hosts.read_project(workspace, id)
    _require_open(found)
    task = None
    if words is not None:
        task = Task(words)
    elif title is None:
        task = _read_issue_again(found)

    with hosts.open_for_decision(workspace, id) as project:
        guard.clear_up_after_kill(project)
        project.location.require_own_branch("nothing is changed")
        _require_open(project)
        changed: Literal["task", "title", "nothing"] = "nothing"
        if task and _take_task(project, task, title, folders):
            changed = "task"
        elif title and title != project.record.status.subject:
            _take_title(project, title)
            changed = "title"
        # Even if nothing has changed, since a kill may have cut the same command short.
        pushing.commit_and_push(project)
        retitling.retitle(project)
        if not project.record.is_held_by_run:
            publishing.refresh(project)
    if task and hosts.is_on_workers(project):
        task_copies.warn_that_workers_lack_them(project)
    return Amendment(changed, tell_host(project))


def _take_task(project: Project, task: Task, title: str | None, folders: Sequence[Path]) -> bool:
    """Make this the project's task, and say whether it differs from the one that it had."""
    files = task_copies.survey(project, task, folders)
    has_same_words = task.has_words(task_change.current_task(project))
    if has_same_words and not task_copies.has_new_files(project, task, files):
        if task_copies.kept(project, task.text) is None:
            task_copies.keep(project, task, files)
        return False
    task_change.replace_task(project, task, title or task.subject, files)
    turn.interrupt_if_outdated(project)
    return True


def _take_title(project: Project, title: str) -> None:
    # A merge notices a new task, which moves the project. It would keep the title that it read.
    if project.private.is_running and landing.awaits_merge(project.record.position()):
        raise Refused(
            f"porch may be merging project {project.id}, so its title is not changed.",
            f"End that with `porch stop {project.id}`, and try again.",
        )
    project.record.apply(events.Retitled(title, project.workspace.repo.identity()))


def _require_open(project: Project) -> None:
    position = project.record.position()
    hint = "Start a new project for further work."
    if position.status.abandoned:
        raise Refused(f"Project {project.id} was abandoned.", hint)
    is_unmerged = landing.landing_of(project, position) in (Landing.NOT_YET, Landing.UNDONE)
    if not is_unmerged or landing.is_over(project, position):
        raise Refused(f"Project {project.id} is merged, so its task can no longer change.", hint)


def _read_issue_again(project: Project) -> Task:
    status = project.record.status
    if status.issue is None:
        raise PorchError(
            f"Project {project.id} has no issue to read again.",
            "Give --task, --task-file or --title.",
        )
    return task_from_issue(project.workspace, str(status.issue))
