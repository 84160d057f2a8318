"""What `porch.policy` makes of a project's waiting gate. No check runs, and no forge is asked."""

from porch.project import landing
from porch.project.policy import GatePolicy
from porch.project.project import find_project
from porch.project.workspace import Workspace


def would_approve(workspace: Workspace, id: str) -> bool:
    """Whether a run would now approve the waiting gate by a rule, if the forge answers it."""
    judged = _judged(workspace, id)
    return judged is not None and judged.is_worth_a_run


def why_not(workspace: Workspace, id: str) -> str | None:
    """Return the condition that fails, in one line. None if no rule names the gate or one holds."""
    judged = _judged(workspace, id)
    if judged is None or judged.approving_rule:
        return None
    return str(judged.rulings[0])


def _judged(workspace: Workspace, id: str) -> GatePolicy | None:
    """Return None unless a gate waits and a rule names it."""
    project = find_project(workspace, id)
    state = project.state()
    judged = GatePolicy(project, state)
    if not judged.rulings or landing.is_over(project, state):
        return None
    return judged
