"""Every command of the README and of the tutorial, as it is written there."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.bench import until
from tests.support.components import system
from tests.test_docs import EXAMPLE, ROOT

BIN = Path(sys.executable).parent
# Each project adds a script and its test, so that none conflicts with another.
ADD_A_SCRIPT = """
echo 'echo done' > $PORCH_PROJECT_ID.sh
echo "sh $PORCH_PROJECT_ID.sh" > tests/test_$PORCH_PROJECT_ID.sh
"""


def examples(page):
    return [(kind, text) for kind, _, text in EXAMPLE.findall((ROOT / page).read_text())]


def from_the_checkout(beginning):
    [lines] = [text.splitlines() for kind, text in examples("README.md") if kind == "checkout"]
    [line] = [line for line in lines if line.startswith(beginning)]
    return line.partition("#")[0].strip()


def shell(bench, script, cwd=None, env=None, stdin=subprocess.DEVNULL):
    argv = [*bench.prefix, "sh", "-exc", script]
    options = {"cwd": cwd or bench.root, "env": bench.env | (env or {}), "stdin": stdin}
    done = subprocess.run(argv, **options, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(bench, target):
    """Use the environment in which the tests run, and do not make another."""
    command = f"{from_the_checkout(f'make {target}')} --old-file=.venv/installed BIN={BIN}"
    return shell(bench, command, ROOT, {"TMPDIR": str(bench.top)})


def test_no_command_is_left_untested():
    for page in ("README.md", "docs/tutorial.md"):
        assert len(examples(page)) == (ROOT / page).read_text().count("```sh")
    [checkout] = [text for kind, text in examples("README.md") if kind == "checkout"]
    commands = re.findall(r"(?m)^\w+ \w+", checkout)
    assert commands == ["make demo", "make night", "make test", "pipx install"]
    assert (ROOT / ".ci/run").read_text().endswith(" make test\n")


def test_the_demo_needs_no_account_identity_or_network(bench, namespace):
    (bench.home / ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    bench.prefix = namespace.prefix

    said = make(bench, "demo")

    words = ("a script, not a model", "tests failed", "tests passed", "record holds")
    places = [said.index(one) for one in words]
    assert places == sorted(places)


def test_the_night_lands_what_policy_allows_and_reports_the_rest(bench):
    report = make(bench, "night").partition("$ porch report")[2]

    for words in ("3 landed, 2 for you, 1 queued", "high risk", "by policy small", "record holds"):
        assert words in report


@pytest.mark.component
def test_porch_is_installed_and_runs_a_task_and_a_backlog(bench):
    """This downloads porch's dependencies."""
    copy = bench.top / "source"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "tests", "__pycache__"))
    (bench.top / "bin/porch").unlink()
    places = {"PIPX_HOME": str(bench.top / "pipx"), "PIPX_BIN_DIR": str(bench.top / "bin")}
    env = os.environ | places | {"PATH": f"{BIN}:{os.environ['PATH']}", "PIP_COMPILE": "false"}
    shell(bench, from_the_checkout("pipx"), copy, env)
    shutil.rmtree(copy)
    task, backlog = [text for kind, text in examples("README.md") if kind == "run"]

    assert "plan-approval" in shell(bench, task)
    try:
        said = shell(bench, backlog)
    finally:
        bench.porch("down")

    assert "http://127.0.0.1:" in said
    assert "(behind flag)" in said


def test_the_tutorial_ends_with_a_night_that_has_landed(bench, namespace):
    bench.prefix = namespace.prefix
    (bench.top / "bin/bwrap").symlink_to(system("bwrap"))
    # The tutorial writes the repository's settings, so the bench's become the user's.
    settings = bench.config | {"sandbox": {"read": [str(bench.agent)]}}
    settings["harness"] = {"script": {"command": ["sh", str(bench.agent / "sandboxed")]}}
    bench.write(".codev/config.json", json.dumps(settings), bench.home)
    shutil.rmtree(bench.root / ".codev")
    bench.commit({"run-tests.sh": "for t in tests/*.sh; do sh $t || exit 1; done\n"})
    agent = f"""
        if [ $PORCH_ROLE = reviewer ]; then echo 'VERDICT: APPROVE'
        elif [ -z "$PORCH_ARTIFACT" ]; then {ADD_A_SCRIPT}
        else mkdir -p codev/reviews; cp {bench.agent}/review.md "$PORCH_ARTIFACT"
        fi
    """
    bench.write("sandboxed", agent, bench.agent)
    *evening, (_, morning) = examples("docs/tutorial.md")

    try:
        for _, script in evening:
            at_a_terminal(bench, script, answer="y\n")
        until(lambda: (bench.root / "json.sh").exists(), seconds=180)
    finally:
        report = shell(bench, morning)

    assert "3 landed" in report
    assert re.search(r"approved by policy small:\n +quiet .*\n +json ", report), report


def at_a_terminal(bench, script, answer):
    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    # Whatever is left in the background keeps the terminal open, so a last line marks the end.
    argv = [*bench.prefix, "sh", "-c", 'sh -exc "$0"; echo "status $?."', script]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(argv, cwd=bench.root, env=bench.env | {"PAGER": "cat"}, **streams):
        screen = b""
        while not re.search(rb"status \d+\.\r\n$", screen):
            screen += os.read(ours, 2**16)
    os.close(ours)
    os.close(theirs)
    assert screen.endswith(b"status 0.\r\n"), screen.decode(errors="replace")
