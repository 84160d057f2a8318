"""What porch asks of a test runner, and what it learns."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

CaseOutcome = Literal["passed", "flaky", "skipped", "failed", "not loaded"]
"""`flaky` failed, and passed when the runner tried again. `not loaded` failed for want of a
module, a name or a successful compilation, so it says nothing of what the code does."""


class Case(NamedTuple):
    """One test, and how it ended."""

    file: str
    """Relative to the top of the checkout. Empty if the runner does not say."""
    name: str
    """The same in every checkout and run. Empty for a whole file that did not load."""
    outcome: CaseOutcome

    @property
    def id(self) -> str:
        return "::".join(part for part in (self.file, self.name) if part)


class Request(NamedTuple):
    """What to find out while one command runs. The command may start any runner, or none."""

    root: Path
    """The checkout."""
    cwd: str
    """The command's folder, relative to `root`."""
    folder: Path
    """An empty folder for helpers and reports, which the command can read and write."""
    output: Path
    """When the command has ended, all that it printed."""
    only: Sequence[str] | None = None
    """Run only these of the test files that the command would run, relative to `root`."""
    keep_going: bool = False
    """Whether the other tests should run even if one fails, or a file does not load."""
    lines: Mapping[str, Collection[int]] = {}
    """The lines, by file, of which to find out whether they run."""
    root_inside: Path | None = None
    """The checkout's path as the command sees it, if it runs in a sandbox."""


class Observation(NamedTuple):
    cases: Sequence[Case] = ()
    lines: Mapping[str, Mapping[int, bool]] = {}
    """Whether each asked line that holds code ran. A file that was not measured is left out."""
    is_cut_short: bool = False
    """Whether a runner started and never came to its end, as when the code under test exits."""


class Runner(Protocol):
    """A module of this package. `table.py` lists them."""

    def prepare(self, request: Request, environment: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that make this runner report, if the command starts it."""

    def read(self, request: Request) -> Observation | None:
        """Return what the runner reported, or None if the command did not start it."""


def combined(observations: Sequence[Observation]) -> Observation | None:
    """Return what several runs show together. A line has run if it ran in any of them."""
    if not observations:
        return None
    cases: list[Case] = []
    lines: dict[str, dict[int, bool]] = {}
    for observation in observations:
        cases += observation.cases
        for path, ran_by_line in observation.lines.items():
            known = lines.setdefault(path, {})
            for line, ran in ran_by_line.items():
                known[line] = ran or known.get(line, False)
    return Observation(cases, lines, any(one.is_cut_short for one in observations))
