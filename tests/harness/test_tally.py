"""How a turn's early figures and its closing total are added up."""

import pytest

from porch.harness.base import Spent
from porch.harness.tally import Tally


@pytest.mark.parametrize(("total", "expected"), [(1200, 1200), (0, 1000), (None, 1000)])
def test_finished_calls_count_unless_a_total_covers_them(total, expected):
    tally = Tally(0, 0)
    tally.add(Spent("step", 1000, call="first"))

    tally.add(Spent("step", total))

    assert tally.tokens == expected
