"""The jobs that the service gives its schedulers. Each runs on a project's own thread."""

from contextlib import suppress

from porch.actions import clean_up, intake, move, run
from porch.actions.caller import Caller
from porch.errors import PorchError, PutOff
from porch.project.standing import Standing
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.service.options import ServiceOptions
from porch.service.pauses import Pauses
from porch.status.model import Status
from porch.views.due import Entry


class Moves:
    def __init__(self, caller: Caller, options: ServiceOptions, pauses: Pauses) -> None:
        self._caller = caller
        self._options = options
        self._pauses = pauses

    def work(self, entry: Entry, workspace: Workspace) -> Standing | None:
        """Run a project until it pauses, or hand it to the workers. One that is blocked resumes."""
        caller, address = self._caller, self._options.temporal
        workspace.before_launch = self._refuse_if_paused
        if entry.status.queued:
            standing = move.start(caller, workspace, entry.id, runs_here=address is None)
            if standing.status.queued:
                return None
            self._tell_issue(workspace, standing)
        unblock = entry.state == "blocked"
        if address is not None:
            move.give_to_workers(caller, workspace, entry.id, address, unblock=unblock)
            return None
        standing = run.run(caller, workspace, entry.id, RunOptions(), unblock=unblock)
        return self._to_report(workspace, standing)

    def without_agent(self, entry: Entry, workspace: Workspace) -> Standing | None:
        caller = self._caller
        workspace.before_launch = _refuse_without_slot
        if entry.due == "clean up":
            clean_up.clean_up(caller, workspace, entry.id)
            return None
        if entry.due == "take in the base":
            move.take_in_base(caller, workspace, entry.id)
            return None
        standing = move.look(caller, workspace, entry.id)
        if len(standing.status.log) == len(entry.status.log):
            return None
        return self._to_report(workspace, standing)

    def stop_workflow(self, entry: Entry, workspace: Workspace) -> None:
        move.stop_workflow(self._caller, workspace, entry.id)

    def _to_report(self, workspace: Workspace, standing: Standing) -> Standing | None:
        self._tell_issue(workspace, standing)
        if self._options.merges and standing.next_command == "merge":
            return None  # No one is to be told to merge it.
        return standing

    def _tell_issue(self, workspace: Workspace, standing: Standing) -> None:
        if self._options.label is not None:
            with suppress(PorchError):  # The next look at the forge makes up for it.
                intake.tell_issue(self._caller, workspace, standing.status)

    def _refuse_if_paused(self, status: Status) -> None:
        self._pauses.budget.count(status)
        if self._pauses.holding(status):
            raise PutOff("It goes on after the pause.")


def _refuse_without_slot(status: Status) -> None:
    raise PutOff("It goes on once a slot is free.")
