"""An edit changes only the lines of the values that differ."""

import pytest

from porch.status import yaml_edit

OLD = {"gates": {"plan": {"status": "pending", "by": "me"}, "pr": {"status": "pending"}}}
NEW = {"gates": {"plan": {"status": "approved", "at": "12:00"}, "pr": {"status": "pending"}}}


@pytest.mark.parametrize("edit", [yaml_edit.edit, yaml_edit.edit_by_key])
@pytest.mark.parametrize("comment", ["", " # Ask Sam.", "\n"])
def test_an_inner_edit_keeps_unknown_keys_and_comments(edit, comment):
    before = f"""\
gates:
  plan:
    status: pending
    by: me
    my-notes:
      - one
  pr:
    status: pending{comment}
mine: 1
"""
    after = f"""\
gates:
  plan:
    status: approved
    my-notes:
      - one
    at: '12:00'
  pr:
    status: pending{comment}
mine: 1
"""

    assert edit(before, OLD, NEW) == after


def test_a_key_that_is_removed_does_not_take_the_next_one_with_it():
    text = "blocked: stuck\nmy-key: 1\n"

    assert yaml_edit.edit_by_key(text, {"blocked": "stuck"}, {}) == "my-key: 1\n"
