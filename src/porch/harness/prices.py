"""Estimates what tokens cost, from the list prices that come with genai-prices.

The library fetches newer prices only when it is asked to, and porch never asks.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from porch import lazy
from porch.harness.base import TokenCount

# Some models charge more for a very long request. A count is a sum over many requests, and must
# not pass for one such, so the rates are taken from a short one.
_SAMPLE_TOKENS = 1000


class _Rates(NamedTuple):
    """Dollars for one token of each kind."""

    input: float
    output: float
    cache_read: float
    cache_write: float


def estimate(counts: Iterable[TokenCount], model: str | None) -> float | None:
    """Return the cost in dollars, or None if a model has no known price.

    `model` is that of the counts which name none.
    """
    usd = 0.0
    for count in counts:
        name = count.model or model
        if name is None:
            return None
        rates = _rates_of(name)
        if rates is None:
            return None
        usd += count.input * rates.input
        usd += count.output * rates.output
        usd += count.cache_read * rates.cache_read
        usd += count.cache_write * rates.cache_write
    if usd <= 0:
        return None
    return usd


@functools.cache
def _rates_of(name: str) -> _Rates | None:
    """`name` is a model's, or `PROVIDER/MODEL`."""
    provider = None
    model = name
    if "/" in name:
        provider, model = name.split("/", 1)
    size = _SAMPLE_TOKENS

    def rate(**tokens: int) -> float:
        usage = lazy.genai_prices.Usage(**tokens)
        price = lazy.genai_prices.calc_price(usage, model, provider_id=provider)
        return float(price.total_price) / size

    try:
        # For the library, cached tokens are a part of the input.
        return _Rates(
            input=rate(input_tokens=size),
            output=rate(output_tokens=size),
            cache_read=rate(input_tokens=size, cache_read_tokens=size),
            cache_write=rate(input_tokens=size, cache_write_tokens=size),
        )
    except (LookupError, ValueError):
        return None
