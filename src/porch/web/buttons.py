"""What the page's buttons do. Each calls the same action as its command."""

from pathlib import Path
from typing import NamedTuple

from porch.actions import approve, decide, steer
from porch.actions.caller import Caller
from porch.actions.results import Decision
from porch.errors import PorchError, Refused
from porch.project.workspace import Workspace
from porch.web.draft import Draft


class Decider(NamedTuple):
    """Whoever started the page. Every decision on it is theirs."""

    caller: Caller
    key: Path | None


class Shown(NamedTuple):
    """What the page had on it when the button was pressed."""

    id: str
    gate: str
    digest: str


def press(
    button: str, workspace: Workspace, shown: Shown, draft: Draft, decider: Decider
) -> Decision:
    needs_gate = button != "send"
    if not shown.digest or (needs_gate and not shown.gate):
        message = "The request does not say what the page showed, so nothing is decided."
        raise PorchError(message, "Try again.")
    caller = decider.caller
    match button:
        case "approve":
            return _approve(workspace, shown, draft, decider, as_edited=False)
        case "approve-edited":
            return _approve(workspace, shown, draft, decider, as_edited=True)
        case "reject":
            return decide.reject(
                caller, workspace, shown.id, shown.gate, draft.message, shown=shown.digest
            )
        case "recheck":
            return approve.recheck(caller, workspace, shown.id, shown.gate, shown.digest)
        case "send":
            return steer.send(caller, workspace, shown.id, draft.message, shown=shown.digest)
    raise PorchError(f"There is no action {button!r}.", "Use the page's buttons.")


def _approve(
    workspace: Workspace, shown: Shown, draft: Draft, decider: Decider, *, as_edited: bool
) -> Decision:
    if draft.comments:
        raise Refused(
            "An approval does not carry line comments, so nothing is decided.",
            "Request changes, or remove them.",
        )
    approval = approve.approve(
        decider.caller,
        workspace,
        shown.id,
        shown.gate,
        shown=shown.digest,
        as_edited=as_edited,
        comment=draft.text.strip(),
        key=decider.key,
    )
    return approval.decision
