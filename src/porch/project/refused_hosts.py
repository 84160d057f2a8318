"""Puts into the record which hosts the sandbox has refused, so that the gate points them out."""

from typing import TYPE_CHECKING

from porch import secret_scan
from porch.project.content import ProjectState
from porch.project.project import Project
from porch.sandbox.network import refusals
from porch.status.log import LogEvent

if TYPE_CHECKING:
    from porch.sandbox.sandbox import Sandbox

MAX_IN_RECORD = 10

_MORE = f"{refusals.REFUSED} further hosts, which are listed only where the project ran"


def sandbox_of(project: Project, state: ProjectState) -> "Sandbox | None":
    """Return the sandbox, if there is one, with this project's log of refusals."""
    sandbox = project.workspace.sandbox
    # What runs later is a train's or an audit's, and no longer this project's work.
    if sandbox is None or not sandbox.setting.has_own_network or state.status.ended:
        return sandbox
    has_base_code = not state.status.latest(LogEvent.TURN) and not state.content.files
    return sandbox.logging_to(project.private.refused_hosts, has_base_code=has_base_code)


def is_concern(text: str) -> bool:
    """What the base's own code has asked for says nothing about the change."""
    return text.startswith(refusals.REFUSED) and refusals.ON_THE_BASE not in text


def report_new(project: Project) -> None:
    """Keep a note for the record of each refusal that it does not have yet."""
    unlisted = [one for one in refusals.read(project.private.refused_hosts) if not one.is_expected]
    if not unlisted:
        return
    of_the_base = [one for one in unlisted if one.who.endswith(refusals.ON_THE_BASE)]
    others = [one for one in unlisted if not one.who.endswith(refusals.ON_THE_BASE)]
    texts = _reports(others)
    if len(texts) > MAX_IN_RECORD:
        texts[MAX_IN_RECORD:] = [_MORE]
    texts += _reports(of_the_base)[:MAX_IN_RECORD]

    in_record = {moment.text for moment in project.record.load().log}
    for text in texts:
        if secret_scan.masked(text) not in in_record:
            project.record.store.report(text)


def _reports(refused: list[refusals.Refusal]) -> list[str]:
    """Each host is told once, with the first who asked for it."""
    by_target: dict[str, str] = {}
    for refusal in refused:
        text = f"{refusals.REFUSED} {refusal.who} a connection to {refusal.target}"
        by_target.setdefault(refusal.target, text)
    return list(by_target.values())
