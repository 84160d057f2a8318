"""Watching Python in worktrees and sandboxes, and under commands that do not play along."""

from dataclasses import replace
from pathlib import Path

import pytest

from porch.checks import venv
from porch.config.sandbox import SandboxSetting
from porch.sandbox.sandbox import Sandbox
from tests.runners.python_project import BIN, PythonProject
from tests.sandbox.conftest import BASE, podman  # noqa: F401
from tests.support.components import system

TEST = """
import unittest, cart

class Cart(unittest.TestCase):
    def test_one(self): cart.used()
"""
CASES = [("test_cart.py", "Cart::test_one", "passed")]
ASKED = {"cart.py": [2, 4]}
LINES = {"cart.py": {2: True, 4: False}}


@pytest.fixture
def project(tmp_path):
    made = PythonProject(tmp_path)
    made.write("cart.py", "def used():\n    return 1\ndef unused():\n    return 2\n")
    made.write("test_cart.py", TEST)
    return made


def make_worktree(project, monkeypatch):
    main = project.root.with_name("main")
    main.mkdir()
    monkeypatch.setenv("PATH", f"{BIN}:/usr/bin:/bin")
    venv.make_environment(project.root, main)
    project.shell = replace(project.shell, main=main, variables={})


@pytest.mark.parametrize("is_worktree", [False, True])
def test_the_users_sitecustomize_still_runs_once(project, monkeypatch, is_worktree):
    project.write("../own/sitecustomize.py", "print('customised')\nVALUE = 1\n")
    project.write("test_own.py", "from sitecustomize import VALUE\n")
    if is_worktree:
        make_worktree(project, monkeypatch)
    monkeypatch.setenv("PYTHONPATH", str(project.root.with_name("own")))

    watch = project.run("python -m unittest > printed", lines=ASKED)

    assert watch.observation == (CASES, LINES, False)
    assert (project.root / "printed").read_text() == "customised\n"


def test_a_command_that_replaces_pythonpath_is_observed_in_a_worktree(project, monkeypatch):
    make_worktree(project, monkeypatch)

    watch = project.run("PYTHONPATH=. python -m unittest", lines=ASKED)

    assert watch.observation == (CASES, LINES, False)


@pytest.mark.parametrize("prefix", ["PYTHONPATH=.", 'env -i PATH="$PATH"'])
def test_a_command_that_loses_the_probe_passes_unobserved(project, prefix):
    assert project.run(f"{prefix} pytest", lines=ASKED).observation is None


@pytest.mark.parametrize(
    "damage",
    [
        "mkfifo tests lines",
        "ln -s /dev/zero tests",
        "mkdir tests",
        "dd if=/dev/null of=tests bs=1048576 seek=65",
        "echo garbage > request",
        'rm -r "$PWD"',
    ],
)
def test_damage_to_the_probes_folder_leaves_the_run_unobserved(project, damage):
    command = f'(cd "$(dirname "$PORCH_PYTHON_PROBE")" && {damage}) && python -m unittest'

    assert project.run(command, lines=ASKED).observation is None


def test_garbage_in_the_logs_is_passed_over(project):
    project.write("garbage", '{"run": []}\n{"event": "failed"}\n[1]\n{\n' + '{"a":' * 9999 + "\n")
    command = 'cp garbage "$(dirname "$PORCH_PYTHON_PROBE")/tests" && python -m unittest'

    assert project.run(command).observation.cases == CASES


def confine(project, monkeypatch, **setting):
    monkeypatch.setenv("HOME", str(project.root.with_name("home")))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    sandbox = Sandbox(SandboxSetting(**setting), project.root, None)
    project.shell = replace(project.shell, sandbox=sandbox, variables={})


@pytest.mark.component
def test_in_bubblewrap(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN}:{Path(system('bwrap')).parent}:/usr/bin:/bin")
    monkeypatch.setenv("PYTHONPATH", "/kept-out")
    confine(project, monkeypatch, kind="bwrap")

    watch = project.run("python -m pytest && echo $PYTHONPATH > seen", lines=ASKED)

    assert watch.observation == (CASES, LINES, False)
    assert "/kept-out" not in (project.root / "seen").read_text()


def test_in_a_container_where_the_checkout_has_another_path(project, monkeypatch, podman):  # noqa: F811
    for name, value in podman.env.items():
        monkeypatch.setenv(name, value)
    confine(project, monkeypatch, kind="container", engine="podman", image=BASE, network="none")
    project.write("other.c", "")
    asked = {**ASKED, "other.c": [1]}
    command = 'python3 -m unittest && printf "SF:$PWD/other.c\\nDA:1,1\\n" > lcov.info'

    watch = project.run(command, lines=asked, coverage=["lcov.info"])

    assert watch.observation == (CASES, {**LINES, "other.c": {1: True}}, False)
