"""Adds up the usage that a CLI reports in the course of one turn."""

from collections import Counter

from porch.harness import prices
from porch.harness.base import Spent, TokenCount


class Tally:
    def __init__(self, tokens_before: int, usd_before: float) -> None:
        """The arguments are the conversation's usage before this turn."""
        self._tokens_before = tokens_before
        self._usd_before = usd_before
        self._tokens: int | None = None
        self._counts: list[TokenCount] = []
        self._early: dict[str, Spent] = {}
        self.usd: float | None = None
        """What the CLI has reported. None if it has reported no cost."""

    def add(self, spent: Spent) -> None:
        if spent.call is not None:
            self._early[spent.call] = spent
            return

        # What to add to the reported figures to get this turn's totals.
        offsets = {
            "step": (self._tokens or 0, self.usd or 0),
            "turn": (0, 0),
            "conversation": (-self._tokens_before, -self._usd_before),
        }
        tokens_offset, usd_offset = offsets[spent.scope]
        if spent.tokens is not None:
            self._tokens = max(0, spent.tokens + tokens_offset)
        # A total of 0, as after an error, does not cover the calls that have ended.
        if spent.tokens:
            self._early.clear()
        if spent.usd is not None:
            self.usd = max(0, spent.usd + usd_offset)
        if spent.scope == "step":
            self._counts += spent.counts
        elif spent.counts:
            self._counts = list(spent.counts)

    @property
    def tokens(self) -> int | None:
        """None if the CLI has reported none."""
        if not self._early:
            return self._tokens
        early_tokens = sum(spent.tokens or 0 for spent in self._early.values())
        return (self._tokens or 0) + early_tokens

    @property
    def has_counts(self) -> bool:
        return bool(self._counts or self._early)

    def busiest_model(self) -> str | None:
        """Return the model with the most tokens. A CLI may use smaller ones for its chores."""
        tokens_by_model: Counter[str] = Counter()
        for count in [*self._counts, *self._early_counts()]:
            if count.model:
                tokens_by_model[count.model] += count.total
        if not tokens_by_model:
            return None
        return tokens_by_model.most_common(1)[0][0]

    def estimated_usd(self, model: str | None) -> float | None:
        """Estimate the cost of the tokens for which the CLI has reported none."""
        unpriced = self._early_counts()
        if self.usd is None:
            unpriced += self._counts
        return prices.estimate(unpriced, model)

    def _early_counts(self) -> list[TokenCount]:
        counts: list[TokenCount] = []
        for spent in self._early.values():
            counts += spent.counts
        return counts
