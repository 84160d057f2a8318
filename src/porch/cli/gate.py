"""Shows a gate's material in the terminal, and asks for the decision."""

import io
import os
import shutil
import sys
from collections.abc import Iterator

import click

from porch.actions import decisions
from porch.cli.output import clean, say
from porch.project.project import Project, ProjectState
from porch.review import wording
from porch.views.dossier import GateSummary, dossier

_MARKS = {"passed": "✓", "failed": "✗", "not applicable": "-"}


def channel(usual: str) -> str:
    """An architect only passes on what a person has decided, and the record says so."""
    if os.environ.get("PORCH_ROLE") == "architect":
        return f"relayed by architect {os.environ.get('PORCH_ARCHITECT_NAME', '')}".strip()
    return usual


def show(project: Project, now: ProjectState) -> GateSummary:
    material = dossier(project, now)
    parts = list(_parts(project, now, material))
    if not sys.stdout.isatty():
        for title, _, text in parts:
            say(f"== {title} ==\n{text.rstrip()}\n" if text else f"{title}\n")
        return material
    text = _styled(parts)
    if text.count("\n") < shutil.get_terminal_size().lines - 2:
        click.echo(text, nl=False)
    else:
        os.environ.setdefault("LESS", "-RFX")
        click.echo_via_pager(text, color=True)
    return material


def ask(project: Project, now: ProjectState, material: GateSummary, answer: str) -> bool:
    """Act on an answer to `question`. Says whether anything was decided."""
    if answer in ("a", "approve", "y", "yes"):
        decisions.approve(project, now.gate_name, material.digest, channel=channel("terminal"))
        say(f"Approved {now.gate_name}.", "green")
    elif answer in ("r", "reject"):
        decisions.reject(
            project, now.gate_name, click.prompt("What should change"), material.digest
        )
    else:
        return False
    return True


def question(now: ProjectState) -> str:
    return f"{now.gate_name}: [a]pprove, [r]eject with a comment, or [q]uit and decide later? "


def _parts(project: Project, now: ProjectState, it: GateSummary) -> Iterator[tuple[str, str, str]]:
    """Title, language and text. What matters most comes last, beside the question."""
    status = now.status
    state = f"{it.gate} is waiting" if it.gate else "no gate is waiting"
    yield (
        f"{status.protocol.upper()} {status.id}: {status.subject or status.title} ({state})",
        "",
        "",
    )
    if it.document:
        yield str(it.document_path), "markdown", it.document
    if now.phase.after_merge:
        yield "To verify", "markdown", now.phase.instructions
    elif it.diff:
        yield f"The change from {project.base}", "diff", f"{it.stat}\n{it.diff}"
    for difference in it.differences:
        yield f"Changed since {difference.since}", "diff", difference.diff
    if it.checks and not now.phase.after_merge:
        yield "Checks", "", "\n".join(_checks(it))
    if it.round and it.round.opinions:
        yield "Review", "", "\n".join(_review(it))
    edited = ["this is not the version that the gate was asked about"] if it.edited else []
    if warnings := edited + it.warnings:
        yield "Look out", "warning", "\n".join(f"! {warning}" for warning in warnings)


def _checks(it: GateSummary) -> Iterator[str]:
    for check in it.checks:
        if not (result := check.result):
            yield f"? {check.name}: has not run on this content"
            continue
        notes = ", ".join(filter(None, (result.command, result.detail)))
        yield f"{_MARKS.get(result.outcome, '!')} {check.name}: {result.outcome}" + (
            f" ({notes})" if notes else ""
        )
        last = check.output.strip().split("\n")[-20 if result.outcome == "failed" else -3 :]
        yield from (f"    {line}" for line in last if line.strip())


def _review(it: GateSummary) -> Iterator[str]:
    for opinion in it.round.opinions if it.round else []:
        yield f"{opinion.model} {wording.verdict(opinion)}" + (
            f": {opinion.summary}" if opinion.summary else ""
        )
        for finding in opinion.findings:
            yield " ".join(
                filter(
                    None,
                    (f"  {finding.id} [{finding.severity}]", wording.place(finding), finding.text),
                )
            )
            if it.round and (answer := wording.disposition(finding, it.round)):
                yield f"     {answer}"


def _styled(parts: list[tuple[str, str, str]]) -> str:
    from rich.console import Console
    from rich.syntax import Syntax
    from rich.text import Text

    page = io.StringIO()
    console = Console(file=page, force_terminal=True, width=shutil.get_terminal_size().columns)
    for title, language, text in parts:
        console.rule(Text(clean(title), "bold"), align="left", style="dim")
        # Markdown is highlighted and not laid out: rendering would hide comments and links from the approver.
        if language in ("markdown", "diff"):
            console.print(Syntax(clean(text).rstrip(), language, theme="ansi_dark", word_wrap=True))
        elif text:
            console.print(Text(clean(text), "yellow" if language else ""))
        console.print()
    return page.getvalue()
