"""Bad input gets one error, and changes nothing."""

import pytest

BAD_FILES = [
    (".codev/config.json", '{\n  "porch": {,}\n}', "config.json:2:13: not valid JSON"),
    (".codev/config.json", "{\n<<<<<<< HEAD\n}", "config.json:2: a merge conflict marker"),
    (
        ".codev/config.json",
        '{"porch":\n {"agent":\n {"timout": 1}}}',
        ":3: porch.agent.timout: unknown key. Did you",
    ),
    (".codev/config.json", "[]", "expected keys and values"),
    (".codev/config.json", "{}".encode("utf-16"), "config.json:1: this is not UTF-8"),
    (".codev/config.local.json", '{"forge": {"provider": "gitlab"}}', "gitlab"),
    (
        ".codev/protocols/pir/protocol.yaml",
        "name: pir\nphases: [\n",
        "protocol.yaml:3:1: not valid YAML",
    ),
    ("af-config.json", "{}", "af-config.json"),
]


@pytest.mark.parametrize(("path", "text", "error"), BAD_FILES)
def test_a_bad_file_gets_one_error_with_its_place_and_changes_nothing(bench, path, text, error):
    bench.write(path, text)
    before = bench.git_state()

    assert error in bench.start(status=1).err

    assert bench.git_state() == before


def test_bad_surroundings_get_one_error_and_change_nothing(bench):
    before = bench.git_state()
    empty = bench.top / "empty"
    empty.mkdir()

    assert "not in a git repository" in bench.porch("run", "Do it", cwd=empty, status=1).err
    bench.git("init", "-q", cwd=empty)
    assert "no commits yet" in bench.porch("run", "Do it", cwd=empty, status=1).err
    assert "user.name" in bench.porch("run", "Do it", env={"HOME": str(empty)}, status=1).err
    assert "Did you mean 'pir'?" in bench.start("pri", status=1).err
    assert "no project 'nope'" in bench.porch("run", "nope", status=1).err
    assert "--task" in bench.porch("run", 42, status=1).err
    assert "no harness named 'nope'" in bench.start("pir", 1, "--harness", "nope", status=1).err
    assert "no branch named 'nope'" in bench.start("pir", 1, "--base", "nope", status=1).err
    assert "empty" in bench.porch("run", 1, "--task", " ", status=1).err
    assert "cannot be a project id" in bench.porch("init", "pir", "../x", "y", status=1).err

    assert bench.git_state() == before


def test_a_branch_name_that_is_taken_is_an_error(bench):
    bench.git("branch", "builder/pir-1")
    before = bench.git_state()

    assert "is not project 1's" in bench.start(status=1).err
    assert bench.git_state() == before
