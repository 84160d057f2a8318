"""pytest and unittest, and the lines of Python that they run.

Each Python that the command starts finds a copy of `python_probe/` on its PYTHONPATH.
"""

import marshal
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from porch.files import well_formed
from porch.runners import untrusted
from porch.runners.base import Case, CaseOutcome, Observation, Request
from porch.runners.python_statements import statement_by_line

_PROBE = Path(__file__).parent / "python_probe"
# Every Python 3 reads this version of the format, and needs no import to do so.
_MARSHAL_VERSION = 2
# The parts of a test may end differently. The first of these that any part has is the test's.
_PRECEDENCE: tuple[CaseOutcome, ...] = ("failed", "not loaded", "passed", "skipped")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def prepare(request: Request, environment: Mapping[str, str]) -> dict[str, str]:
    folder = _folder(request)
    folder.mkdir()
    for module in _PROBE.glob("*.py"):
        shutil.copyfile(module, folder / module.name)
    only = None
    if request.only is not None:
        only = set(request.only)
    question = {
        "root": str(request.root_inside or request.root),
        "only": only,
        "keep_going": request.keep_going,
        "statements": _asked_statements(request),
    }
    (folder / "request").write_bytes(marshal.dumps(question, _MARSHAL_VERSION))

    import_folders = [str(folder)]
    if environment.get("PYTHONPATH"):
        import_folders.append(environment["PYTHONPATH"])
    return {
        "PYTHONPATH": os.pathsep.join(import_folders),
        "PORCH_PYTHON_PROBE": str(folder / "sitecustomize.py"),
        "PORCH_PYTHON_ANCESTORS": "porch",
    }


def read(request: Request) -> Observation | None:
    entries_by_run = defaultdict(list)
    for entry in _log(request, "tests"):
        entries_by_run[entry["run"]].append(entry)

    cases: list[Case] = []
    has_run = False
    is_cut_short = False
    for entries in entries_by_run.values():
        events = {entry["event"] for entry in entries}
        if "start" not in events or "withdrawn" in events:
            continue
        has_run = True
        cases += _cases(entries)
        if "end" not in events:
            is_cut_short = True
    if not has_run:
        return None
    return Observation(cases, _lines(request), is_cut_short)


def _folder(request: Request) -> Path:
    return request.folder / "python"


def _log(request: Request, name: str) -> list[dict[str, str]]:
    """Return the entries of one of the probe's logs. A field that one lacks is empty."""
    entries: list[dict[str, str]] = []
    for entry in untrusted.read_json_lines(_folder(request) / name, request.folder):
        if all(isinstance(value, str) for value in entry.values()):
            entries.append(defaultdict(str, entry))
    return entries


def _cases(entries: list[dict[str, str]]) -> list[Case]:
    events_by_test = defaultdict(set)
    for entry in entries:
        events_by_test[entry["file"], entry["name"]].add(entry["event"])
    cases = []
    for (file, name), events in events_by_test.items():
        outcome = _outcome(events)
        if outcome:
            stable_name = _ADDRESS.sub("", name)
            cases.append(Case(well_formed(file), well_formed(stable_name), outcome))
    return cases


def _outcome(events: set[str]) -> CaseOutcome | None:
    for outcome in _PRECEDENCE:
        if outcome == "passed" and {"passed", "retried"} <= events:
            return "flaky"
        if outcome in events:
            return outcome
    return None


def _asked_statements(request: Request) -> dict[str, dict[int, int]]:
    """Return, by file, all lines of the statements that were asked about, each with its first."""
    found = {}
    for file, asked_lines in request.lines.items():
        if not file.endswith(".py"):
            continue
        source = untrusted.read_bytes(request.root / file, request.root)
        if source is None:
            continue
        statements = statement_by_line(source)
        if statements is None:
            continue
        asked = {statements[line] for line in asked_lines if line in statements}
        found[file] = {line: first for line, first in statements.items() if first in asked}
    return found


def _lines(request: Request) -> dict[str, dict[int, bool]]:
    entries = _log(request, "lines")
    if not any(entry["event"] == "start" for entry in entries):
        return {}
    ran = {(entry["file"], entry["line"]) for entry in entries if entry["event"] == "ran"}
    partly_unseen = {entry["file"] for entry in entries if entry["event"] == "unseen"}
    found = {}
    for file, statements in _asked_statements(request).items():
        ran_by_line = {}
        for line in sorted(statements.keys() & request.lines[file]):
            ran_by_line[line] = (file, str(statements[line])) in ran
        if file not in partly_unseen or all(ran_by_line.values()):
            found[file] = ran_by_line
    return found
