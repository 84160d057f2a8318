"""Running a project on this machine, with agents that porch launches."""

from collections.abc import Callable
from contextlib import suppress

from porch import secret_scan
from porch.actions.caller import Caller, project_action
from porch.engine import events
from porch.engine.steps import Need
from porch.errors import PorchError, Refused, Stopped
from porch.files import write_atomic
from porch.project import forge_watch, guard, halts, hosts, landing, remote_sync, run_lock
from porch.project.location import NoWorktree
from porch.project.project import Project, find_again, find_project
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run import notify, queueing, starting, waiting
from porch.run.agent_steps import AgentSteps
from porch.run.loop import RunLoop
from porch.run.options import RunOptions
from porch.run.settings import SettingsWatch


class Pause:
    """A run that can go no further by itself. It still has the project."""

    def __init__(self, loop: RunLoop, need: Need, settings: SettingsWatch) -> None:
        self._loop = loop
        self._settings = settings
        self._need = need
        self.standing = Standing(find_again(loop.project))
        self.at_gate = need is Need.DECISION
        self.is_blocked = need is Need.HELP
        self.is_parked = self.is_blocked and self.standing.status.parked_until is not None
        """Whether it is blocked by a usage limit, which ends by itself."""

    def wait(self, give_up: Callable[[], bool] = lambda: False) -> bool:
        """Return True once the run can go on, or False once `give_up` says so."""
        return waiting.wait_for_change(self._loop, self._need, self._settings, give_up)

    def take_up_settings(self) -> None:
        """Use the settings as they now are. If they are broken, wait until they are mended."""
        self._settings.wait_until_taken_up()

    def raise_if_stopped(self) -> None:
        self._loop.project.raise_if_stopped()

    def say(self, text: str, *, warning: bool = False) -> None:
        self._loop.project.say("warning" if warning else "step", text)


Attendant = Callable[[Pause], bool]
"""Decides what happens at each pause, and says whether the run goes on."""


def _leave(pause: Pause) -> bool:
    return False


@project_action("run")
def find_or_start(
    caller: Caller, workspace: Workspace, target: str | None, options: RunOptions
) -> Standing:
    """Return the project that an id, an issue's number or a task's words name. Launch nothing."""
    project = starting.find_or_start(workspace, target, options)
    return Standing(hosts.host_of(project).read(project))


@project_action("run")
def run(
    caller: Caller,
    workspace: Workspace,
    id: str,
    options: RunOptions,
    attend: Attendant = _leave,
    *,
    unblock: bool = True,
) -> Standing:
    """Drive a project until it pauses and `attend` lets it go."""
    project = queueing.leave(find_project(workspace, id))
    if _needs_no_run(project):
        return _left_alone(project)
    project = hosts.open_project(workspace, id)
    if _needs_no_run(project):
        return _left_alone(project)  # The workers have ended it since this clone last looked.
    _refuse_if_on_workers(project)
    with run_lock.exclusively(project):
        if not workspace.is_the_services:
            halts.lift(project)
        elif halts.is_halted(project):
            raise Stopped(f"Project {id} was stopped.", f"Go on with `porch run {id}`.")
        try:
            _drive(project, options, attend, unblock)
        except KeyboardInterrupt:
            _record_unfinished(project, options)
            project.log("The run was interrupted.")
            with suppress(PorchError):
                halts.note_stop(project)
            raise
        except Stopped as error:
            _record_unfinished(project, options)
            project.log(error.message)
            raise
        except PorchError as error:
            # An open turn keeps the guard up until the next run records it.
            if not project.private.open_turn.exists():
                with suppress(NoWorktree):
                    guard.release(project)
            notify.announce_failure(project, error)
            project.log(error.message)
            # A run in the background has no one to tell. The report and the page show this.
            with suppress(PorchError):
                write_atomic(project.private.trouble, secret_scan.masked(str(error)))
            raise
    return Standing(find_again(project))


def _drive(project: Project, options: RunOptions, attend: Attendant, unblock: bool) -> None:
    unfinished = project.private.unfinished_run
    unfinished.touch()
    if options.changes_settings and not project.record.status.finished:
        project.record.apply(events.Configured(options.harness, options.budget_usd))
    loop = RunLoop(project, AgentSteps(project, options.choice))
    loop.resume(unblock=unblock)
    _refuse_if_on_workers(project)  # Another clone may have handed it over.
    settings = SettingsWatch(project, options.choice)
    is_recheck = project.private.is_asked_to("recheck")
    while True:
        need = loop.drive()
        unfinished.unlink(missing_ok=True)
        if is_recheck:
            project.private.forget_request("recheck")
        if not attend(Pause(loop, need, settings)):
            return
        unfinished.touch()
        # A later request may be about settings that are newer than those which are read here.
        is_recheck = project.private.is_asked_to("recheck")
        settings.wait_until_taken_up()


def _record_unfinished(project: Project, options: RunOptions) -> None:
    """Count what the agents used now, since the project may never be run again."""
    # If this fails, the next run does it.
    with suppress(PorchError, OSError):
        AgentSteps(project, options.choice).record_unfinished()


def _needs_no_run(project: Project) -> bool:
    if project.record.status.abandoned:
        return True
    # A finished project of our own is still run, to push what a kill may have left behind.
    if project.location.owned and not hosts.is_on_workers(project):
        return False
    return landing.is_over(project, project.record.position())


def _left_alone(project: Project) -> Standing:
    forge_watch.note_idle(project, project.record.status, is_over=True)
    return Standing(project)


def _refuse_if_on_workers(project: Project) -> None:
    if remote_sync.is_on_temporal(project.record.load()):
        raise Refused(
            f"Project {project.id} runs on Temporal.",
            f"Go on with `porch run {project.id}`; add `--temporal off` to run it on this machine.",
        )
