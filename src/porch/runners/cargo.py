"""Cargo. Its usual output names each test, so the command runs as it is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from porch.runners import wrapping
from porch.runners.base import Case, CaseOutcome, Observation, Request
from porch.runners.cargo_targets import Targets

_COLOUR = re.compile(r"\x1b\[[\d;]*m|\x1b\(B|\x0f")
_RUNNING = re.compile(r" {5}Running (?:unittests )?(\S.*\.rs) \(.*/([\w-]+)-[0-9a-f]{16}\)")
_DOC_TESTS = re.compile(r" {3}Doc-tests (\S+)")
_START = re.compile(r"running \d+ tests?")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
_END = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line \d+\)")
_CRASH = re.compile(r"error: test failed")
_NOT_COMPILED = re.compile(
    r'error: could not compile `([\w-]+)`(?: \((?:test "([\w-]+)"|(lib test)|[^)]*)\))?'
)
_FIRST_PLACE = re.compile(r"^error.*\n *--> (.+\.rs):\d+:\d+$", re.MULTILINE)


@dataclass
class _Run:
    """One test binary, or the examples in one crate's documentation."""

    crate: str
    source: str | None
    """The target's root file, relative to its package. None for documentation."""
    outcomes: dict[str, CaseOutcome] = field(default_factory=dict)
    without_verdict: set[str] = field(default_factory=set)
    """With one thread, a test is named before it starts. These passed if the run came to an end."""
    depth: int = 0
    """How many lists of tests are open. A second is the output of a test."""
    has_started: bool = False
    is_listing_failures: bool = False
    count: int | None = None
    """How many tests its summary counts."""
    has_crashed: bool = False


def prepare(request: Request, environment: Mapping[str, str]) -> dict[str, str]:
    if not request.keep_going:
        return {}
    if not wrapping.may_be_used("cargo", "Cargo.toml", request, environment):
        return {}
    helpers = wrapping.copy_helpers(request, "cargo")
    return wrapping.wrap(helpers, "cargo", environment)


def read(request: Request) -> Observation | None:
    output = _COLOUR.sub("", wrapping.read(request.output, request.output.parent))
    runs = _runs(output)
    if not runs and not _NOT_COMPILED.search(output):
        return None
    targets = Targets(request.root)
    if not targets.packages:
        return None
    if not runs:
        not_loaded = _not_compiled(output, targets)
        return Observation(not_loaded) if not_loaded else None

    cases: list[Case] = []
    for run in runs:
        if run.count is not None and run.count != len(run.outcomes):
            # The output does not name them all, as with `-- --quiet`.
            return None
        cases += _cases(run, targets)
    is_cut_short = any(run.has_started and run.count is None for run in runs)
    return Observation(cases + _not_compiled(output, targets), is_cut_short=is_cut_short)


def _runs(output: str) -> list[_Run]:
    runs: list[_Run] = []
    for line in output.split("\n"):
        is_in_a_run = bool(runs) and runs[-1].depth > 0
        if not is_in_a_run and (header := _RUNNING.fullmatch(line)):
            runs.append(_Run(header[2], header[1]))
        elif not is_in_a_run and (header := _DOC_TESTS.fullmatch(line)):
            runs.append(_Run(header[1], None))
        elif runs:
            _note_line(runs[-1], line)
    return runs


def _note_line(run: _Run, line: str) -> None:
    if _START.fullmatch(line):
        run.has_started = True
        run.is_listing_failures = run.is_listing_failures and run.depth > 0
        run.depth += 1
    elif run.depth > 0 and (end := _END.match(line)):
        run.depth -= 1
        if run.depth == 0:
            # The examples of one crate can come in two lists.
            run.count = (run.count or 0) + sum(int(number) for number in end.groups())
    elif run.depth == 1:
        _note_own_line(run, line)


def _note_own_line(run: _Run, line: str) -> None:
    if line == "failures:":
        run.is_listing_failures = True
    elif run.is_listing_failures:
        # This list is sure, while a test's own output can stand where its verdict should.
        if line.startswith("    ") and line[4:] in run.outcomes:
            run.outcomes[line[4:]] = "failed"
    elif _CRASH.search(line):
        run.has_crashed = True
        run.depth = 0
    elif test := _TEST.match(line):
        run.outcomes[test[1]] = _outcome(test[2])
        if not test[2].startswith(("ok", "FAILED", "ignored")):
            run.without_verdict.add(test[1])


def _outcome(verdict: str) -> CaseOutcome:
    if verdict.startswith("FAILED"):
        return "failed"
    if verdict.startswith("ignored"):
        return "skipped"
    return "passed"


def _cases(run: _Run, targets: Targets) -> list[Case]:
    outcomes = dict(run.outcomes)
    if run.count is None:
        outcomes = {name: outcomes[name] for name in outcomes if name not in run.without_verdict}
    cases = []
    for name, outcome in outcomes.items():
        if run.source is not None:
            cases.append(Case(targets.file_of(run.crate, run.source, name), name, outcome))
        elif example := _DOC_TEST.fullmatch(name):
            # The line is left out, since an edit above the example would change it.
            file = targets.documented_file(run.crate, example[1])
            cases.append(Case(file, f"{example[2]} (example)".lstrip(), outcome))
    if run.has_crashed and run.source is not None:
        cases.append(Case(targets.file_of(run.crate, run.source, ""), "", "failed"))
    return cases


def _not_compiled(output: str, targets: Targets) -> list[Case]:
    files = []
    for package, test, unit_tests in _NOT_COMPILED.findall(output):
        if test:
            files.append(targets.integration_test(package, test))
        elif unit_tests:
            files.append(targets.file_of(package, "src/lib.rs", ""))
    if not any(files) and _NOT_COMPILED.search(output):
        # An older Cargo names no target, but the compiler names the file.
        places = [place for place in _FIRST_PLACE.findall(output) if "tests/" in place]
        files = [targets.documented_file("", place) for place in places]
    return [Case(file, "", "not loaded") for file in sorted(set(files)) if file]
