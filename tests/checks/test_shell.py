"""Running a command that an agent may have written."""

import os

from porch.checks.shell import Shell


def test_an_interactive_commands_mark_is_on_file_while_it_runs(tmp_path):
    registry = tmp_path / "running"
    shell = Shell(tmp_path, tmp_path, registry)

    status = shell.interact("env | grep -o '^PORCH_TREE_[0-9a-f]*' > marks; ls running > on-file")

    own_marks = set((tmp_path / "marks").read_text().split()) - set(os.environ)
    assert len(own_marks) == 1
    assert (tmp_path / "on-file").read_text().split() == list(own_marks)
    assert status == 0
    assert list(registry.iterdir()) == []
