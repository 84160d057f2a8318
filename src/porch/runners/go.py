"""Go. A wrapper runs `go test` with `-json`, and with a cover profile if lines are asked for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from porch.runners import code_lines, wrapping
from porch.runners.base import Case, CaseOutcome, Observation, Request, combined

_OUTCOMES: dict[str, CaseOutcome] = {"pass": "passed", "skip": "skipped", "fail": "failed"}
_DID_NOT_BUILD = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
_TEST_FUNCTION = re.compile(r"^func\s+((?:Test|Example|Fuzz)\w*)\s*\(", re.MULTILINE)
_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,(\d{1,9})\.\d+ (\d+) (\d+)")


class _Event(BaseModel):
    action: str = Field(alias="Action")
    package: str = Field("", alias="Package")
    test: str = Field("", alias="Test")
    output: str = Field("", alias="Output")


class _Package(NamedTuple):
    folder: PurePosixPath
    test_files: list[str]


@dataclass
class _Result:
    """What the events say of one package."""

    outcomes: dict[str, CaseOutcome] = field(default_factory=dict)
    running: set[str] = field(default_factory=set)
    ending: str = ""
    """The package's last action: pass, skip or fail."""
    has_summary: bool = False
    """Whether the test binary printed its closing PASS or FAIL."""
    has_panicked: bool = False
    has_exited_in_a_test: bool = False
    was_built: bool = True


def prepare(request: Request, environment: Mapping[str, str]) -> dict[str, str]:
    if not wrapping.may_be_used("go", "go.mod", request, environment):
        return {}
    helpers = wrapping.copy_helpers(request, "go")
    _write_lines(helpers / "top", [str(request.root_inside or request.root)])
    changed = [path for path in request.lines if _is_source(path)]
    _write_lines(helpers / "measure", _folders_of(changed))
    if request.only is not None:
        go_files = [path for path in request.only if path.endswith(".go")]
        _write_lines(helpers / "only", _folders_of(go_files))
    if request.keep_going:
        (helpers / "keep-going").touch()
    return wrapping.wrap(helpers, "go", environment)


def read(request: Request) -> Observation | None:
    observations = []
    for run in sorted(request.folder.glob("go/run.*")):
        if wrapping.read(run / "top", request.folder):
            observations.append(_read_run(request, run))
    return combined(observations)


def _is_source(path: str) -> bool:
    return path.endswith(".go") and not path.endswith("_test.go")


def _folders_of(paths: Iterable[str]) -> list[str]:
    return sorted({str(PurePosixPath(path).parent) for path in paths})


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8", "surrogateescape")


def _read_run(request: Request, run: Path) -> Observation:
    packages = _packages(run, "packages")
    measured = _results(run / "measured-events")
    # A package that failed while it was measured has run again.
    results = measured | _results(run / "events")
    for name, first in measured.items():
        _mark_flaky(first, results[name])
    cases: list[Case] = []
    is_cut_short = not (run / "ended").exists()
    for name, result in results.items():
        if name in packages:
            cases += _cases(request.root, packages[name], result)
            is_cut_short = is_cut_short or _has_exited_early(packages[name], result)
    is_profile_whole = all(result.ending != "fail" for result in measured.values())
    lines = _lines(request, run, is_profile_whole and not is_cut_short)
    return Observation(cases, lines, is_cut_short)


def _mark_flaky(first: _Result, last: _Result) -> None:
    for name, outcome in last.outcomes.items():
        has_failed = first.outcomes.get(name) == "failed" or name in first.running
        if has_failed and outcome == "passed":
            last.outcomes[name] = "flaky"


def _packages(run: Path, listing: str) -> dict[str, _Package]:
    """Return the packages in the checkout, by import path, from the output of `go list`."""
    top = wrapping.read(run / "top", run).removesuffix("\n")
    packages = {}
    for line in wrapping.lines_of(run / listing, run):
        name, _, rest = line.partition("\t")
        folder, _, file_names = rest.partition("\t")
        if not PurePosixPath(folder).is_relative_to(top):
            continue
        relative = PurePosixPath(folder).relative_to(top)
        test_files = [str(relative / file) for file in file_names.split("/") if file]
        if all(wrapping.is_in_checkout(path) for path in [str(relative), *test_files]):
            packages[name] = _Package(relative, test_files)
    return packages


def _events(path: Path) -> Iterator[_Event]:
    for line in wrapping.lines_of(path, path.parent):
        try:
            yield _Event.model_validate_json(line)
        except ValidationError:
            # Before Go 1.24, this one message is not JSON.
            if failure := _DID_NOT_BUILD.match(line):
                yield _Event(Action="output", Package=failure[1], Test="", Output=line)


def _results(path: Path) -> dict[str, _Result]:
    results: dict[str, _Result] = {}
    for event in _events(path):
        result = results.setdefault(event.package, _Result())
        if result.has_exited_in_a_test:
            # Go gives the package's pass to the test that was running.
            result.ending = event.action
            continue
        if event.action == "output":
            _note_output(result, event)
        elif event.action == "run":
            result.running.add(event.test)
        elif event.action in _OUTCOMES and not event.test:
            result.ending = event.action
        elif event.action in _OUTCOMES:
            result.running.discard(event.test)
            # With -count or -cpu a test runs several times, and one failure fails it.
            if result.outcomes.get(event.test) != "failed":
                result.outcomes[event.test] = _OUTCOMES[event.action]
    return results


def _note_output(result: _Result, event: _Event) -> None:
    if event.output.startswith(("panic: ", "fatal error: ")):
        result.has_panicked = True
    if event.test:
        result.has_exited_in_a_test = event.output.startswith(f"ok  \t{event.package}\t")
        return
    if event.output in ("PASS\n", "FAIL\n"):
        result.has_summary = True
    if _DID_NOT_BUILD.match(event.output):
        result.was_built = False


def _has_exited_early(package: _Package, result: _Result) -> bool:
    if not package.test_files or not result.was_built:
        return False
    if result.ending == "pass":
        # A TestMain may choose to run nothing, and then there is no summary either.
        return bool(result.running) and not result.has_summary
    return not result.has_summary and not result.has_panicked


def _cases(root: Path, package: _Package, result: _Result) -> list[Case]:
    if not result.was_built:
        return [Case(file, "", "not loaded") for file in package.test_files]
    outcomes = dict(result.outcomes)
    if result.ending == "fail":
        outcomes.update(dict.fromkeys(sorted(result.running), "failed"))

    file_by_function = {}
    for file in package.test_files:
        for function in _TEST_FUNCTION.findall(wrapping.read(root / file, root)):
            file_by_function[function] = file
    cases = []
    for name, outcome in outcomes.items():
        function = name.partition("/")[0]
        cases.append(Case(file_by_function.get(function, ""), name, outcome))

    if result.ending == "fail" and "failed" not in outcomes.values():
        # It failed outside any test, as in `init` or TestMain.
        cases += [Case(file, "", "failed") for file in package.test_files]
    return cases


def _lines(request: Request, run: Path, is_whole: bool) -> dict[str, dict[int, bool]]:
    packages = _packages(run, "measured")
    lines = _read_profile(request, packages, run / "profile")
    if not lines:
        # The project's own profile does not count what the tests of other packages run.
        lines = _read_profile(request, packages, run / "partial-profile")
        is_whole = False
    if is_whole:
        return lines
    return {path: ran_by_line for path, ran_by_line in lines.items() if all(ran_by_line.values())}


def _read_profile(
    request: Request, packages: Mapping[str, _Package], profile: Path
) -> dict[str, dict[int, bool]]:
    lines: dict[str, dict[int, bool]] = {}
    asked_code: dict[str, set[int]] = {}
    # Each test binary repeats the blocks.
    for entry in set(wrapping.lines_of(profile, request.folder)):
        block = _BLOCK.fullmatch(entry)
        if not block:
            continue
        name, first, last, statements, count = block.groups()
        package, _, file_name = name.rpartition("/")
        if package not in packages or statements == "0":
            continue
        path = str(packages[package].folder / file_name)
        if path not in request.lines:
            continue
        if path not in asked_code:
            code = code_lines.in_go(wrapping.read(request.root / path, request.root))
            asked_code[path] = code.intersection(request.lines[path])
        ran_by_line = lines.setdefault(path, {})
        for line in asked_code[path]:
            if int(first) <= line <= int(last):
                ran_by_line[line] = count != "0" or ran_by_line.get(line, False)
    return lines
