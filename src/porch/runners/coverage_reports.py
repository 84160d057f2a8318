"""Reads which lines ran from an LCOV or a Cobertura report."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from porch import lazy
from porch.runners.base import Request
from porch.runners.report_paths import ReportPaths

_REPORTERS = "diff_cover.violationsreporters.violations_reporter"
# diff-cover refuses a whole report for one entry that it does not know, even an empty line.
_LCOV_ENTRIES = ("SF:", "DA:", "end_of_record")

_RanByLine = dict[int, bool]


def lines(request: Request, report: Path, content: bytes) -> dict[str, _RanByLine]:
    """Return whether each asked line ran. Raise ValueError or SyntaxError for another format."""
    text = content.decode("utf-8-sig", errors="replace")
    # Some bytes may come first, to say how the XML is encoded.
    if "<" in text.lstrip()[:3]:
        return _from_cobertura(request, report, content)
    return _from_lcov(request, report, text)


def _from_cobertura(request: Request, report: Path, content: bytes) -> dict[str, _RanByLine]:
    top = lazy.element_tree.fromstring(content)
    if top.tag != "coverage":
        raise ValueError(f"its top element is <{top.tag}>, and not <coverage>")
    # With no root of its own, diff-cover looks names up as they are given. Its public way to
    # set one runs git in porch's working directory.
    lazy.load("diff_cover.git_path:GitPathTool")._root = ""
    reporter = lazy.load(f"{_REPORTERS}:XmlCoverageReporter")([top])

    def look_up(name: str) -> _RanByLine:
        unrun = {violation.line for violation in reporter.violations(name)}
        return {line: line not in unrun for line in reporter.measured_lines(name)}

    sources = [source.text.strip() for source in top.findall("sources/source") if source.text]
    return _asked_lines(request, ReportPaths(request, report, sources), look_up)


def _from_lcov(request: Request, report: Path, text: str) -> dict[str, _RanByLine]:
    entries = [line for line in text.splitlines() if line.strip().startswith(_LCOV_ENTRIES)]
    if not entries:
        raise ValueError("it names no source file")
    # diff-cover takes only a path, and the report's own could be replaced by a pipe.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="porch-") as copy:
        copy.write("\n".join(entries))
        copy.flush()
        counts_by_file = lazy.load(f"{_REPORTERS}:LcovCoverageReporter").parse(copy.name)

    def look_up(name: str) -> _RanByLine:
        # diff-cover has made each name relative to porch's own working directory.
        counts = counts_by_file.get(os.path.relpath(name), {})
        return {line: count > 0 for line, count in counts.items()}

    return _asked_lines(request, ReportPaths(request, report), look_up)


def _asked_lines(
    request: Request, paths: ReportPaths, look_up: Callable[[str], _RanByLine]
) -> dict[str, _RanByLine]:
    found = {}
    for file, asked in request.lines.items():
        for name in paths.names_for(file):
            measured = look_up(name)
            if measured:
                found[file] = {line: measured[line] for line in asked if line in measured}
                break
    return found
