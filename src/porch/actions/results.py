"""Results that several actions return."""

from typing import NamedTuple

from porch.project import hosts
from porch.project.project import Project
from porch.project.standing import Standing
from porch.temporal.base import Wake


class Decision(NamedTuple):
    """A person's decision, recorded and pushed."""

    gate: str | None
    """The gate that it was about, if any."""
    standing: Standing
    wake: Wake | None
    """What came of telling the workers, if the project is theirs."""


def tell_host(project: Project, gate: str | None = None) -> Decision:
    """Tell whoever runs the project that a person has decided something."""
    return Decision(gate, Standing(project), hosts.host_of(project).wake(project))
