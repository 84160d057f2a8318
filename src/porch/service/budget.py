"""Adds up what all projects have cost since the night began."""

from porch.status.model import Status


class NightBudget:
    def __init__(self, usd: float | None, night_began: str) -> None:
        self._usd = usd
        self._night_began = night_began
        self._spent: dict[str, float] = {}
        self.misses_turns = False
        """Whether some turn has no known cost, and so is not counted."""

    def count(self, status: Status) -> None:
        usages = [spend.usage for spend in status.spending if spend.at >= self._night_began]
        if self._usd and usages:
            self._spent[status.id] = sum(usage.usd for usage in usages)
            if any(usage.turns_without_cost for usage in usages):
                self.misses_turns = True

    def why_spent(self) -> str | None:
        # A copy, since the projects' threads count too.
        spent = sum(self._spent.copy().values())
        if self._usd is None or spent < self._usd:
            return None
        return f"the night's budget is spent: ${spent:.2f} of ${self._usd:.2f}"
