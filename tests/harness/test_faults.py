from datetime import UTC, datetime

import pytest

from porch.harness import faults, providers
from porch.harness.events import action
from porch.harness.registry import BUILT_IN

NOW = datetime(2030, 12, 30, 12, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("message", "until"),
    [
        ("Claude AI usage limit reached|1924992000", datetime(2031, 1, 1, tzinfo=UTC)),
        (
            "You've hit your limit · resets 1:30am (Asia/Dhaka)",
            datetime(2030, 12, 30, 19, 30, tzinfo=UTC),
        ),
        (
            "You're out of extra usage · resets 12pm (Asia/Tokyo)",
            datetime(2030, 12, 31, 3, tzinfo=UTC),
        ),
        (
            "You've hit your weekly limit · resets Jan 2, 9am (UTC)",
            datetime(2031, 1, 2, 9, tzinfo=UTC),
        ),
        (
            "You've hit your usage limit. Try again in 4 days 2 hours 9 minutes.",
            datetime(2031, 1, 3, 14, 9, tzinfo=UTC),
        ),
        (
            "You've hit your usage limit. Try again at Jul 5th, 2031 8:19 PM.",
            datetime(2031, 7, 5, 20, 19).astimezone(),
        ),
        (
            "You have exhausted your capacity. Your quota will reset after 2h5m3s.",
            datetime(2030, 12, 30, 14, 5, 3, tzinfo=UTC),
        ),
        ("You've hit your limit · resets 2pm (Nowhere/Land)", None),
        ("You've hit your limit · resets Feb 31, 2pm", None),
        ("Credit balance is too low", None),
        (
            "You've hit your 5-hour limit · resets 11:41am (UTC)",
            datetime(2030, 12, 31, 11, 41, tzinfo=UTC),
        ),
        ("You're out of usage credits · resets 2pm (UTC)", datetime(2030, 12, 30, 14, tzinfo=UTC)),
        (
            "API usage limits. You will regain access on 2031-01-01 at 00:00 UTC.",
            datetime(2031, 1, 1, tzinfo=UTC),
        ),
        (
            "Usage limit reached. It resets at 2031-01-01T09:30:00+02:00",
            datetime(2031, 1, 1, 7, 30, tzinfo=UTC),
        ),
        ("API usage limits. You will regain access on 2031-02-31 at 00:00 UTC.", None),
        ("You hit your spend cap set by the owner of your workspace.", None),
        ("Your API project has reached its spend limit.", None),
        ("You exceeded your current quota, please check your plan and billing details.", None),
    ],
)
def test_usage_limits(message, until):
    assert faults.classify(message, 429).kind == "limit"
    assert faults.reset_time(message, NOW) == until


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (
            "You have exhausted your capacity on this model. Your quota will reset after 5s.",
            "passing",
        ),
        ("API Error: 529 busy", "passing"),
        ("Server is temporarily limiting requests (not your usage limit): Rate limited", "passing"),
        ("You have hit your per-minute rate limit.", "passing"),
        ("You exceeded your current quota.\nPlease retry in 34.2s.", "passing"),
        ("Not logged in · Please run /login", "login"),
        ("API key not valid. Please pass a valid API key.", "login"),
        ("API Error: 400 prompt is too long: 401429 tokens", "crash"),
    ],
)
def test_other_errors(message, kind):
    assert faults.classify(message).kind == kind


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(
    "line", ["", "a warning", "[]", "7", "{}", '{"type": "assistant", "message": 1}']
)
def test_a_line_of_another_shape_holds_no_event(name, line):
    assert list(providers.load(name).read(line)) == []


def test_an_action_is_one_short_printable_line():
    assert action("Bash", {"command": "echo \x1b[2J\n  hi"}).text == "Bash echo [2J hi"
    assert len(action("Bash", {"command": "x" * 10_000}).text) == 160
