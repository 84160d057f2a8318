"""Puts into the record which hosts the sandbox has refused, so that the gate points them out."""

from typing import TYPE_CHECKING

from porch import secret_scan
from porch.project.project import Project
from porch.sandbox.network import refusals

if TYPE_CHECKING:
    from porch.sandbox.sandbox import Sandbox

MAX_IN_RECORD = 10

_MORE = "the sandbox refused further hosts, which are listed only where the project ran"


def sandbox_of(project: Project) -> "Sandbox | None":
    """Return the sandbox, if there is one, with this project's log of refusals."""
    sandbox = project.workspace.sandbox
    # What runs later is a train's or an audit's, and no longer this project's work.
    if sandbox is None or project.record.status.ended:
        return sandbox
    return sandbox.logging_to(project.private.refused_hosts)


def is_report(text: str) -> bool:
    return text.startswith("the sandbox refused ")


def report_new(project: Project) -> None:
    """Keep a note for the record of each refusal that it does not have yet."""
    logged = refusals.read(project.private.refused_hosts)
    if not logged:
        return
    in_record = [moment.text for moment in project.record.load().log if is_report(str(moment.text))]
    # Each host is told once, with the first who asked for it.
    reports: dict[str, str] = {}
    for refusal in logged:
        if not refusal.is_expected:
            text = f"the sandbox refused {refusal.who} a connection to {refusal.target}"
            reports.setdefault(refusal.target, text)

    texts = list(reports.values())
    if len(texts) > MAX_IN_RECORD:
        texts[MAX_IN_RECORD:] = [_MORE]
    for text in texts:
        if secret_scan.masked(text) not in in_record:
            project.record.store.report(text)
