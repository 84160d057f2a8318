"""A released pin has the prompts of today's shipped protocol, once it is reworded."""

from pathlib import Path

import pytest

from porch.protocol.loader import Library
from porch.protocol.pin import parse_pin
from porch.protocol.rewording import with_reworded_prompts

RECORDS = Path(__file__).parents[1] / "records/format-1"


@pytest.mark.parametrize("name", ["air", "aspir", "bugfix", "pir", "spir"])
def test_a_released_pin_differs_only_by_what_is_reworded(tmp_path, name):
    path = RECORDS / f"{name}-waiting/protocol.yaml"
    pin = with_reworded_prompts(parse_pin(path.read_text(), path))

    shipped = Library(tmp_path).load(name)

    prompts = [phase.instructions for phase in shipped.phases]
    assert [phase.instructions for phase in pin.phases] == prompts
