"""What `porch.policy` makes of a project's waiting gate. No check runs, and no forge is asked."""

from typing import NamedTuple

from porch.engine.policy import ABOUT_RISK
from porch.project import landing
from porch.project.policy import GatePolicy
from porch.project.project import Project
from porch.status.model import Level


class Objection(NamedTuple):
    risk: Level
    """As it is now, and not as the record has it."""
    text: str
    """The condition that fails, in one line. If that is the risk, its first concern."""


def would_approve(project: Project) -> bool:
    """Whether a run would now approve the waiting gate by a rule, if the forge answers it."""
    judged = _judged(project)
    return judged is not None and judged.is_worth_a_run


def why_not(project: Project) -> Objection | None:
    """Return None if no rule names the gate, or one holds."""
    judged = _judged(project)
    if judged is None or judged.approving_rule:
        return None
    ruling = judged.rulings[0]
    risk = judged.risk
    if str(ruling.failure).startswith(ABOUT_RISK) and risk.first_concern:
        return Objection(risk.level, risk.first_concern)
    return Objection(risk.level, str(ruling))


def _judged(project: Project) -> GatePolicy | None:
    """Return None unless a gate waits and a rule names it."""
    state = project.state()
    judged = GatePolicy(project, state)
    if not judged.rulings or landing.is_over(project, state):
        return None
    return judged
