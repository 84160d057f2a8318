"""`porch run` for one project: find or start it, drive it, and stay with it while a person is needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from porch import process
from porch.agents import launch as agents
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import PorchError, Refused
from porch.harness import registry
from porch.project import checking, guard, start
from porch.project.project import Project, Stopped
from porch.project.workspace import Workspace
from porch.protocol.model import Protocol
from porch.review.panel import panel
from porch.run import notify
from porch.run.loop import Driver
from porch.status.names import is_id

DEFAULT_PROTOCOL = "pir"
FORGE_POLL_SECONDS = (60, 60, 60, 120, 120, 180, 300)
"""Each look counts against the forge's rate limit."""

Attendant = Callable[[Driver, Need], bool]
"""Called when the run can go no further by itself. Says whether to go on."""


@dataclass(frozen=True)
class RunOptions:
    """What the command line asks of a run."""

    protocol: str | None = None
    task: str | None = None
    base: str | None = None
    budget_usd: float | None = None
    choice: agents.Choice = field(default_factory=agents.Choice)
    elsewhere: bool = False
    """Workers will run it, so this machine needs neither agents nor tools."""


def find_or_start(workspace: Workspace, target: str | None, order: RunOptions) -> Project:
    """`target` is a project's id, an issue's number, or the words of a task."""
    workspace.repo.require_commits()
    workspace.repo.identity()
    id, words = target and target.removeprefix("#"), order.task
    if id is not None and not is_id(id):
        if words is not None:
            raise PorchError(
                f"{target!r} is not an id, and there is a task already.", "Give one task."
            )
        id, words = None, target
    task = None if words is None else start.Task(words)
    id = id or (start.id_for(workspace, task) if task else None)
    if not id or start.existing(workspace, id) or not (task or id.isdigit()):
        return _existing(workspace, id, order, task)
    protocol = workspace.library.load(order.protocol or DEFAULT_PROTOCOL)
    if not order.elsewhere:
        _require_means(workspace, protocol, order.choice)
    return start.start(
        workspace, protocol, id, task or start.task_from_issue(workspace, id), order.base
    )


def run(project: Project, order: RunOptions, attend: Attendant) -> Need:
    status = project.found.status
    if status.abandoned or not (project.found.root or project.found.owned) or _is_history(project):
        return Need.NOTHING
    project = Project.open(project.workspace, project.id)
    driver = Driver(project, order.choice)
    if project.found.status.temporal and project.merged_for_good(project.position()):
        return Need.NOTHING
    _refuse_temporal(project)
    with guard.exclusively(project):
        try:
            if (order.choice.harness or order.budget_usd) and not status.finished:
                project.apply(events.Configured(order.choice.harness, order.budget_usd))
            driver.resume()
            _refuse_temporal(project)  # Another clone may have handed it over.
            while True:
                need = driver.drive()
                project.forget_request("recheck")
                if not attend(driver, need):
                    return need
        except KeyboardInterrupt:
            project.log("The run was interrupted.")
            raise
        except PorchError as error:
            # An unsettled turn keeps the guard up, and so does a stop in the middle of anything.
            if not isinstance(error, Stopped) and not (project.private / "turn.json").exists():
                guard.release(project)
            if not isinstance(error, Stopped):
                notify.announce_failure(project, error)
            project.log(error.message)
            raise


def wait(driver: Driver, need: Need, answered: Callable[[], bool] = lambda: False) -> bool:
    """Stay until someone decides, the pull request has news, or a usage limit ends."""
    project = driver.project
    before = project.position()
    if not (before.status.waiting_gate() if need is Need.DECISION else before.status.blocked):
        return True  # The answer came before the wait began.
    pauses = process.backoff(FORGE_POLL_SECONDS)
    polling = process.countdown(next(pauses))
    while not answered():
        project.heed_stop()
        current = project.position()
        if (current.version, current.status.blocked) != (before.version, before.status.blocked):
            return True
        if project.is_asked_to("recheck"):
            return True
        until = current.status.parked_until
        if until and datetime.now(UTC) >= datetime.fromisoformat(until):
            project.apply(events.Resumed())
            return True
        if not polling() and need is not Need.HELP:
            if driver.follow_up() or project.merged_for_good(current):
                return True
            polling = process.countdown(next(pauses))
        process.pause(0.1)
    return False


def _refuse_temporal(project: Project) -> None:
    if project.load().temporal:
        hint = (
            f"Go on with `porch run {project.id}`; add `--temporal off` to run it on this machine."
        )
        raise Refused(f"Project {project.id} runs on Temporal.", hint)


def _is_history(project: Project) -> bool:
    """Whether this is a finished project that is only a copy in some checkout."""
    return project.found.status.finished and not project.found.owned


def _existing(
    workspace: Workspace, id: str | None, order: RunOptions, task: start.Task | None
) -> Project:
    project = Project.read(workspace, id)
    status = project.found.status
    if task and task.data.decode().strip() != project.task().strip():
        hint = f"Leave the task out to go on with it, or add to it with `porch send {project.id} TEXT`."
        raise Refused(f"Project {project.id} exists, with another task.", hint)
    if order.base and order.base != project.base:
        if workspace.repo.base_refs(str(project.base)):
            raise Refused(f"Project {project.id} is based on {project.base}.", "Leave --base out.")
        workspace.repo.newest(order.base)
        project = Project.open(workspace, project.id)
        project.apply(events.Retargeted(order.base, workspace.repo.identity()))
        project = project.reread()
    if status.finished or status.abandoned:
        return project
    protocol = project.pinned(status)
    if order.protocol and order.protocol not in (protocol.name, *protocol.aliases):
        protocol = workspace.library.load(order.protocol)
        if not status.offer:
            raise Refused(
                f"Project {project.id} follows {status.protocol}.", "Leave --protocol out."
            )
        project = Project.open(workspace, project.id)
        with guard.exclusively(project):
            start.change_protocol(project, order.protocol)
    if order.elsewhere or status.temporal:
        return Project.read(workspace, project.id)
    if order.choice.harness or order.choice.command:
        _require_means(workspace, protocol, order.choice)
    else:
        checking.require_commands(workspace, protocol)
    return Project.read(workspace, project.id)


def _require_means(workspace: Workspace, protocol: Protocol, choice: agents.Choice) -> None:
    """All that would stop the run later is found out before anything is made."""
    checking.require_commands(workspace, protocol)
    workspace.forge  # noqa: B018 - raises for one that is not supported
    for phase in protocol.phases:
        if phase.document:
            workspace.require_local_documents()
        if phase.review:
            panel(workspace.config, protocol.name, phase.review)
        name = choice.harness if choice.harness or choice.command else phase.harness
        agent = registry.resolve("builder", workspace.config, harness=name, command=choice.command)
        registry.require(agent, workspace.repo.main)
