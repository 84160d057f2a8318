import pytest

from porch.status.log import Moment
from porch.status.usage import Usage
from porch.views.wording import spending, timeline_line


@pytest.mark.parametrize(
    ("usage", "text"),
    [
        (Usage(usd=2), "$2.00"),
        (Usage(usd=2, estimated_usd=2), "$2.00 estimated"),
        (Usage(usd=2) + Usage(usd=1, estimated_usd=1), "$3.00 partly estimated"),
        (Usage(usd=2, estimated_usd=2, turns_without_cost=1), "$2.00+ estimated"),
        (Usage(turns_without_cost=1), "cost unknown"),
    ],
)
def test_an_estimated_cost_is_marked(usage, text):
    assert spending(usage) == text


def test_the_timeline_names_a_turns_harness_and_model():
    turn = Moment(at="2030-01-01T00:00:00Z", event="turn", phase="plan", by="codex", model="gpt-5")
    assert timeline_line(turn).endswith("turn by codex with gpt-5")
