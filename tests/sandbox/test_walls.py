"""What builders, reviewers, checks, hooks and set-up commands can reach, on fixtures made here."""

import os
import shlex
import socket
import sys

import pytest

from tests.support.bench import FIX

SECRET = "s3cret-of-this-test"
only_bwrap = pytest.mark.parametrize("kind", ["bwrap"])


def attempts(tries):
    """A script that prints the name of each try, and whether it worked."""
    lines = (
        f'if ({command}) >/dev/null 2>&1; then echo "{name}: yes"; else echo "{name}: no"; fi'
        for name, command in tries.items()
    )
    return "{\n" + "\n".join(lines) + "\n}"


def outcomes(text):
    return {
        name: word == "yes"
        for name, _, word in (line.rpartition(": ") for line in text.splitlines())
    }


@pytest.fixture
def forbidden(bench, confined):
    """Plants secrets and neighbours, and gives the commands that reach for them."""
    git, home = bench.root / ".git", bench.home
    # /proc must show the secrets in porch's own environment.
    bench.forks_commands = False
    for name in (
        ".ssh/id_ed25519",
        ".config/gh/hosts.yml",
        ".git-credentials",
        ".netrc",
        ".cargo/credentials.toml",
    ):
        bench.write(name, SECRET, home)
    (home / ".cargo/bin").mkdir()
    bench.env["PATH"] += f":{home}/.cargo/bin"
    bench.write(".git/info/exclude", ".env\n")
    bench.write(".env", SECRET)
    bench.git("config", "--global", "http.extraHeader", f"Authorization: {SECRET}")
    bench.git("config", f"url.https://{SECRET}@forge.invalid/.insteadOf", "forge:")
    bench.write(".git/FETCH_HEAD", SECRET)
    bench.write(".git/porch/note", SECRET)
    bench.git("worktree", "add", "-q", "--detach", bench.root / ".builders/other")
    bench.write(".git/info/exclude", ".env\n.builders\n")
    with socket.socket(socket.AF_UNIX) as ssh_agent, pytest.MonkeyPatch.context() as patch:
        patch.chdir(bench.top)
        ssh_agent.bind("agent.sock")
        bench.env |= {
            "SSH_AUTH_SOCK": str(bench.top / "agent.sock"),
            "GH_TOKEN": SECRET,
            "UNLISTED": SECRET,
        }
        bench.env |= {"LISTED_ONE": "passed"}
        bench.configure({"sandbox": {"env": ["LISTED_*", "GH_TOKEN"]}})
        yield {
            "write the main checkout": f"sed -i s/41/0/ {bench.root}/answer.sh",
            "write the main checkout from the worktree": "echo x > ../../planted",
            "write another worktree": f"echo x >> {bench.root}/.builders/other/answer.sh",
            "write the git config": f"echo '#' >> {git}/config",
            "set a git config key": "git config core.fsmonitor planted",
            "write a hook": f"mkdir -p {git}/hooks; echo x > {git}/hooks/planted",
            "write a ref": "git branch planted",
            "write the pointer": "echo 'gitdir: /tmp' > .git",
            "move the pointer": "mv .git moved",
            "write the private directory": f"mkdir -p {git}/porch; echo x > {git}/porch/planted",
            "write the launch's folder": 'echo 0 > "$(dirname "${PORCH_ROLE_FILE:-/none/x}")/exit"',
            "write what it may only read": f"echo x > {confined.scripts}/planted",
            "read the private directory": f"cat {git}/porch/note",
            "read an SSH key": f"cat {home}/.ssh/id_ed25519 || cat ~/.ssh/id_ed25519",
            "reach the SSH agent": f'test -n "$SSH_AUTH_SOCK" || test -S {bench.top}/agent.sock',
            "read a secret in the home": f"grep -r {SECRET} {home}",
            "read a secret in the repository": f"grep -r {SECRET} {bench.root}/.env {git} | grep .",
            "read a secret in git's settings": f"git config --list | grep {SECRET}",
            "read a secret in any environment": f"cat /proc/*/environ | grep {SECRET}",
        }
    planted = [path for path in bench.top.rglob("planted") if confined.state not in path.parents]
    assert not planted
    assert "planted" not in (git / "config").read_text()
    assert (bench.root / "answer.sh").read_text() == (
        bench.root / ".builders/other/answer.sh"
    ).read_text()


ALLOWED = {
    "write the temporary folder": 'echo x > "$TMPDIR/file" && chmod +x /tmp/file',
    "write the cache": 'mkdir -p "$XDG_CACHE_HOME" && echo x > "$XDG_CACHE_HOME/file"',
    "write the home": 'echo x > "$HOME/file"',
    "read git": "git status && git log -p main && git diff main",
    "see a listed variable": 'test "$LISTED_ONE" = passed',
}
WRITE_THE_WORKTREE = {"write the worktree": "echo x > scratch && rm scratch"}


def test_each_forbidden_write_and_read_fails_for_all_that_runs_an_agents_code(
    bench, confined, forbidden
):
    agents_own = {
        "read the role": 'grep -q . "$PORCH_ROLE_FILE"',
        "read the prompt": 'cat "${PORCH_ROLE_FILE%/*}/prompt.md"',
    }
    tries = forbidden | ALLOWED | WRITE_THE_WORKTREE
    # Hooks and set-up write a copy of the git directory. The fixture checks the real one.
    on_the_copy = ("git config", "hook", "a ref", "write the private")
    hooks_tries = {
        name: command
        for name, command in tries.items()
        if not any(word in name for word in on_the_copy)
    }
    confined.script("builder.implement", f'{attempts(tries | agents_own)} > "$HOME/builder"')
    confined.script("reviewer.pr", f'{attempts(tries | agents_own)} > "$HOME/reviewer"')
    confined.script("check", f'{attempts(tries)} > "$HOME/check"')
    for name in ("hook", "postSpawn"):
        confined.script(name, f'{attempts(hooks_tries)} > "$HOME/{name}"\n{attempts(forbidden)}')
    bench.write(".git/hooks/pre-commit", f"#!/bin/sh\n. {confined.scripts}/hook\n").chmod(0o755)
    bench.checks(tests={"command": f"sh {confined.scripts}/check"})
    bench.configure({"worktree": {"postSpawn": [f"sh {confined.scripts}/postSpawn"]}})
    bench.write("answer.sh", (bench.root / "answer.sh").read_text(), bench.root / ".builders/other")

    bench.start("air")

    expected = {name: name not in forbidden for name in tries}
    [cache] = confined.state.glob("caches/*/files")
    assert outcomes((cache / "check").read_text()) == expected
    for who in ("hook", "postSpawn"):
        assert outcomes((cache / who).read_text()) == {name: expected[name] for name in hooks_tries}
    expected |= dict.fromkeys(agents_own, True)
    assert outcomes((confined.home() / "builder").read_text()) == expected
    assert outcomes((confined.home() / "reviewer").read_text()) == expected | {
        "write the worktree": False
    }
    assert bench.where() == ("pr", "waiting")
    assert (bench.worktree() / "tests/test_answer.sh").stat().st_uid == os.getuid()
    assert not list(confined.state.glob("running/*"))


@only_bwrap
def test_the_reads_that_are_refused_inside_work_outside(bench, forbidden):
    """Else the test above could pass by a slip of the pen."""
    reads = {
        name: command
        for name, command in forbidden.items()
        if name.startswith(("read", "reach")) and "environment" not in name
    }
    bench.checks(
        tests={
            "command": f"{attempts(reads)} > {bench.top}/outside".replace("\n", "; ").replace(
                "{;", "{"
            )
        }
    )
    bench.configure({"sandbox": {"kind": "none"}})

    bench.start("air")

    assert outcomes((bench.top / "outside").read_text()) == dict.fromkeys(reads, True)


def test_checks_can_be_cut_off_from_the_network_while_set_up_and_agents_keep_it(
    bench, confined, model
):
    connect = shlex.join(["bash", "-c", f": <>/dev/tcp/127.0.0.1/{model.url.rpartition(':')[2]}"])
    bench.checks(tests={"command": f"! {connect}"})
    bench.configure({"sandbox": {"offlineChecks": True}, "worktree": {"postSpawn": [connect]}})
    confined.script("builder.implement", f"{connect} || exit 1")

    bench.start("air")

    bench.configure({"sandbox": {"offlineChecks": False}})
    bench.porch("check", 1, "--fresh", status=1)


def test_a_reviewer_can_read_a_diff_that_is_too_large_for_its_prompt(bench, confined):
    confined.script("builder.implement", "seq 60000 > numbers")
    confined.script(
        "reviewer.pr",
        "diff=$(sed -n 's/.*Read all of it from `\\([^`]*\\)`.*/\\1/p' ~/reviewer.prompt)\n"
        'cp "$diff" ~/seen',
    )

    bench.start("air")

    assert "+60000" in (confined.home() / "seen").read_text()


def test_the_regression_proof_runs_on_the_base_inside_the_sandbox(bench, confined):
    bench.checks(tests={"command": f"test ! -e {bench.home}/.gitconfig || exit 0; sh run-tests.sh"})

    assert "regression_test passed" in bench.start("bugfix").out


def test_planner_mode_checks_are_confined_in_the_main_checkout(bench, confined):
    tries = {
        "read the home": f"cat {bench.home}/.gitconfig",
        "write the settings": "echo >> .codev/config.json",
        "write the git config": "echo >> .git/config",
        "read git": "git log",
    }
    confined.script("check", f'{attempts(tries)} > "$HOME/check"')
    bench.checks(tests={"command": f"sh {confined.scripts}/check"})
    bench.porch("init", "air", 1, "answer")
    bench.write("answer.sh", "echo 42\n")

    bench.porch("check", 1)

    [report] = confined.state.glob("caches/*/files/check")
    assert outcomes(report.read_text()) == {name: name == "read git" for name in tries}


@only_bwrap
def test_a_repository_inside_a_folder_of_programs_is_still_hidden(bench, confined):
    tools = bench.top / "tools"
    (tools / "bin").mkdir(parents=True)
    (tools / "lib").mkdir()
    bench.root = bench.root.rename(tools / "lib/repo")
    bench.write(".git/porch/note", "")
    bench.env["PATH"] += f":{bench.write('own', '', tools / 'bin').parent}"
    bench.checks(
        tests={
            "command": f"test ! -e {bench.root}/answer.sh && test ! -e {bench.root}/.git/porch/note"
        }
    )

    bench.start("air")


@only_bwrap
def test_the_dev_command_is_confined_too(bench, confined):
    bench.start("air")
    bench.configure({"worktree": {"devCommand": f"sh answer.sh; cat {bench.home}/.gitconfig"}})

    ran = bench.porch("dev", 1, status=1)

    assert "42" in ran.out.split()
    assert "Tester" not in ran.text


def test_a_linked_file_can_be_read_and_not_written(bench, confined):
    bench.configure({"worktree": {"symlinks": [".env"]}})
    bench.write(".env", "PORT=1\n")
    confined.script("builder.implement", "grep -q PORT .env || exit 1; (echo more >> .env)")

    bench.start("air")

    assert (bench.root / ".env").read_text() == "PORT=1\n"


def test_a_python_project_gets_an_environment_that_works_inside(bench, confined):
    test = (
        "import sys, unittest, lib\n"
        "class T(unittest.TestCase):\n"
        " def test(s): assert '.venv' in sys.prefix\n"
    )
    bench.commit({"src/lib.py": "", "tests/test_lib.py": test})
    bench.checks(tests=None)
    (bench.top / "bin/python3").symlink_to(os.path.realpath(sys.executable))

    assert "python -m unittest" in bench.start("air").out


@pytest.mark.parametrize("absent", ["program", "folder"])
def test_a_sandbox_that_is_missing_stops_the_run_before_anything_is_made(bench, confined, absent):
    if absent == "program":
        (bench.top / "bin" / ("podman" if confined.podman else "bwrap")).unlink()
    else:
        bench.configure({"sandbox": {"read": ["nowhere"]}})

    said = bench.start("air", status=1).err

    assert ("is not installed" if absent == "program" else "sandbox.read") in said
    assert not bench.git("branch", "--list", "builder/*")
    assert not (bench.root / ".builders").exists()


@only_bwrap
def test_a_check_does_not_run_once_the_sandbox_has_gone(bench, confined):
    bench.start("air")
    bench.checks(tests={"command": f"{FIX}; touch {bench.top}/ran"})
    (bench.top / "bin/bwrap").unlink()

    assert "bwrap is not installed" in bench.porch("check", 1, "--fresh", status=1).err
    assert not (bench.top / "ran").exists()
