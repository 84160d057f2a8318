"""Running a phase's checks by hand. It is the one action that agents may take."""

from typing import NamedTuple

from porch.actions.caller import Caller
from porch.checks.runner import CheckReport
from porch.project import checking, guard, hosts
from porch.project.check_settings import warn_of_idle_checks
from porch.project.workspace import Workspace


class CheckRun(NamedTuple):
    id: str
    phase: str
    reports: list[CheckReport]

    @property
    def passed(self) -> bool:
        return checking.first_failure(self.reports) is None


def check(caller: Caller, workspace: Workspace, id: str | None, *, fresh: bool = False) -> CheckRun:
    """Run the checks, and record no result. With `fresh`, no earlier pass is reused."""
    project = hosts.open_project(workspace, id)
    is_trusted = caller.role != "agent"
    if is_trusted:
        guard.clear_up_after_kill(project)
    state = project.state()
    warn_of_idle_checks(workspace, state.protocol)
    # An agent chooses the environment of its own run, so a pass in it is never reused.
    reports = checking.run_checks(
        project, state, state.due_checks, fresh=fresh, cache_results=is_trusted
    )
    return CheckRun(project.id, state.status.phase, reports)
