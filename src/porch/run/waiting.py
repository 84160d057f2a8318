"""A run that stays with a project until a person, the forge or the clock lets it go on."""

from collections.abc import Callable
from datetime import UTC, datetime

from porch import process
from porch.engine import events
from porch.engine.steps import Need
from porch.project import forge_watch, landing
from porch.project.project import Project
from porch.run.loop import RunLoop
from porch.run.settings import LOOK_SECONDS, SettingsWatch
from porch.status.model import Status
from porch.status.times import parse_time


def wait_for_change(
    loop: RunLoop, need: Need, settings: SettingsWatch, give_up: Callable[[], bool]
) -> bool:
    """Return True once the run can go on, or False once `give_up` says so."""
    project = loop.project
    before = project.record.position()
    if not _still_needs(before.status, need):
        return True  # The answer came before the wait began.
    poll_seconds = forge_watch.poll_seconds()
    is_early_for_git = process.countdown(poll_seconds)
    is_early_for_forge = process.countdown(0)
    is_early_for_settings = process.countdown(LOOK_SECONDS)
    while not give_up():
        project.raise_if_stopped()
        # Now, and not only when the run goes on, so that a person hears of a slip as they make it.
        if not is_early_for_settings():
            settings.take_up()
            is_early_for_settings = process.countdown(LOOK_SECONDS)
        position = project.record.position()
        if position.version != before.version or position.status.blocked != before.status.blocked:
            return True
        if project.private.is_asked_to("recheck") or resume_after_limit(project, position.status):
            return True
        if need is not Need.HELP and not is_early_for_forge():
            # The summary is one file to read, and the checks of this clone are git's work.
            has_news = forge_watch.with_news(project.workspace, [position.status])
            if has_news or not is_early_for_git():
                if loop.reopen_if_changed() or landing.is_over(project, position):
                    return True
                is_early_for_git = process.countdown(poll_seconds)
            is_early_for_forge = process.countdown(min(LOOK_SECONDS, poll_seconds))
        process.pause(0.1)
    return False


def resume_after_limit(project: Project, status: Status) -> bool:
    """Unblock a project whose usage limit has ended, and say whether it was one."""
    if status.parked_until is None or datetime.now(UTC) < parse_time(status.parked_until):
        return False
    project.record.apply(events.Resumed())
    return True


def _still_needs(status: Status, need: Need) -> bool:
    if need is Need.DECISION:
        return status.waiting_gate() is not None
    return status.blocked is not None
