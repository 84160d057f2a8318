"""What holds for every command, and for the Python API."""

import pytest

import porch
from porch.cli.main import COMMANDS
from tests.support.bench import FIX, FLAG


def test_every_command_works_from_a_subdirectory_of_any_checkout(bench):
    bench.start()

    for folder in (bench.root / "tests", bench.worktree() / "tests"):
        assert bench.porch("status", "--json", cwd=folder).json()["id"] == "1"
        assert bench.porch("pending", "--json", cwd=folder).json()[0]["gate"] == "plan-approval"
        assert "plan_exists passed" in bench.porch("log", cwd=folder).out


def test_the_python_api_gives_what_the_commands_print(bench, monkeypatch):
    monkeypatch.setenv("HOME", str(bench.home))
    bench.start()

    assert porch.project_status("1", bench.root) == bench.status()
    assert porch.pending_gates(bench.root) == bench.porch("pending", "--json").json()
    assert [porch.audit_project("1", bench.root)] == bench.porch(
        "audit", 1, "--json", status=1
    ).json()["projects"]
    with pytest.raises(porch.PorchError, match="no project '2'"):
        porch.project_status("2", bench.root)


def test_a_locale_without_utf8_changes_nothing(bench):
    bench.script(
        "implement",
        f"{FIX}; echo 'COMMIT: feat: café'; echo 'echo é; test -e again' > tests/test_z.sh",
        "touch again",
    )
    bench.write("task", "Café ☕", bench.top)
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

    for command in (
        ["run", 1, "-p", "air", "--task-file", "../task"],
        ["show", 1],
        ["approve", 1, FLAG],
        ["merge", 1],
    ):
        child = bench.spawn(*command, env=ascii_only)
        assert child.wait() == 0, child.stdout.read()

    assert "[AIR 1][Phase: implement] feat: café" in bench.git("log", "--format=%s")


def test_help_and_unknown_flags_change_nothing(bench):
    bench.start()
    before = bench.git_state(), bench.record()

    for command in (name for group in COMMANDS.values() for name in group):
        assert "Usage" in bench.porch(command, "--help").out
        bench.porch(command, 1, "--no-such-flag", status=2)

    assert (bench.git_state(), bench.record()) == before
    assert "Usage" in bench.porch().out
