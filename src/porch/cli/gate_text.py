"""Shows a gate's material in the terminal."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

import click

from porch import lazy
from porch.cli.output import clean, say
from porch.review import wording
from porch.status.proofs import Coverage
from porch.status.reviews import Round
from porch.views.gate import CheckEvidence, GateSummary
from porch.views.wording import heading

_MARKS = {"passed": "✓", "failed": "✗", "not applicable": "-"}
_UNRUN_MARK = "◀ no test runs this"


class _Part(NamedTuple):
    title: str
    text: str = ""
    kind: Literal["plain", "markdown", "diff", "warning"] = "plain"


def show_gate(summary: GateSummary) -> None:
    parts = list(_parts(summary))
    if not sys.stdout.isatty():
        for part in parts:
            if part.text:
                say(f"== {part.title} ==\n{part.text.rstrip()}\n")
            else:
                say(f"{part.title}\n")
        return
    text = _styled(parts)
    if text.count("\n") < shutil.get_terminal_size().lines - 2:
        click.echo(text, nl=False)
    else:
        os.environ.setdefault("LESS", "-RFX")
        click.echo_via_pager(text, color=True)


def _parts(summary: GateSummary) -> Iterator[_Part]:
    """The risk comes first, and is said again at the end, beside the question."""
    yield _Part(f"{heading(summary.status)} ({summary.gate or 'no gate'} is waiting)")
    risk = summary.risk
    concerns = [f"! {concern.level}: {concern.text}" for concern in risk.concerns]
    yield _Part(f"Risk: {risk.level}", "\n".join(concerns), "warning")
    if summary.rulings:
        yield _Part("Policy", "\n".join(map(str, summary.rulings)))
    for carried in summary.carried:
        yield _Part(carried.title, carried.diff, "diff")
    if summary.document:
        yield _Part(str(summary.document_path), summary.document, "markdown")
    if summary.phase.after_merge:
        yield _Part("To verify", summary.phase.instructions, "markdown")
    elif summary.stat:
        diff = _with_unrun_lines_marked(summary.diff, summary.coverage)
        yield _Part(f"The change from {summary.base}", f"{summary.stat}\n{diff}", "diff")
    for difference in summary.differences:
        yield _Part(f"Changed since {difference.since}", difference.diff, "diff")
    if summary.notes:
        yield _Part("The builder's notes, in its own words", "\n".join(_note_lines(summary)))
    if summary.checks and not summary.phase.after_merge:
        lines = [line for check in summary.checks for line in _check_lines(check)]
        yield _Part("Checks", "\n".join(lines + summary.measurements))
    if summary.round and summary.round.opinions:
        yield _Part("Review", "\n".join(_review_lines(summary.round)))
    warnings = summary.warnings
    if summary.edited:
        warnings = ["this is not the version that the gate was asked about", *warnings]
    if risk.concerns:
        warnings = [*warnings, f"the risk is {risk.level}: see the top"]
    if warnings:
        yield _Part("Look out", "\n".join(f"! {warning}" for warning in warnings), "warning")


def _with_unrun_lines_marked(diff: str, coverage: Coverage) -> str:
    if not coverage.unrun:
        return diff
    rows = []
    path = ""
    number = None
    for row in diff.split("\n"):
        hunk = re.match(r"@@ -\S+ \+(\d+)", row)
        if row.startswith("diff --git "):
            number = None
        elif hunk:
            number = int(hunk[1])
        elif number is None:
            path = row.removeprefix("+++ b/").removesuffix("\t")
        elif row.startswith(("+", " ")):
            if row.startswith("+") and coverage.is_unrun(path, number):
                row = f"{row.rstrip()}    {_UNRUN_MARK}"
            number += 1
        rows.append(row)
    return "\n".join(rows)


def _note_lines(summary: GateSummary) -> Iterator[str]:
    """Each line is quoted, so that none can pass for a check's result or a verdict."""
    for note in summary.notes:
        yield f"At {note.step}:"
        for line in note.text.splitlines():
            yield f"> {line}".rstrip()


def _check_lines(check: CheckEvidence) -> Iterator[str]:
    result = check.result
    if result is None:
        yield f"? {check.name}: has not run on this content"
        return
    line = f"{_MARKS.get(result.outcome, '!')} {check.name}: {result.outcome}"
    notes = [note for note in (result.command, check.tally, result.detail) if note]
    if notes:
        line += f" ({', '.join(notes)})"
    yield line
    lines_shown = 20 if result.outcome == "failed" else 3
    for output in check.output.strip().split("\n")[-lines_shown:]:
        if output.strip():
            yield f"    {output}"


def _review_lines(review: Round) -> Iterator[str]:
    for opinion in review.opinions:
        yield wording.opinion_line(opinion)
        for finding in opinion.findings:
            yield f"  {finding.id} [{finding.severity}] {wording.finding_text(finding)}"
            answer = wording.disposition(finding, review)
            if answer:
                yield f"     {answer}"


def _styled(parts: list[_Part]) -> str:
    page = io.StringIO()
    width = shutil.get_terminal_size().columns
    console = lazy.rich_console.Console(file=page, force_terminal=True, width=width)
    for part in parts:
        console.rule(lazy.rich_text.Text(clean(part.title), "bold"), align="left", style="dim")
        text = clean(part.text)
        # Markdown is only highlighted: rendering would hide comments and links from the approver.
        if part.kind in ("markdown", "diff"):
            console.print(
                lazy.rich_syntax.Syntax(text.rstrip(), part.kind, theme="ansi_dark", word_wrap=True)
            )
        elif part.kind == "warning":
            console.print(lazy.rich_text.Text(text, "yellow"))
        elif text:
            console.print(lazy.rich_text.Text(text))
        console.print()
    return page.getvalue()
