"""What the page's buttons do. Each ends in `decisions`, as the commands do."""

from dataclasses import dataclass
from pathlib import Path

from porch.actions import decisions
from porch.errors import PorchError, Refused
from porch.project.project import Project
from porch.web.draft import Draft
from porch.web.progress import question_digest


@dataclass(frozen=True)
class Decider:
    channel: str
    key: Path | None


@dataclass(frozen=True)
class Shown:
    """What the page had on it when the button was pressed."""

    gate: str
    digest: str


def act(project: Project, action: str, shown: Shown, draft: Draft, decider: Decider) -> None:
    if not shown.digest or not (shown.gate or action == "send"):
        raise PorchError(
            "The request does not say what the page showed, so nothing is decided.", "Try again."
        )
    match action:
        case "approve" | "approve-edited":
            _approve(project, shown, draft, decider, as_edited=action == "approve-edited")
        case "reject":
            decisions.reject(project, shown.gate, draft.message, shown.digest)
        case "recheck":
            decisions.prepare_approval(project, shown.gate, will_show=_is_current(project, shown))
        case "send":
            if shown.digest != question_digest(project.load()):
                raise Refused(
                    "The project has moved on since it was shown to you, so nothing is sent.",
                    "Look again.",
                )
            decisions.send(project, draft.message)
        case _:
            raise PorchError(f"There is no action {action!r}.", "Use the page's buttons.")


def _approve(
    project: Project, shown: Shown, draft: Draft, decider: Decider, *, as_edited: bool
) -> None:
    if draft.comments:
        raise Refused(
            "An approval does not carry line comments, so nothing is decided.",
            "Request changes, or remove them.",
        )
    if as_edited and _is_current(project, shown):
        decisions.prepare_approval(project, shown.gate, as_edited=True)
    comment = draft.text.strip() or None
    decisions.approve(
        project, shown.gate, shown.digest, channel=decider.channel, comment=comment, key=decider.key
    )


def _is_current(project: Project, shown: Shown) -> bool:
    """An edit to a document is recorded as the person's own only if it is the one that they saw."""
    return shown.digest == project.now().judged_digest()
