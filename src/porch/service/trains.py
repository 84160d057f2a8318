"""Decides when the service's merge train leaves, and remembers what it has found."""

from collections.abc import Callable
from pathlib import Path

from porch.actions import train
from porch.actions.caller import Caller
from porch.actions.merge import CI_SECONDS
from porch.errors import PorchError, first_few
from porch.project.notices import Listener, Notice, Tone
from porch.project.workspace import Workspace
from porch.service.background import Background, handling_errors
from porch.service.options import ServiceOptions
from porch.status.log import LogEvent
from porch.status.times import milliseconds_since
from porch.views.due import Entry

GATHERING_SECONDS = 60
"""How long an approved project waits for others that are still at work."""
_TONES: dict[str, Tone] = {"landed": "good", "refused": "bad"}


class Trains:
    def __init__(
        self,
        caller: Caller,
        directory: Path,
        options: ServiceOptions,
        tell: Listener,
        wake: Callable[[], None],
    ) -> None:
        self._caller = caller
        self._directory = directory
        self._options = options
        self._tell = tell
        self.thread = Background(wake)
        self.aboard: list[str] = []
        self.red_base: str | None = None
        """Why the base failed its checks by itself, if it did for the last train."""
        self.late: set[str] = set()
        """The projects that their last train left waiting, as for CI."""
        self._outcomes: list[train.Outcome] = []

    def leave_if_due(self, approved: list[Entry], *, more_may_come: bool) -> None:
        if self.aboard or not approved:
            return
        in_order = sorted(approved, key=_approved_at)
        # Another machine's clock may be ahead.
        has_waited = abs(milliseconds_since(_approved_at(in_order[0]))) / 1000
        if more_may_come and has_waited < GATHERING_SECONDS:
            return
        self.aboard = [entry.id for entry in in_order]
        self.thread.start(self._land)

    def arrivals(self) -> list[train.Outcome]:
        """Return what became of each project, once, when the train has come back."""
        if not self.aboard or self.thread.is_busy:
            return []
        outcomes, self._outcomes, self.aboard = self._outcomes, [], []
        for outcome in outcomes:
            self.late.discard(outcome.id)
            if outcome.result == "waiting":
                self.late.add(outcome.id)
        return outcomes

    def _land(self) -> None:
        with handling_errors(self._refuse_all):
            workspace = Workspace(self._directory, self._tell)
            workspace.announce(f"A train leaves with {first_few(self.aboard, 20)}.")
            result = train.land(
                self._caller,
                workspace,
                self.aboard,
                CI_SECONDS,
                skip_unready=not self._options.once,
            )
            self.red_base = result.red_base
            self._outcomes = result.outcomes
        for outcome in self._outcomes:
            text = f"{outcome.result}: {outcome.reason}".removesuffix(": ")
            self._tell(Notice(_TONES.get(outcome.result, "warning"), text, outcome.id))

    def _refuse_all(self, error: PorchError) -> None:
        for id in self.aboard:
            self._outcomes.append(train.Outcome(id, "refused", error.message, error.hint))


def _approved_at(entry: Entry) -> str:
    approval = entry.status.latest(LogEvent.APPROVED, LogEvent.FINISHED)
    return approval.at if approval else ""
