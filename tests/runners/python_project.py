"""A Python project on disk, whose commands run under a watch."""

import os
import sys
import textwrap
from pathlib import Path

from porch.checks.commands import Script
from porch.checks.shell import Shell
from porch.checks.watching import Watch
from porch.toolchains.base import Command

# Another interpreter, with pytest and its plug-ins, can be tried by naming its folder.
BIN = Path(os.environ.get("PORCH_TEST_PYTHON_BIN") or Path(sys.executable).parent)


class PythonProject:
    def __init__(self, top):
        self.root = top / "project"
        self.root.mkdir()
        variables = {
            "PATH": f"{BIN}:/usr/bin:/bin",
            # Loading every plug-in of porch's own environment would double the time.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # In the usual place, pytest would spend minutes removing what earlier suites left.
            "PYTEST_DEBUG_TEMPROOT": str(top),
        }
        self.shell = Shell(self.root, self.root, top / "registry", variables)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))

    def run(self, command, *, status=0, cwd="", **options):
        """Return the watch, having checked the command's exit status."""
        watch = Watch(**options)
        result = Script([Command("tests", command, "test", cwd)], 120).run(self.shell, watch)
        assert result.status == status, result.output
        return watch

    def outcomes(self, command, **options):
        """Return each test's outcome by its id, for a run that came to its end."""
        observation = self.run(command, **options).observation
        assert not observation.is_cut_short
        found = {case.id: case.outcome for case in observation.cases}
        assert len(found) == len(observation.cases)
        return found
