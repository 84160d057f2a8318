"""A scratch copy of the checkout, in which `benchmarks.mutation` runs tests against mutants."""

import compileall
import json
import math
import os
import shutil
import subprocess
import sysconfig
import venv
from collections import Counter, defaultdict
from collections.abc import Iterable
from multiprocessing import Pipe
from pathlib import Path
from py_compile import PycInvalidationMode

import coverage

from benchmarks.mutants import Mutant
from benchmarks.mutation_worker import CURRENT_TEST, DURATIONS, LAST_TEST

_COPIED = ("src", "tests", "benchmarks", "protocols", "codev", "docs")
_AT_IMPORT = ""

# A test has ten times as long as it took without a mutant, and this much more.
_SPARE_SECONDS = 10

_NEARBY_LINES = 10
_FEW_TESTS = 4

# Every Python process in the scratch copy runs this first, so that a `porch` that a test starts
# is measured too, whatever environment the test gives it.
_START_MEASURING = """\
import os

if os.path.exists({current_test!r}):
    import coverage

    with open({current_test!r}) as file:
        test = file.read()
    measuring = coverage.Coverage(
        {data!r}, data_suffix=True, auto_data=True, config_file=False, include={include!r}
    )
    measuring.set_option("run:disable_warnings", ["no-data-collected"])
    measuring.set_option("run:core", "ctrace")
    measuring.start()
    measuring.switch_context(test)
"""


class Scratch:
    """The copy, with a Python of its own that imports porch from it."""

    def __init__(self, checkout: Path, root: Path, paths: list[str], tests: list[str]) -> None:
        self.root = root
        self.tests = tests
        self.durations: dict[str, float] = {}
        self.tests_by_line: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._paths = paths
        self._warm: _Worker | None = None
        self._kills: Counter[tuple[str, str | None, str]] = Counter()
        self._copy(checkout)
        self._make_python()

    def measure(self) -> None:
        """Run the tests without a mutant, to learn which lines each one reaches and how fast."""
        marker = self.root / CURRENT_TEST
        marker.write_text(_AT_IMPORT)
        environment = {**os.environ, "MUTATION_SCRATCH": str(self.root)}
        ran = subprocess.run(
            self.pytest("--measure"), cwd=self.root, env=environment, capture_output=True, text=True
        )
        marker.unlink()
        if ran.returncode != 0:
            raise SystemExit(f"The tests fail without any mutant.\n{ran.stdout}{ran.stderr}")

        self.durations = json.loads((self.root / DURATIONS).read_text())
        for file in self.root.glob("coverage.*"):
            data = coverage.CoverageData(str(file))
            data.read()
            for path in self._paths:
                for line, tests in data.contexts_by_lineno(str(self.root / path)).items():
                    self.tests_by_line[path, line].update(tests)

    def try_mutant(self, mutant: Mutant, seconds: float) -> str:
        """Return `killed`, `timed out`, `not covered` or, at most after `seconds`, `survived`."""
        reached_by: set[str] = set()
        for line in mutant.lines:
            reached_by |= self.tests_by_line[mutant.path, line]
        if not reached_by:
            return "not covered"

        # What runs at import has already run in the warm worker, and may matter to any test.
        needs_fresh_start = _AT_IMPORT in reached_by or mutant.function is None
        if needs_fresh_start:
            reached_by = set(self.durations)
        limits = self._limits(self._likeliest_first(reached_by, mutant))

        if self._warm is None:
            self._warm = _Worker(self)
            # If tests failed in a fork for some other reason, every mutant would seem killed.
            if self._warm.run(self._limits(self.durations), math.inf) != "survived":
                raise SystemExit("The tests fail in a fork without any mutant.")
        file = self.root / mutant.path
        original = file.read_text()
        file.write_text(mutant.source)
        try:
            outcome = "cannot patch"
            if not needs_fresh_start:
                outcome = self._warm.run(limits, seconds, str(file), mutant.function)
            if outcome == "cannot patch":
                outcome = self._run_from_fresh_start(limits, seconds)
        finally:
            file.write_text(original)
        if outcome == "killed":
            self._kills[mutant.path, mutant.function, (self.root / LAST_TEST).read_text()] += 1
        return outcome

    def close(self) -> None:
        if self._warm:
            self._warm.close()

    def pytest(self, *options: str) -> list[str]:
        """Return the command that runs the target's tests with the worker's plug-in."""
        python = str(self.root / "venv/bin/python")
        plug_ins = ["-p", "benchmarks.mutation_worker", "-p", "no:cacheprovider"]
        temporary = f"--basetemp={self.root / 'tmp'}"
        return [python, "-m", "pytest", "-qx", temporary, *plug_ins, *options, *self.tests]

    def _likeliest_first(self, tests: Iterable[str], mutant: Mutant) -> list[str]:
        """Put first those that killed its neighbours, or take a rare way past it, or are quick."""
        own_file = f"/test_{Path(mutant.path).stem}"
        on_rare_ways: set[str] = set()
        for line in range(mutant.lines.start - _NEARBY_LINES, mutant.lines.stop + _NEARBY_LINES):
            reaching = self.tests_by_line[mutant.path, line]
            if len(reaching) <= _FEW_TESTS:
                on_rare_ways |= reaching

        def rank(test: str) -> tuple[int, bool, float]:
            kills = self._kills[mutant.path, mutant.function, test]
            return -kills, test not in on_rare_ways and own_file not in test, self.durations[test]

        return sorted(tests, key=rank)

    def _limits(self, tests: Iterable[str]) -> dict[str, int]:
        """Return the seconds that each test may take."""
        # In a new order, any test may have to set up a fixture that the slowest one paid for.
        spare = _SPARE_SECONDS + max(self.durations.values())
        limits = {}
        for test in tests:
            limits[test] = round(spare + 10 * self.durations[test])
        return limits

    def _run_from_fresh_start(self, limits: dict[str, int], seconds: float) -> str:
        worker = _Worker(self)
        try:
            return worker.run(limits, seconds)
        except (EOFError, ConnectionError):
            # With this mutant, the tests cannot even be imported.
            return "killed"
        except TimeoutError:
            return "timed out"
        finally:
            worker.close()

    def _copy(self, checkout: Path) -> None:
        for name in _COPIED:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(checkout / name, self.root / name, symlinks=True, ignore=ignore)
        shutil.copy(checkout / "pyproject.toml", self.root)
        # Two mutants can have one size and one time, so compiled files must go by content.
        by_content = PycInvalidationMode.CHECKED_HASH
        compileall.compile_dir(self.root / "src", quiet=1, invalidation_mode=by_content)

    def _make_python(self) -> None:
        """Make an environment with the copy's source, and the libraries of the running one."""
        venv.create(self.root / "venv", symlinks=True)
        (site_packages,) = self.root.glob("venv/lib/*/site-packages")
        search_path = [str(self.root / "src"), sysconfig.get_path("purelib")]
        (site_packages / "scratch.pth").write_text("\n".join([*search_path, "import measure\n"]))
        start_measuring = _START_MEASURING.format(
            current_test=str(self.root / CURRENT_TEST),
            data=str(self.root / "coverage"),
            include=[str(self.root / path) for path in self._paths],
        )
        (site_packages / "measure.py").write_text(start_measuring)


class _Worker:
    """A pytest process that has collected the tests, and runs some of them on request."""

    _START_SECONDS = 120

    def __init__(self, scratch: Scratch) -> None:
        self._connection, theirs = Pipe()
        self._is_ready = False
        self._process = subprocess.Popen(
            scratch.pytest("--tb=no", f"--serve={theirs.fileno()}"),
            cwd=scratch.root,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        theirs.close()

    def _wait_until_ready(self) -> None:
        if self._is_ready:
            return
        if not self._connection.poll(self._START_SECONDS):
            raise TimeoutError("pytest did not collect the tests in time")
        self._connection.recv()
        self._is_ready = True

    def run(
        self, limits: dict[str, int], seconds: float, path: str = "", function: str | None = None
    ) -> str:
        """Run tests in order, each within its limit, until one fails or `seconds` have passed."""
        self._wait_until_ready()
        request = {"limits": limits, "path": path, "function": function, "seconds": seconds}
        self._connection.send(request)
        return str(self._connection.recv())

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()
