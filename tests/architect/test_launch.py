"""The command and conversation that `porch architect` starts. The CLI only notes its arguments."""

import os
import signal

import pytest

from tests.support.bench import until


@pytest.fixture
def cli(bench):
    """Puts a script on the PATH as a CLI, and returns a function that lists its launches."""
    log = bench.top / "launches"

    def install(name="claude", then="true"):
        note = f"printf '%s\\0' \"$PWD\" \"$@\" >> {log}; printf '\\1' >> {log}"
        bench.write(f"bin/{name}", f"#!/bin/sh\n{note}\n{then}\n", bench.top).chmod(0o755)
        return lambda: (
            [call.split("\0")[:-1] for call in log.read_text().split("\1")[:-1]]
            if log.exists()
            else []
        )

    return install


def after(flag, argv):
    return argv[argv.index(flag) + 1] if flag in argv else None


def plan(bench, *arguments, **options):
    return bench.porch("architect", "--dry-run", *arguments, **options).json()


def test_a_dry_run_describes_the_launch_and_changes_nothing(bench):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in bench.top.rglob("*")}

    before = everything()
    launch = plan(bench, "--architect-cmd", "gemini --sandbox", env={"PRIVATE": "mine"})
    assert everything() == before
    assert list(launch) == ["harness", "argv", "env", "files"]
    assert (launch["harness"], launch["argv"][:2]) == ("gemini", ["gemini", "--sandbox"])
    role = launch["env"].pop("PORCH_ROLE_FILE")
    assert launch["env"] == {"PORCH_ROLE": "architect", "PORCH_ARCHITECT_NAME": "main"}
    assert launch["files"][role].startswith("# Architect")
    assert "AGENTS.md" in launch["files"][str(bench.root / ".gemini/settings.json")]


def test_the_flag_beats_the_environment_which_beats_the_configuration(bench):
    bench.configure({"shell": {"architect": "grok"}})
    tower = {"TOWER_ARCHITECT_CMD": "codex"}
    both = tower | {"PORCH_ARCHITECT_CMD": "opencode"}
    assert plan(bench)["harness"] == "grok"
    assert plan(bench, env=tower)["harness"] == "codex"
    assert plan(bench, env=both)["harness"] == "opencode"
    assert plan(bench, "--architect-cmd", "claude", env=both)["harness"] == "claude"


def test_an_unknown_command_needs_its_harness_named(bench):
    assert (
        "shell.architectHarness"
        in bench.porch("architect", "--architect-cmd", "bash", status=1).err
    )
    bench.configure({"shell": {"architectHarness": "codex"}})
    launch = plan(bench, "--architect-cmd", "./wrapper --fast")
    assert (launch["harness"], launch["argv"][:2]) == ("codex", ["./wrapper", "--fast"])


def test_a_harness_without_an_interface_or_an_executable_is_refused(bench):
    assert (
        "claude is not installed"
        in bench.porch("architect", "--architect-cmd", "claude", status=1).err
    )
    bench.configure(
        {
            "harness": {"bridged": {"command": ["sh"], "acp": True}},
            "shell": {"architectHarness": "bridged"},
        }
    )
    assert "no interactive mode" in bench.porch("architect", "--dry-run", status=1).err


@pytest.mark.parametrize("name", ["Main", "../x", "1st", "a b", "a_thread", "a" * 65, "", "main\n"])
def test_a_bad_name_is_refused(bench, cli, name):
    launches = cli()
    assert "cannot be an architect's name" in bench.porch("architect", "--name", name, status=1).err
    assert "cannot be an architect's name" in bench.porch("memory", "show", name, status=1).err
    assert launches() == []


def test_it_runs_in_the_main_checkout_without_a_git_identity(bench, cli):
    bench.start()
    launches = cli()
    (bench.home / ".gitconfig").unlink()
    bench.porch("architect", cwd=bench.worktree())
    assert launches()[0][0] == str(bench.root)


def test_a_conversation_belongs_to_one_harness_name_and_directory(bench, cli):
    launches = cli()
    for name in ("main", "north", "main", "north"):
        bench.porch("architect", "--name", name)
    main, north, main_again, north_again = launches()
    assert (
        after("--resume", main_again) == after("--session-id", main) != after("--session-id", north)
    )
    assert after("--resume", north_again) == after("--session-id", north)

    cli("gemini")
    bench.porch("architect", "--architect-cmd", "gemini")
    assert "--resume" not in launches()[-1]
    assert after("--resume", plan(bench)["argv"]) == after("--session-id", main)
    moved = bench.root.rename(bench.top / "moved")
    assert "--resume" not in plan(bench, cwd=moved)["argv"]


def test_one_name_runs_once_and_a_killed_porch_keeps_the_conversation(bench, cli):
    launches = cli(then='[ -z "$STAY" ] || sleep 600')
    first = bench.spawn("architect", env={"STAY": "1"})
    try:
        until(launches)
        assert "main is already running" in bench.porch("architect", status=1).err
        bench.porch("architect", "--name", "north")
    finally:
        os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    bench.porch("architect")
    killed, _, again = launches()
    assert after("--resume", again) == after("--session-id", killed) is not None


def test_a_cli_that_never_starts_is_tried_twice_and_costs_no_conversation(bench, cli):
    launches = cli()
    bench.porch("architect")
    cli(then="exit 2")
    assert "exited with status 2" in bench.porch("architect", status=1).err
    assert len(launches()) == 3
    assert after("--resume", plan(bench)["argv"]) == after("--session-id", launches()[0])


def test_ctrl_c_is_not_a_lost_conversation(bench, cli):
    launches = cli(then="exit 130")
    bench.porch("architect", status=130)
    bench.porch("architect", status=130)
    assert ["--resume" in call for call in launches()] == [False, True]


def test_a_huge_memory_still_fits_the_command_line(bench, cli):
    launches = cli()
    bench.write("codev/state/main.md", "Waiting for the plan.\n" * 20_000)
    bench.porch("architect")
    assert "`porch memory show` has the rest" in launches()[0][-1]


def test_a_context_file_is_written_only_if_absent(bench, cli):
    cli("gemini")
    bench.porch("architect")
    settings = bench.root / ".gemini/settings.json"
    assert "AGENTS.md" in settings.read_text()
    assert bench.git("status", "--porcelain") == ""
    settings.write_text("{}")
    bench.porch("architect")
    assert settings.read_text() == "{}"


@pytest.mark.parametrize("role", ["builder", "reviewer"])
@pytest.mark.parametrize("command", ["architect", "adopt", "memory save main --log x"])
def test_builders_and_reviewers_are_refused(bench, cli, role, command):
    launches = cli()
    ran = bench.porch(*command.split(), env={"PORCH_ROLE": role}, stdin="State", status=1)
    assert "is not for a builder" in ran.err
    assert (launches(), bench.git("status", "--porcelain", "--ignored")) == ([], "")
