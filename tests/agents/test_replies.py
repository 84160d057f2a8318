"""What is read from a builder's reply."""

import pytest

from porch import markdown
from porch.agents import replies
from porch.review.verdict import read_answers


def test_a_signal_counts_however_many_lines_its_reason_has():
    reason = "\n".join(f"Question {number}?" for number in range(30))

    signal = replies._last_signal(f"<signal>BLOCKED:{reason}</signal>\nCOMMIT: docs: ask")

    assert signal == ("BLOCKED", " ".join(reason.split()))


def test_a_signal_far_above_the_end_is_only_discussed():
    assert replies._last_signal("<signal>BLOCKED:no</signal>\n" + "More.\n" * 12) is None


@pytest.mark.parametrize("line", ["COMMIT: fix: a", "**Commit:** `fix: a`", "- commit:fix: a  "])
def test_the_commit_line_is_read_without_its_decoration(line):
    assert replies.commit_subject(f"Done.\n{line}") == "fix: a"


def test_a_reply_with_nothing_to_find_is_not_parsed(monkeypatch):
    monkeypatch.delattr(markdown, "_outline")
    reply = "- I looked at another line.\n" * 100

    assert replies._last_signal(reply) is None
    assert replies.commit_subject(reply) is None
    assert read_answers(reply, []) == {}
