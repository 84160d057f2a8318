"""porch works when it is started with a standard stream closed, as by a daemon or `<&-`."""

import os
import subprocess
import sys

import pytest

from tests.support.bench import FIX


def shell(bench, line):
    done = subprocess.run(
        ["sh", "-c", line], cwd=bench.root, env=bench.env, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_a_run_with_all_three_closed_reaches_its_gate(bench):
    bench.script("implement", f"{FIX}; echo Done.; echo A warning. >&2")

    done = shell(bench, "porch run 1 -p air --task 'Answer 42' <&- >&- 2>&-")

    assert done.returncode == 0
    assert bench.where() == ("pr", "waiting")


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("porch approve 1 <&-", 1, "this is not a terminal"),
        ("porch reject 1 -m - <&-", 1, "The message is empty"),
        ("porch show 1 >&-", 0, ""),
        ("porch status 2 >&-", 1, "porch: "),
    ],
)
def test_a_closed_stream_is_an_empty_one(bench, line, status, said):
    bench.start_project("air")

    done = shell(bench, line)

    assert done.returncode == status
    assert said in done.stderr


def test_an_error_does_not_go_to_standard_output_in_place_of_standard_error(bench):
    done = shell(bench, "porch status --no-such-flag 2>&-")

    assert (done.returncode, done.stdout) == (2, "")


def test_no_file_takes_the_place_of_a_closed_stream(bench):
    program = """
import os, subprocess, sys
from porch.cli import streams
streams.open_closed_streams()
with open("report", "w") as report:
    child = subprocess.run(["sh", "-c", "cat && echo out && echo err >&2"])
    print(report.fileno() > 2, child.returncode, file=report)
"""
    bench.write("program.py", program)

    shell(bench, f"{sys.executable} program.py <&- >&- 2>&-")

    assert (bench.root / "report").read_text() == "True 0\n"


@pytest.mark.parametrize("arguments", [["--version"], ["list"], ["status", "2"], ["--no-flag"]])
def test_a_reader_that_has_left_ends_the_command_quietly(bench, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    hook = "import os, sys; sys.excepthook = lambda *error: os._exit(99)"
    program = f"{hook}; from porch.__main__ import main; main()"

    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=bench.root,
        env=bench.env,
        stdout=writer,
        stderr=writer,
    )
    os.close(writer)

    assert done.returncode == 1
