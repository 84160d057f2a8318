"""Jest, Vitest, Mocha and node:test. Every Node process loads a helper, which writes a report."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel, ValidationError

from porch.runners import code_lines, wrapping
from porch.runners.base import Case, CaseOutcome, Observation, Request

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_TYPES_ONLY = re.compile(r"\.d\.[cm]?ts$")


class _Record(BaseModel):
    """A line of a report. Its `kind` says which other fields it has.

    runner: a runner has looked for tests. start, end: of a run. case: a test.
    script: a plain script that is named like a test.
    lines: what ran of an asked file. unmapped: it ran in a form that cannot be traced back.
    loaded: another file of the checkout ran, which has no source map.
    measuring, measured: the start and the end of a process. unmeasured: some code ran unseen.
    files to measure, worker measured: how many test files Vitest ran, and one worker's counts.
    """

    kind: str
    file: str = ""
    name: str = ""
    outcome: CaseOutcome = "failed"
    lines: dict[int, bool] = {}
    is_built: bool = False
    count: int = 0


def prepare(request: Request, environment: Mapping[str, str]) -> dict[str, str]:
    # Such a path would need quoting in NODE_OPTIONS.
    if re.search(r'["\\]', str(request.folder)):
        return {}
    if not wrapping.may_be_used("node", "package.json", request, environment):
        return {}
    helpers = wrapping.copy_helpers(request, "node")
    asked = {
        "root": str(request.root_inside or request.root),
        "only": None if request.only is None else list(request.only),
        "keepGoing": request.keep_going,
        "files": _asked_scripts(request),
    }
    (helpers / "request.json").write_text(json.dumps(asked))
    # The wrapper sets NODE_OPTIONS. To set it here would replace that of a container's image.
    return wrapping.wrap(helpers, "node", environment)


def read(request: Request) -> Observation | None:
    records = list(_records(request))
    kinds = Counter(record.kind for record in records)
    if kinds["runner"] or kinds["start"]:
        cases = _cases(records, "case")
    elif kinds["script"]:
        cases = _cases(records, "script")
    else:
        return None
    return Observation(cases, _lines(request, records), kinds["start"] > kinds["end"])


def _asked_scripts(request: Request) -> list[str]:
    return [path for path in request.lines if _SCRIPT.search(path) and not _TYPES_ONLY.search(path)]


def _records(request: Request) -> Iterator[_Record]:
    for report in sorted(request.folder.glob("node/report.*")):
        for line in wrapping.lines_of(report, request.folder):
            try:
                record = _Record.model_validate_json(line)
            except ValidationError:
                continue
            if wrapping.is_in_checkout(record.file):
                yield record


def _cases(records: Sequence[_Record], kind: str) -> list[Case]:
    cases = [Case(one.file, one.name, one.outcome) for one in records if one.kind == kind]
    return sorted(cases, key=lambda case: case.file)


def _lines(request: Request, records: Sequence[_Record]) -> dict[str, dict[int, bool]]:
    measured: dict[str, dict[int, bool]] = {}
    for record in records:
        if record.kind == "lines":
            known = measured.setdefault(record.file, {})
            for line, ran in record.lines.items():
                known[line] = ran or known.get(line, False)

    is_whole = _is_all_measured(records)
    untraced = {
        (record.file, record.is_built)
        for record in records
        if record.kind in ("loaded", "unmapped")
    }
    lines = {}
    for path in _asked_scripts(request):
        code = code_lines.in_script(wrapping.read(request.root / path, request.root))
        asked = sorted(code.intersection(request.lines[path]))
        if path in measured:
            ran_by_line = {line: measured[path][line] for line in asked if line in measured[path]}
        else:
            ran_by_line = dict.fromkeys(asked, False)
        may_have_run_unseen = not is_whole or any(
            _may_hold(other, is_built, path) for other, is_built in untraced
        )
        if not may_have_run_unseen or (path in measured and all(ran_by_line.values())):
            lines[path] = ran_by_line
    return lines


def _is_all_measured(records: Sequence[_Record]) -> bool:
    kinds = Counter(record.kind for record in records)
    if kinds["unmeasured"] or kinds["measuring"] > kinds["measured"]:
        return False
    if kinds["start"] > kinds["end"]:
        return False
    # Vitest can run files where there is no preload, as in a browser.
    vitest_files = sum(record.count for record in records if record.kind == "files to measure")
    return kinds["worker measured"] >= vitest_files


def _may_hold(loaded: str, is_built: bool, source: str) -> bool:
    """Whether a file that ran, and cannot be traced to its sources, may have this one's code."""
    loaded_path = PurePosixPath(loaded)
    source_path = PurePosixPath(source)
    if loaded_path.parent == source_path.parent and loaded_path.stem == source_path.stem:
        return True
    # Many projects keep their sources in `lib`, which others build into.
    if "lib" in loaded_path.parts and "lib" in source_path.parts:
        return is_built and loaded_path.suffix != source_path.suffix
    return is_built
