"""The service's looks at the remote and the forge. One that fails changes nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from porch import process
from porch.actions import add, intake
from porch.actions.caller import Caller
from porch.errors import PorchError
from porch.project.workspace import Workspace
from porch.service.background import Background, handling_errors
from porch.service.options import ServiceOptions
from porch.status.names import canonical
from porch.views import forge_news, service
from porch.views.due import Entry
from porch.views.wording import heading

_WORKERS_SECONDS = 2
# In polls of the forge. Each look counts against its rate limit.
_POLLS_BETWEEN_LISTINGS = 2
_POLLS_BETWEEN_RECHECKS = 60


class Lookout:
    def __init__(self, caller: Caller, options: ServiceOptions, wake: Callable[[], None]) -> None:
        self._caller = caller
        self._options = options
        self.thread = Background(wake)
        self.news: set[str] = set()
        """The projects whose pull request has changed since porch last looked at it."""
        self.failure: PorchError | None = None
        """What went wrong in the last look."""
        self.has_looked = False
        """Whether `news` has been sought at least once."""
        self._timers: dict[str, Callable[[], bool]] = {}
        self._listed: set[int] = set()
        self._is_thorough = False

    def look_if_due(
        self, workspace: Workspace, entries: list[Entry], known_ids: set[str], *, now: bool
    ) -> bool:
        """Begin a look, unless it is too early for one. Say whether one has begun."""
        if self.thread.is_busy:
            return False
        self._is_thorough = now
        seconds = forge_news.poll_seconds()
        if self._options.temporal is not None:
            seconds = min(seconds, _WORKERS_SECONDS)
        if not self._is_time_for("look", seconds):
            return False
        known = {canonical(id) for id in known_ids}
        self.thread.start(lambda: self._look(workspace, entries, known))
        return True

    def _look(self, workspace: Workspace, entries: list[Entry], known: set[str]) -> None:
        self.failure = None
        active = [entry for entry in entries if entry.state != "finished" or entry.awaits_merge]
        with self._going_on(workspace, "the remote"):
            intake.fetch_moved(self._caller, workspace, [entry.status for entry in active])
        with self._going_on(workspace, "the forge"):
            if workspace.has_hosted_forge:
                self._look_at_forge(workspace, active, known)
        self.has_looked = True

    def _look_at_forge(self, workspace: Workspace, entries: list[Entry], known: set[str]) -> None:
        waiting = [entry.status for entry in entries if _listens_to_forge(entry)]
        self.news = set(forge_news.pulls_with_news(workspace, waiting, fresh=self._is_thorough))
        self.has_looked = True  # Taking in many issues is slow, and no train need wait for that.
        poll = forge_news.poll_seconds()
        if not self._is_time_for("issues", poll * _POLLS_BETWEEN_LISTINGS):
            return
        label = self._options.label
        if label is not None:
            self._follow_label(workspace, label, entries, known)
        for entry in entries:
            if self._may_have_other_blockers(entry, known):
                with self._going_on(workspace, f"issue {entry.status.issue}"):
                    intake.refresh_blockers(self._caller, workspace, entry.id)

    def _follow_label(
        self, workspace: Workspace, label: str, entries: list[Entry], known: set[str]
    ) -> None:
        numbers = service.labelled_issues(workspace, label)
        for number in self._listed.symmetric_difference(numbers):
            self._timers.pop(f"issue {number}", None)
        self._listed = set(numbers)
        for entry in entries:
            if entry.status.issue is not None:
                with self._going_on(workspace, f"issue {entry.status.issue}"):
                    self._follow_issue(workspace, entry)
        for number in numbers:
            if str(number) not in known and self._is_time_to_recheck(f"issue {number}"):
                with self._going_on(workspace, f"issue {number}"):
                    self._take_in(workspace, label, number)

    def _follow_issue(self, workspace: Workspace, entry: Entry) -> None:
        status = entry.status
        is_listed = status.issue in self._listed
        if service.is_closed(status):
            if is_listed:
                intake.resume_reopened(self._caller, workspace, entry.id)
        elif is_listed:
            intake.tell_issue(self._caller, workspace, status)
        elif self._is_time_to_recheck(f"issue {status.issue}"):
            intake.stop_if_closed(self._caller, workspace, entry.id)

    def _take_in(self, workspace: Workspace, label: str, number: int) -> None:
        if service.is_for_the_backlog(workspace, number, label):
            [added] = add.add(self._caller, workspace, [str(number)], self._options.for_issues)
            if added.outcome == "queued":
                workspace.announce(f"Queued {heading(added.standing.status)}")

    def _may_have_other_blockers(self, entry: Entry, known: set[str]) -> bool:
        """A blocker that is a project here needs no look: it holds until it has landed."""
        status = entry.status
        if not status.queued or not status.blockers or entry.due:
            return False
        if set(status.blockers) <= known:
            return self._is_time_to_recheck(f"blockers of {entry.id}")
        return self._is_time_for(f"blockers of {entry.id}", 10 * forge_news.poll_seconds())

    def _is_time_to_recheck(self, what: str) -> bool:
        return self._is_time_for(what, forge_news.poll_seconds() * _POLLS_BETWEEN_RECHECKS)

    def _is_time_for(self, what: str, seconds: float) -> bool:
        is_early = self._timers.get(what)
        if is_early and is_early() and not self._is_thorough:
            return False
        self._timers[what] = process.countdown(seconds)
        return True

    def _going_on(self, workspace: Workspace, what: str) -> AbstractContextManager[None]:
        def warn(error: PorchError) -> None:
            self.failure = error
            self._timers.pop(what, None)
            workspace.warn_once(f"A look at {what} has failed, and is repeated later. {error}")

        return handling_errors(warn)


def _listens_to_forge(entry: Entry) -> bool:
    """A workflow that waits looks at its pull request by itself. One that is finished has ended."""
    if entry.is_taken or entry.is_halted or not entry.status.pr_history:
        return False
    return entry.awaits_merge or (entry.state == "waiting" and not entry.on_workers)
