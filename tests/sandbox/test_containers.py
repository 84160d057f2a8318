"""`porch container`, and that no container outlives its porch."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from porch.locks import is_held
from tests.sandbox.conftest import workspace_of
from tests.support.bench import until
from tests.support.components import system
from tests.support.model_server import Shell

HANG = 'touch "$HOME/began"; trap "" TERM; setsid sleep 600 & sleep 600'
in_a_container = pytest.mark.parametrize("kind", ["container"])


@pytest.fixture
def hanging(bench, confined):
    confined.script("builder.implement", HANG)
    child = bench.spawn("run", 1, "--protocol", "air", "--task", "Answer 42")
    until((confined.home() / "began").exists)
    assert len(confined.containers()) == 1
    return child


@in_a_container
@pytest.mark.parametrize("how", ["stop", "Ctrl-C"])
def test_a_run_that_is_ended_leaves_no_container(bench, confined, hanging, how):
    bench.porch("stop", 1) if how == "stop" else os.killpg(hanging.pid, signal.SIGINT)

    assert hanging.wait() == (1 if how == "stop" else 130)
    assert confined.containers() == []


@in_a_container
def test_the_next_porch_removes_what_a_killed_one_left_and_spares_what_a_live_one_has(
    bench, confined, hanging
):
    bench.porch("status")
    assert len(confined.containers()) == 1
    hanging.kill()
    hanging.wait()
    assert len(confined.containers()) == 1

    bench.porch("status")

    assert confined.containers() == []
    confined.script("builder.implement", ":")
    bench.porch("run", 1)
    assert bench.where() == ("pr", "waiting")


@in_a_container
def test_the_user_and_the_host_have_their_names_inside(bench, confined):
    bench.env["USER"] = "tester"
    bench.configure({"sandbox": {"network": "none"}})
    confined.script("builder.implement", 'echo "$(id -un) $(uname -n)" > "$HOME/names"')

    bench.start("air")

    assert (confined.home() / "names").read_text().split() == ["tester", os.uname().nodename]


def test_a_timeout_leaves_nothing_running(bench, confined):
    bench.porch("init", "air", 1, "answer")
    bench.write("answer.sh", "echo 42\n")
    lock = shlex.quote(f'exec 9>"$HOME/lock"; {system("flock")} 9; {HANG}')
    bench.checks(tests={"command": f"sh -c {lock}", "timeout": 8})

    assert "timed out" in bench.porch("check", 1, status=1).out

    [lock] = confined.state.glob("caches/*/files/lock")
    until(lambda: not is_held(lock))
    assert not confined.podman or confined.containers() == []


@in_a_container
def test_a_harness_with_no_image_stops_the_run_and_says_how_to_build_one(bench, confined):
    confined.podman("tag", bench.config["sandbox"]["image"], "localhost/porch-test-other:1")
    bench.configure({"sandbox": {"image": "localhost/porch-test-other:1"}})

    assert (
        "porch container build codex" in bench.start("air", "1", "--harness", "codex", status=1).err
    )
    assert (
        "porch container build codex" in bench.porch("container", "update", "codex", status=1).err
    )
    assert not (bench.root / ".builders").exists()


@in_a_container
def test_run_passes_its_arguments_to_the_cli_and_stop_ends_it(bench, confined, model):
    confined.use("codex", model)
    model.script = [[Shell('echo "$PWD" > made; git log'), "Made."], [Shell(HANG)]]
    relaxed = ["exec", "--sandbox", "danger-full-access"]

    ran = bench.porch(
        "container",
        "run",
        "codex",
        "--dir",
        bench.root / "tests",
        *relaxed,
        "$(a) b",
        cwd=bench.top,
    )

    assert "Made." in ran.out
    assert model.prompts == ["$(a) b"]
    assert (bench.root / "tests/made").read_text() == f"{workspace_of(bench)}/tests\n"

    child = bench.spawn("container", "run", "codex", *relaxed, "Wait.")
    until((confined.home("codex") / "began").exists)
    assert (
        "rm --force --volumes porch-codex-"
        in bench.porch("container", "stop", "codex", "--dry-run").out
    )
    assert "Stopped 1" in bench.porch("container", "stop", "codex").out
    assert child.wait() != 0
    assert confined.containers() == []


@pytest.mark.parametrize(
    ("kind", "command"), [("container", "container run codex"), ("bwrap", "attach 1")]
)
def test_codex_can_be_used_at_a_terminal_inside(bench, confined, model, command):
    confined.use("codex", model)
    with (bench.home / ".codex/config.toml").open("a") as file:
        for place in (workspace_of(bench), bench.root, bench.root / ".builders/air-1"):
            print(f'projects.{json.dumps(str(place))}.trust_level = "trusted"', file=file)
    model.script = [["<signal>BLOCKED:Ready when you are.</signal>"]]
    if command.startswith("attach"):
        bench.start("air", status=1)
    else:
        command += " --no-daemon Hello"

    def tmux(*arguments):
        argv = [*bench.prefix, system("tmux"), "-u", "-f", "/dev/null", "-S", "../tmux", *arguments]
        return subprocess.run(argv, env=bench.env, cwd=bench.root, capture_output=True, text=True)

    tmux(
        "new-session",
        "-d",
        "-x",
        "160",
        "-y",
        "50",
        sys.executable,
        "-m",
        "porch",
        *command.split(),
    )
    try:
        until(lambda: "Ready when you are." in tmux("capture-pane", "-p").stdout)
        until(lambda: tmux("send-keys", "C-c").returncode)
    finally:
        print(tmux("capture-pane", "-p").stdout)
        tmux("kill-server")
    until(lambda: not confined.podman or not confined.containers())


@in_a_container
def test_update_replaces_the_harnesss_layer_and_keeps_the_base_and_the_home(bench, confined, model):
    confined.use("grok", model)
    login = bench.write(".grok/auth.json", "{}", confined.home("grok"))

    def layers(image):
        return json.loads(confined.podman("image", "inspect", image))[0]["RootFS"]["Layers"]

    base = layers(bench.config["sandbox"]["image"])
    image = confined.with_npm("container", "update", "grok").out.split("\n")[-2].split()[0]

    assert layers(image)[:-1] == base == layers(bench.config["sandbox"]["image"])
    assert login.exists()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "grok"])
def test_a_dry_run_needs_no_engine_and_changes_nothing(bench, name):
    bench.configure({"sandbox": {"image": "mine:1"}, "harness": {name: {"version": "1.2.3"}}})
    before = sorted(bench.top.rglob("*"))

    said = {
        command: bench.porch("container", command, name, "--dry-run").out
        for command in ("build", "update", "run", "stop")
    }

    assert "docker pull mine:1" in said["build"]
    assert "pull" not in said["update"]
    assert all(
        part in said["update"] for part in ("FROM mine:1", f"COPY package /opt/{name}", "@1.2.3")
    )
    assert shlex.split(said["run"])[-1] == name
    assert f"source={bench.root},target={workspace_of(bench)} " in said["run"]
    assert sorted(bench.top.rglob("*")) == before


def test_repositories_with_the_same_folder_name_have_different_paths_inside(bench):
    twin = bench.top / "elsewhere/repo"
    bench.git("clone", "-q", bench.root, twin)
    assert workspace_of(bench) != workspace_of(bench, twin)

    bench.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    bench.git("remote", "set-url", "origin", "https://forge.invalid/git/ex%3Aample/shop", cwd=twin)

    assert workspace_of(bench) == "/workspace/acme/shop"
    assert workspace_of(bench, twin) == "/workspace/ex-ample/shop"


def test_no_key_shows_in_the_command_line_and_codexs_own_sandbox_is_left_on(bench):
    arguments = ["container", "run", "codex", "--dry-run", "--", "--dry-run", "--dir"]

    argv = shlex.split(
        bench.porch(*arguments, env={"OPENAI_API_KEY": "s3cret", "GH_TOKEN": "s3cret"}).out
    )

    assert argv[-3:] == ["codex", "--dry-run", "--dir"]
    assert "--env=OPENAI_API_KEY" in argv
    assert not [word for word in argv if "s3cret" in word or "GH_TOKEN" in word]


def test_run_takes_a_plain_directory_but_not_the_home(bench):
    (bench.top / 'a "plain", one').mkdir()

    said = bench.porch(
        "container", "run", "codex", "--dry-run", cwd=bench.top / 'a "plain", one'
    ).out

    assert f'"source={bench.top}/a ""plain"", one",target=/workspace/local-' in said
    assert "/a--plain---one " in said
    assert "whole home" in bench.porch("container", "run", "codex", cwd=bench.home, status=1).err
    assert "no image of its own" in bench.porch("container", "build", "script", status=1).err
