"""What the record keeps of the turns' tokens, cost and time."""

from pydantic import Field, FiniteFloat

from porch.status.entry import Entry

_MAX_TOKENS = 2**63


class Usage(Entry):
    """A sum over turns. Those that reported no figure are counted, so that none is read as 0."""

    turns: int = 0
    tokens: int = Field(default=0, gt=-_MAX_TOKENS, lt=_MAX_TOKENS)
    usd: FiniteFloat = 0
    seconds: FiniteFloat = 0
    turns_without_tokens: int = 0
    turns_without_cost: int = 0
    estimated_usd: FiniteFloat = 0
    """The part of `usd` that porch worked out from tokens and list prices."""

    def __add__(self, other: "Usage") -> "Usage":
        sums = {key: round(value + getattr(other, key), 6) for key, value in self}
        return Usage(**sums)


class Spend(Entry):
    """What one harness used at one time, as the builder or as a reviewer."""

    at: str
    by: str
    usage: Usage
