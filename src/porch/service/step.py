"""A worker's step: from the remote's commit to the next one, which counts only once it is pushed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from porch import process
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import PorchError
from porch.project import guard
from porch.project import remote_sync as shared
from porch.project.project import Project, Stopped
from porch.project.workspace import Workspace
from porch.repo import branches
from porch.repo.git import GitError
from porch.repo.lease import Lease, Overtaken, read_lease
from porch.run import committing, notify
from porch.run.loop import Driver
from porch.service.workflow import Job, Outcome
from porch.status.names import checked_id
from porch.status.text import parse_status


def take(
    workspace: Workspace, job: Job, cancelled: threading.Event, *, last_attempt: bool = False
) -> Outcome:
    remote = shared.remote_of(workspace)
    try:
        if not branches.fetch(workspace.repo, remote, job.branch):
            return Outcome("over")
        project = Project.read(workspace, checked_id(job.id))
        branches.fetch(workspace.repo, workspace.base_remote or remote, str(project.base))
    except GitError as error:
        # Nothing is spent yet, so an outage of the remote uses up no attempt.
        workspace.warn(error.message)
        return Outcome("waiting", job.waiting_at)
    record = project.git.blob(f"refs/remotes/{remote}/{job.branch}", project.store.status_path)
    if not record or project.branch != job.branch:
        raise PorchError(f"In this clone, project {job.id} is not the one on {job.branch}.")
    if not parse_status(record, job.branch).temporal or not project.found.owned:
        return Outcome("over")
    with shared.holding(project, lambda: not cancelled.is_set()):
        project = project.reread().checked_out()
        with guard.exclusively(project):
            return _attempt(project, job, cancelled, last_attempt)


def _attempt(project: Project, job: Job, cancelled: threading.Event, last_attempt: bool) -> Outcome:
    try:
        lease = shared.level(project)
        project = project.reread()
        if not project.found.status.temporal:
            return Outcome("over")
        with _watching(project, job, cancelled):
            return _advance(project, job, lease)
    except BaseException as error:
        if (held := read_lease(project.git)) and held.stepping:
            shared.withdraw(project, held)
        if isinstance(error, Overtaken | Stopped):
            project.say(
                "warning", "This step is dropped: the project has moved on, or was stopped."
            )
            return Outcome("moved")
        if isinstance(error, PorchError) and last_attempt:
            return _give_up(project, error)
        raise


def _advance(project: Project, job: Job, lease: Lease) -> Outcome:
    driver, before = Driver(project), project.load()
    project.note_merge()
    if before.parked_until and datetime.now(UTC) >= datetime.fromisoformat(before.parked_until):
        project.apply(events.Resumed())
    driver.follow_up()
    if job.waiting_at == lease.commit and project.load() == before:
        return (
            Outcome("over")
            if project.merged_for_good(project.position())
            else Outcome("waiting", lease.commit)
        )
    replace(lease, stepping=True).write(project.git)
    while (need := driver.step()) is None:
        if project.load().blocked:
            _commit_what_is_left(project)
        if _head(project) != lease.commit and not committing.is_due(project, project.now()):
            guard.release(project)
            project.save()
            break
    pushed = read_lease(project.git) or lease
    replace(pushed, stepping=False).write(project.git)
    if need is None:
        return Outcome("moved")
    return Outcome("over") if need is Need.NOTHING else Outcome("waiting", pushed.commit)


def _commit_what_is_left(project: Project) -> None:
    """Any worker may take up a blocked project, so its unfinished work goes to the branch, hooks allowing."""
    now = project.now()
    if committing.is_due(project, now) and (
        project.git.merging() or committing.commit_work(project, now)
    ):
        guard.release(project)
        records = {path: project.store.read(path) for path in project.records()}
        shared.discard(project, "HEAD")
        for path, data in records.items():
            project.store.remove(path) if data is None else project.store.write(path, data)
        project.say(
            "warning",
            "The unfinished work cannot be committed, so the next turn starts without it.",
        )
    guard.release(project)
    project.commit_record()


def _give_up(project: Project, error: PorchError) -> Outcome:
    """The record is where a person in another clone will look."""
    project.say("bad", str(error))
    try:
        shared.level(project)
        cause = error.message.splitlines()[0].replace(f"{project.repo.main}/", "")
        project.apply(events.Blocked(f"a worker failed: {cause}"))
        project.save()
    except PorchError:
        notify.announce_failure(project, error)
        raise
    return Outcome("moved")


@contextmanager
def _watching(project: Project, job: Job, cancelled: threading.Event) -> Iterator[None]:
    """Ends the agent once its work can no longer count."""
    done = threading.Event()

    def watch() -> None:
        early = process.countdown(job.poll_seconds)
        while not done.wait(0.1):
            if cancelled.is_set() or (not early() and _is_overtaken(project)):
                project.ask_run_to("stop")
                return
            early = early if early() else process.countdown(job.poll_seconds)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _is_overtaken(project: Project) -> bool:
    with suppress(PorchError):
        # A push of our own may land at any point between these looks.
        first = read_lease(project.git)
        tip = branches.remote_tip(
            project.git, shared.remote_of(project.workspace), str(project.branch)
        )
        return tip not in {
            _head(project),
            *(it.commit for it in (first, read_lease(project.git)) if it),
        }
    return False


def _head(project: Project) -> str:
    return project.git("rev-parse", "HEAD")
