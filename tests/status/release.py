"""Runs the released porch, taken from this repository's own history."""

import subprocess
import sys
from pathlib import Path

from tests.support.bench import FLAG
from tests.support.components import missing, system

COMMIT = "e0b8c4d"
_ROOT = Path(__file__).parents[2]

# The installed porch is today's, so the release goes before it on the path.
_MAIN = """
import pathlib, sys
sys.path.insert(0, sys.argv.pop(1))
import porch.__main__
pathlib.Path(sys.argv.pop(1)).write_text(porch.__main__.__file__)
porch.__main__.main()
"""


def extract(folder):
    """Put the release's source, protocols and roles in this folder."""
    command = [system("git"), "archive", COMMIT, "src", "protocols", "codev"]
    archive = subprocess.run(command, cwd=_ROOT, capture_output=True)
    if archive.returncode:
        missing(f"commit {COMMIT} of this repository's history")
    subprocess.run([system("tar"), "-x"], cwd=folder, input=archive.stdout, check=True)


class Release:
    """The released `porch` command, on a bench's repository and scripted agent."""

    def __init__(self, bench, folder):
        self._bench = bench
        self._source = folder / "src"
        self._witness = bench.top / "code-that-ran"

    def spawn(self, *arguments):
        self._witness.unlink(missing_ok=True)
        command = [sys.executable, "-c", _MAIN, self._source, self._witness, *arguments]
        return self._bench.spawn_program(command)

    def porch(self, *arguments, status=0):
        child = self.spawn(*arguments)
        output = child.communicate()[0]
        assert child.returncode == status, output
        self.assert_it_ran()
        return output

    def assert_it_ran(self):
        """The last command was the release's code, and not today's."""
        assert Path(self._witness.read_text()) == self._source / "porch/__main__.py"

    def start(self, protocol, status=0):
        return self.porch("run", 1, "--protocol", protocol, "--task", "Answer 42", status=status)

    def approve(self):
        self.porch("approve", 1, FLAG)
