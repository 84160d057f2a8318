"""Gathers the reasons why the service launches no agent, and tells a person of each, once."""

from porch.actions.up import Night
from porch.project.workspace import Workspace
from porch.service.budget import NightBudget
from porch.service.faults import Faults
from porch.status.model import Status


class Pauses:
    def __init__(self, night: Night, budget: NightBudget) -> None:
        self._night = night
        self.budget = budget
        self.faults = Faults()
        self.of_the_machine: str | None = None
        """Broken settings or a full disk, with which nothing at all can be done."""
        self.red_base: str | None = None
        self.reasons: dict[str, str] = {}
        """As last announced, each by a key that stays the same while the pause lasts."""

    def holding(self, status: Status) -> str | None:
        """Return why no agent may be launched for this project now. Any thread may ask."""
        fault = self.faults.holding(status)
        if fault:
            return fault.reason
        return self.of_the_machine or self.red_base or self.budget.why_spent()

    def announce(self, workspace: Workspace) -> None:
        found = {str(scope): fault.reason for scope, fault in self.faults.current.items()}
        others = {
            "machine": self.of_the_machine,
            "red base": self.red_base,
            "budget": self.budget.why_spent(),
        }
        found |= {key: reason for key, reason in others.items() if reason}
        for key, reason in found.items():
            if key not in self.reasons:
                workspace.warn(f"Paused, since {reason}")
                self._night.notify_once(
                    workspace, key, "paused", f"porch is paused, since {reason}"
                )
        for key in self.reasons.keys() - found.keys():
            workspace.announce("The pause is over.")
            self._night.forget_notice(key)
        self.reasons = found
        self._night.show_pauses(list(found.values()))
        if self.budget.misses_turns:
            workspace.warn_once("Some turns have no known cost, so --budget cannot count them.")
