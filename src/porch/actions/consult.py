"""Having the work reviewed now."""

from typing import NamedTuple

from porch.actions.caller import Caller, project_action
from porch.agents import reviewing
from porch.agents.budget import why_over_budget
from porch.agents.launch import HarnessChoice
from porch.engine.steps import Need, next_step
from porch.errors import Refused
from porch.project import guard, hosts, landing, pushing, run_lock
from porch.project.workspace import Workspace
from porch.status.reviews import Round


class Consulted(NamedTuple):
    round: Round
    was_due: bool
    """Only a review that was due is recorded. Any other is advice."""


@project_action("consult")
def consult(caller: Caller, workspace: Workspace, id: str | None) -> Consulted:
    project = hosts.open_project(workspace, id)
    guard.wait_until_idle(project)
    landing.require_place_for_agent(project)
    with run_lock.exclusively(project):
        state = project.state()
        reason = why_over_budget(project, state.status)
        if reason:
            raise Refused(f"No review: {reason}.")
        is_due = next_step(state) is Need.REVIEW
        guard.hold_for_run(project, state)
        try:
            if is_due:
                review = reviewing.review(project, state, HarnessChoice())
            else:
                review = reviewing.advise(project, state)
        finally:
            guard.release(project)
    pushing.commit_and_push(project, None if is_due else "consulted")
    return Consulted(review, is_due)
