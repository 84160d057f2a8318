"""The actions that the page has under way, and what came of them. They are kept in memory."""

import itertools
import threading
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from porch.errors import PorchError
from porch.project.notices import Listener, Notice
from porch.views.gate import CheckEvidence

_KEPT_JOBS = 100
_KEPT_LINES = 200

Tone = Literal["good", "warning", "bad"]


class Link(NamedTuple):
    """A project, with a few words about it."""

    id: str
    text: str
    tone: Tone = "good"


class Outcome(NamedTuple):
    tone: Tone
    message: str
    more: str = ""
    projects: Sequence[Link] = ()
    checks: Sequence[CheckEvidence] = ()
    next: Link | None = None
    """The project that most needs the person now."""


Work = Callable[[Listener], Outcome]


@dataclass(eq=False)
class Job:
    number: int
    title: str
    is_long: bool
    """Whether the person may have gone elsewhere, so that the inbox keeps its outcome."""
    notices: deque[Notice] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    outcome: Outcome | None = None
    is_dismissed: bool = False

    @property
    def lines(self) -> list[Notice]:
        return list(self.notices)  # A copy, since the job's thread may be adding to them.

    @property
    def warnings(self) -> list[str]:
        return [notice.text for notice in self.lines if notice.tone == "warning"]


class Activity:
    def __init__(self, tell: Listener) -> None:
        self._tell = tell
        self._jobs: deque[Job] = deque(maxlen=_KEPT_JOBS)
        self._numbers = itertools.count(1)

    def run(self, title: str, work: Work) -> Job:
        """Do the work now. A refusal is raised, and leaves no job."""
        job = self._add(title, is_long=False)
        try:
            job.outcome = work(self._listener_for(job))
        except BaseException:
            self._jobs.remove(job)
            raise
        return job

    def start(self, title: str, work: Work, *, is_long: bool) -> Job:
        """Do the work on a thread. porch waits for that before it ends; so does a short job."""
        job = self._add(title, is_long=is_long)
        thread = threading.Thread(target=self._finish, args=(job, work), daemon=False)
        thread.start()
        if not is_long:
            thread.join()
        return job

    def to_show(self, asked_for: str | None, *, with_long: bool) -> list[Job]:
        """Return what is under way, the job with this number, and what came of long jobs."""
        shown = []
        for job in reversed(list(self._jobs)):
            is_news = (
                job.outcome is None or (with_long and job.is_long) or str(job.number) == asked_for
            )
            if is_news and not job.is_dismissed:
                shown.append(job)
        return shown

    def dismiss(self, number: str) -> None:
        for job in list(self._jobs):
            if str(job.number) == number and job.outcome:
                job.is_dismissed = True

    def _add(self, title: str, *, is_long: bool) -> Job:
        for earlier in list(self._jobs):
            # Good news need not pile up. Bad news stays until it is dismissed or tried again.
            if earlier.is_long and earlier.outcome:
                earlier.is_dismissed |= earlier.outcome.tone == "good" or earlier.title == title
        job = Job(next(self._numbers), title, is_long)
        self._jobs.append(job)
        return job

    def _listener_for(self, job: Job) -> Listener:
        def hear(notice: Notice) -> None:
            job.notices.append(notice)
            self._tell(notice)

        return hear

    def _finish(self, job: Job, work: Work) -> None:
        try:
            job.outcome = work(self._listener_for(job))
        except PorchError as error:
            job.outcome = Outcome("bad", error.message, error.hint)
        except KeyboardInterrupt:
            job.outcome = Outcome("warning", f"{job.title} was interrupted.", "It can be repeated.")
        except Exception as error:
            self._tell(Notice("bad", traceback.format_exc()))
            job.outcome = Outcome("bad", f"porch failed: {error}", "Its terminal has the details.")
