"""Replaces a project's task, which takes two writes: `status.yaml` and then `task.md`.

In that order, no approval outlives its task. The new text waits in a private file meanwhile, so
whoever next reads the task can finish what a kill has cut short.
"""

from contextlib import AbstractContextManager
from pathlib import Path

from porch.engine import events
from porch.files import write_atomic
from porch.locks import locked
from porch.project import task_copies
from porch.project.project import Project
from porch.project.task import Task
from porch.project.task_files import Survey
from porch.status.log import LogEvent
from porch.status.names import TASK_FILE


def replace_task(project: Project, task: Task, subject: str, files: Survey) -> None:
    by = project.workspace.repo.identity()
    event = events.TaskChanged(subject, task.digest, by, from_issue=task.issue is not None)
    with _lock(project):
        write_atomic(_next_task(project), task.data)
        project.record.apply(event)
        task_copies.keep(project, task, files)
        _finish(project)


def current_task(project: Project) -> str:
    """Return the task, once any change of it that has begun is complete."""
    if _next_task(project).exists():
        with _lock(project):
            _finish(project)
    return project.record.task().strip()


def _finish(project: Project) -> None:
    path = _next_task(project)
    if not path.exists():
        return
    task = Task(path.read_bytes().decode())
    store = project.record.store
    with store.lock():
        change = store.load().latest(LogEvent.TASK_CHANGED)
        if change and change.digest == task.digest:
            store.write(f"{project.location.directory}/{TASK_FILE}", task.data)
            # The builder chose it for the earlier task.
            project.private.commit_subject.unlink(missing_ok=True)
    path.unlink()


def _next_task(project: Project) -> Path:
    return project.private.folder / "next-task.md"


def _lock(project: Project) -> AbstractContextManager[object]:
    return locked(project.private.folder / "task.lock")
