"""A builder's own file tool, which is how it looks at an image, can read a task's copies."""

import pytest

from tests.support.model_server import Tool


# The other CLIs read outside their folder without being told that they may.
@pytest.mark.parametrize(("name", "tool"), [("claude", "Read"), ("gemini", "read_file")])
def test_a_folder_outside_the_worktree_is_read(rig, name, tool, project):
    folder = project.main / ".git/porch/projects/1/task-files/copies"
    file = folder / "0f/notes.txt"
    file.parent.mkdir(parents=True)
    file.write_text("The heron is blue.\n")

    rig.turn("Read it.", [Tool(tool, {"file_path": str(file)}), "Read."], reads=(folder,))

    assert "The heron is blue." in rig.model.requests[-1].results[-1]
