"""Events are values."""

import pytest

from porch.engine import events


def test_events_are_equal_by_kind_and_fields():
    assert events.Failed("red") == events.Failed("red")
    assert events.Failed("red") != events.Failed("blue")
    assert events.Built() != events.Asked()


def test_an_event_cannot_be_changed():
    event = events.Failed("red")

    with pytest.raises(AttributeError, match="cannot change 'reason'"):
        event.reason = "green"


def test_an_event_shows_its_fields():
    assert repr(events.Signalled("SKIP")) == "Signalled(name='SKIP', reason='')"
