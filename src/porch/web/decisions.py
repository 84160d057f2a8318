"""What the buttons under a person's text do. Each calls the same action as its command."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from porch.actions import approve, decide, steer
from porch.actions.caller import Caller
from porch.actions.results import Decision
from porch.errors import PorchError, Refused
from porch.project.workspace import Workspace
from porch.views import inbox
from porch.views.wording import heading
from porch.web import commands
from porch.web.activity import Link, Outcome
from porch.web.draft import Draft

NO_DOCUMENT = "no document"
"""Stands in the form for the digest of a document that is missing, which is empty."""

TITLES = {
    "approve": "Approving",
    "approve-edited": "Approving",
    "reject": "Requesting changes to",
    "recheck": "Running the checks of",
    "send": "Sending a message to",
    "send-and-go": "Sending a message to",
    "interrupt": "Interrupting",
}
_MESSAGES = ("send", "send-and-go", "interrupt")


class Decider(NamedTuple):
    """Whoever started the page. Every decision on it is theirs."""

    caller: Caller
    key: Path | None


class Press(NamedTuple):
    """A button, and what the page had on it when that was pressed."""

    button: str
    id: str
    gate: str
    digest: str
    files: str | None

    @property
    def shown(self) -> str:
        return "" if self.digest == NO_DOCUMENT else self.digest


def decide_as(decider: Decider, workspace: Workspace, press: Press, draft: Draft) -> Outcome:
    if press.button not in TITLES:
        raise PorchError(f"There is no action {press.button!r}.", "Use the page's buttons.")
    if not press.digest or not (press.gate or press.button in _MESSAGES):
        message = "The request does not say what the page showed, so nothing is decided."
        raise PorchError(message, "Load the page again.")
    caller = decider.caller
    if press.button in _MESSAGES:
        return _send(caller, workspace, press, draft)
    if press.button == "recheck":
        return _recheck(caller, workspace, press)
    if press.button == "reject":
        decision = decide.reject(
            caller, workspace, press.id, press.gate, draft.message, shown=press.shown
        )
        return _confirm(workspace, decision, f"Changes are requested at {press.gate} for")
    decision = _approve(decider, workspace, press, draft)
    return _confirm(workspace, decision, f"Approved {press.gate} for")


def _approve(decider: Decider, workspace: Workspace, press: Press, draft: Draft) -> Decision:
    if draft.comments:
        raise Refused(
            "An approval does not carry line comments, so nothing is decided.",
            "Request changes, or remove them.",
        )
    approval = approve.approve(
        decider.caller,
        workspace,
        press.id,
        press.gate,
        shown=press.shown,
        shown_files=press.files,
        as_edited=press.button == "approve-edited",
        comment=draft.text.strip(),
        key=decider.key,
    )
    return approval.decision


def _recheck(caller: Caller, workspace: Workspace, press: Press) -> Outcome:
    passed, all_checks, decision = approve.recheck(
        caller, workspace, press.id, press.gate, press.shown
    )
    # Those that have nothing to show are listed at the gate.
    checks = []
    for check in all_checks:
        if check.result and (check.result.command or check.result.outcome == "failed"):
            checks.append(check)
    if not passed:
        more = "Mend the change and run them again, or request changes."
        return Outcome("bad", "The checks failed.", more, checks=checks)
    more = ""
    gate = decision.standing.status.waiting_gate()
    if gate is None:
        more = f"The edit is reviewed before {press.gate} is asked again."
    elif gate != press.gate:
        more = f"The edit came after {gate} was approved, so that is asked again first."
    return Outcome("good", "The checks passed.", more, checks=checks)


def _send(caller: Caller, workspace: Workspace, press: Press, draft: Draft) -> Outcome:
    interrupt = press.button == "interrupt"
    decision = steer.send(
        caller, workspace, press.id, draft.message, interrupt=interrupt, shown=press.shown
    )
    standing = decision.standing
    more = "The builder hears it at its next turn."
    if interrupt and standing.is_running:
        more = "The builder's turn starts again, with this."
    elif standing.is_running:
        more = "The builder hears it when its turn ends."
    if press.button == "send-and-go" and not standing.is_running and not standing.service_goes_on:
        try:
            more = commands.go_on(caller, workspace, [press.id]).message
        except PorchError as error:
            # The message is sent, so this must not look like a refusal of it.
            return Outcome("warning", "Sent, and no agent was launched.", str(error))
    outcome = _confirm(workspace, decision, "Your message is sent to the builder of")
    return outcome._replace(more=outcome.more or more)


def _confirm(workspace: Workspace, decision: Decision, what: str) -> Outcome:
    standing = decision.standing
    more = decision.wake.message if decision.wake else ""
    message = f"{what} {standing.status.protocol.upper()} {standing.id}."
    return Outcome("good", message, more, next=_next_for_a_person(workspace, standing.id))


def _next_for_a_person(workspace: Workspace, after: str) -> Link | None:
    with suppress(PorchError):  # The decision stands, and must not look refused.
        found = inbox.inbox(workspace)
        for row in [*found.gates, *found.troubled]:
            if row.id != after:
                return Link(row.id, heading(row.status))
    return None
