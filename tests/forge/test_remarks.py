from datetime import UTC, datetime

import pytest

from porch.forge import remarks
from porch.forge.base import Comment


def comment(body):
    return Comment("comment-1", "writer", True, body, datetime.now(UTC))


@pytest.mark.parametrize(
    ("body", "asks"),
    [
        ("LGTM", False),
        ("lgtm! :shipit:\r\n", False),
        ("Looks good to me, thanks @someone 👍🏽", False),
        ("+1", False),
        ("/porch approve", False),
        ("/porch reject", True),
        ("/porch reject Too slow.", True),
        ("LGTM once the typo is gone", True),
        ("Not OK", True),
        ("ok?", True),
        ("👎", True),
        ("请修改", True),
        ("Done.\n\n<!-- porch:reply -->", False),
        ("> <!-- porch:reply -->\n\nThat is wrong.", True),
    ],
)
def test_what_asks_for_something(body, asks):
    assert bool(remarks.requests([comment(body)])) == asks


@pytest.mark.parametrize(
    ("body", "command"),
    [
        (" /Porch Approve.\r\n", ("approve", "")),
        ("/porch reject: one\r\ntwo", ("reject", "one\r\ntwo")),
        ("/porch approved", ("approved", "")),
        ("/porch approve?", ("", "approve?")),
        ("/porch approve-not", ("", "approve-not")),
        ("Do not /porch approve", None),
        ("> /porch approve", None),
        ("`/porch approve`", None),
        ("/porchlight approve", None),
    ],
)
def test_a_command_begins_its_comment(body, command):
    assert remarks.command(comment(body)) == command
