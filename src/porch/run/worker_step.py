"""A worker's step: from the remote's commit to the next one, which counts once it is pushed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from porch import process
from porch.agents.launch import HarnessChoice
from porch.delivery import base_branch, pull_branch
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import PorchError, Stopped
from porch.project import guard, landing, pushing, remote_sync, run_lock, worktree
from porch.project.commits import commit_record
from porch.project.project import Project, find_again, find_project
from porch.project.workspace import Workspace
from porch.repo import branches
from porch.repo.git import GitError
from porch.repo.lease import Lease, RemoteMoved, read_lease
from porch.run import committing, notify
from porch.run.agent_steps import AgentSteps
from porch.run.loop import RunLoop
from porch.run.waiting import resume_after_limit
from porch.status.names import checked_id
from porch.status.text import parse_status
from porch.temporal.messages import StepRequest, StepResult

_OVER = StepResult("over")
_MOVED = StepResult("moved")


def take_step(
    workspace: Workspace, request: StepRequest, cancelled: threading.Event, last_attempt: bool
) -> StepResult:
    remote = remote_sync.remote_of(workspace)
    try:
        if not branches.fetch(workspace.repo, remote, request.branch):
            return _OVER
        project = find_project(workspace, checked_id(request.id))
        remote_sync.fetch_base(project)
    except GitError as error:
        # Nothing is spent yet, so an outage of the remote uses up no attempt.
        workspace.warn(error.message)
        return StepResult("waiting", request.waiting_at)
    location = project.location
    fetched = f"refs/remotes/{remote}/{request.branch}"
    record = location.git.blob(fetched, project.record.store.status_path)
    if not record or location.branch != request.branch:
        raise PorchError(f"In this clone, project {request.id} is not the one on {request.branch}.")
    if not remote_sync.is_on_temporal(parse_status(record, request.branch)) or not location.owned:
        return _OVER
    with remote_sync.holding_sync_lock(project, lambda: not cancelled.is_set()):
        project = worktree.check_out(find_again(project))
        with run_lock.exclusively(project):
            return _attempt(project, request, cancelled, last_attempt)


def _attempt(
    project: Project, request: StepRequest, cancelled: threading.Event, last_attempt: bool
) -> StepResult:
    try:
        lease = remote_sync.sync(project)
        project = find_again(project)
        if not remote_sync.is_on_temporal(project.record.status):
            return _OVER
        with _stopping_when_overtaken(project, request.poll_seconds, cancelled):
            return _advance(project, request, lease)
    except BaseException as error:
        held = read_lease(project.location.git)
        if held and held.stepping:
            remote_sync.undo_unpushed(project, held)
        if isinstance(error, RemoteMoved | Stopped):
            dropped = "This step is dropped: the project has moved on, or was stopped."
            project.say("warning", dropped)
            return _MOVED
        if isinstance(error, PorchError) and last_attempt:
            _block_for_failure(project, error)
            return _MOVED
        raise


def _advance(project: Project, request: StepRequest, lease: Lease) -> StepResult:
    git = project.location.git
    loop = RunLoop(project, AgentSteps(project, HarnessChoice()))
    before = project.record.load()
    if before.pull_branch:
        base_branch.fetch(project)
        pull_branch.take_in(project)
    landing.record_outside_merge(project)
    resume_after_limit(project, before)
    loop.reopen_if_changed()
    nothing_is_new = request.waiting_at == _head(project) and project.record.load() == before
    if nothing_is_new:
        if landing.is_over(project, project.record.position()):
            return _OVER
        return StepResult("waiting", lease.commit)

    lease._replace(stepping=True).write(git)
    need = _step_until_pushed(loop, lease.commit)
    pushed = read_lease(git) or lease
    pushed._replace(stepping=False).write(git)
    if need is None:
        return _MOVED
    if need is Need.NOTHING:
        return _OVER
    return StepResult("waiting", pushed.commit)


def _step_until_pushed(loop: RunLoop, start: str) -> Need | None:
    """Go on until there is a new commit with nothing left beside it, or a person is needed."""
    project = loop.project
    while True:
        need = loop.step()
        if need is not None:
            return need
        if project.record.load().blocked:
            _commit_unfinished_work(project)
        if _head(project) != start and not committing.has_work_to_commit(project, project.state()):
            guard.release(project)
            pushing.commit_and_push(project)
            return None


def _commit_unfinished_work(project: Project) -> None:
    """Any worker may take up a blocked project, so its work goes to the branch, hooks allowing."""
    state = project.state()
    if committing.has_work_to_commit(project, state):
        is_half_merged = project.location.git.merging()
        if is_half_merged or not committing.commit_unchecked_work(project, state):
            _discard_all_but_record(project)
    guard.release(project)
    commit_record(project)


def _discard_all_but_record(project: Project) -> None:
    guard.release(project)
    store = project.record.store
    records = {path: store.read(path) for path in project.record.paths()}
    remote_sync.discard_work(project, "HEAD")
    store.remove([path for path in records if records[path] is None], "a record was removed")
    for path, data in records.items():
        if data is not None:
            store.write(path, data)
    project.say(
        "warning", "The unfinished work cannot be committed, so the next turn starts without it."
    )


def _block_for_failure(project: Project, error: PorchError) -> None:
    """The record is where a person in another clone will look."""
    project.say("bad", str(error))
    cause = error.message.splitlines()[0].replace(f"{project.workspace.repo.main}/", "")
    try:
        remote_sync.sync(project)
        project.record.apply(events.Blocked(f"a worker failed: {cause}"))
        pushing.commit_and_push(project)
    except PorchError:
        notify.announce_failure(project, error)
        raise


@contextmanager
def _stopping_when_overtaken(
    project: Project, poll_seconds: float, cancelled: threading.Event
) -> Iterator[None]:
    """End the agent once its work can no longer count."""
    done = threading.Event()

    def watch() -> None:
        is_early = process.countdown(poll_seconds)
        while not done.wait(0.1):
            should_stop = cancelled.is_set()
            if not should_stop and not is_early():
                should_stop = _is_overtaken(project)
                is_early = process.countdown(poll_seconds)
            if should_stop:
                project.private.ask_run_to("stop")
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _is_overtaken(project: Project) -> bool:
    location = project.location
    remote = remote_sync.remote_of(project.workspace)
    try:
        # A push of our own may land at any point between these looks.
        leases = [read_lease(location.git)]
        tip = branches.remote_tip(location.git, remote, str(location.branch))
        head = _head(project)
        leases.append(read_lease(location.git))
    except PorchError:
        return False
    ours = {head, *(lease.commit for lease in leases if lease)}
    return tip not in ours


def _head(project: Project) -> str:
    return project.location.git("rev-parse", "HEAD")
