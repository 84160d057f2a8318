"""`porch audit`."""

import click

from porch.audit.report import AuditReport
from porch.cli.arguments import json_flag, optional_id
from porch.cli.context import open_workspace
from porch.cli.output import print_json, say
from porch.views.audits import audit_projects
from porch.views.wording import heading, timeline_line


@click.command("audit")
@optional_id
@click.option(
    "--base", metavar="B", help="The trusted branch. The default is the one that the record names."
)
@click.option(
    "--partial", is_flag=True, help="Do not count it as a gap that the project is still under way."
)
@click.option(
    "--rerun", is_flag=True, help="Also run the checks again on the audited content, and compare."
)
@json_flag
def command(id: str | None, base: str | None, partial: bool, rerun: bool, as_json: bool) -> int:
    """Verify a record against the content. Exits 1 on a gap."""
    workspace = open_workspace(json=as_json)
    reports = audit_projects(workspace, id, base, partial=partial, rerun=rerun)
    ok = not any(report.gaps for report in reports)
    if as_json:
        print_json({"ok": ok, "projects": [report.as_json() for report in reports]})
    else:
        for report in reports:
            _print_report(report)
    return 0 if ok else 1


def _print_report(report: AuditReport) -> None:
    status = report.status
    say(f"{heading(status)}\n", bold=True)
    for moment in status.log:
        say(timeline_line(moment))
    say()
    for gate, kind in report.approvals.items():
        say(f"{gate}: {kind}")
    if report.evidence_signers:
        say(f"evidence: signed by {', '.join(report.evidence_signers)}")
    for rerun in report.reruns:
        if rerun.result:
            say(f"{rerun.check}, run again: {rerun.result.outcome}")
    for note in report.notes:
        say(f"note: {note}", "yellow")
    for gap in report.gaps:
        say(f"GAP: {gap}", "red")
    if report.gaps:
        say(f"The record of {status.id} does not hold.", "red")
    else:
        say(f"The record of {status.id} holds.", "green")
