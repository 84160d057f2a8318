"""A forked command must be what a new `python -m porch` behind the prefix would be."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def inside(bench, namespace):
    bench.prefix = namespace.prefix
    return bench


@pytest.mark.parametrize("arguments", [["list"], ["status", "7"], ["no-such-command"]])
def test_it_answers_as_a_new_process_does(inside, arguments):
    command = [*inside.prefix, sys.executable, "-m", "porch", *arguments]
    new = subprocess.run(command, cwd=inside.root, env=inside.env, capture_output=True, text=True)

    forked = inside.porch(*arguments, status=None)

    assert (forked.status, forked.out, forked.err) == (new.returncode, new.stdout, new.stderr)


def test_an_agent_has_only_loopback_and_nothing_of_the_tests_environment(inside):
    look = 'cat /proc/self/net/dev > "$HOME/devices"; env > "$HOME/variables"'
    inside.script("implement", f"{look}; echo '<signal>BLOCKED:seen</signal>'")

    inside.start("air", status=None)

    command = [*inside.prefix, "cat", "/proc/self/net/dev"]
    assert (inside.home / "devices").read_text() == subprocess.check_output(command, text=True)
    variables = (inside.home / "variables").read_text()
    assert f"HOME={inside.home}\n" in variables
    assert os.environ["PYTEST_CURRENT_TEST"] not in variables
