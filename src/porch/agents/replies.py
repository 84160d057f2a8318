"""Reads a builder's reply, and gives the event that follows from it."""

import re
from collections.abc import Sequence

from porch import markdown
from porch.agents.findings_prompt import minor_findings
from porch.engine import events
from porch.engine.steps import event_for_signal
from porch.project.content import ProjectState
from porch.review.verdict import read_answers
from porch.status.model import Feedback
from porch.status.reviews import Finding

# A signal ends its line. Only the reply's last lines count, since earlier ones may discuss it.
_SIGNAL = r"(?sm)<signal>\s*(\w+)\s*(?::((?:(?!<signal>).)*?))?</signal>[ \t`*.]*$"
_SIGNAL_LINES = 12
_COMMIT_LINE = r"(?i)[\s*`#-]*+commit[*`]*+:[\s*`]*+(.*[^\s*`])"


def event_for_reply(
    state: ProjectState, told: Sequence[Feedback], reply: str
) -> events.Event | None:
    """`told` is the feedback that the turn's prompt held."""
    signal = _last_signal(reply)
    if signal:
        return event_for_signal(state, *signal)
    if state.status.unheard(told):
        return None  # A message came meanwhile, and the builder hears it before it is judged.
    said = without_commit_line(reply)
    if state.unchanged:
        reason = "the turn ended with nothing changed"
        if said:
            reason += f", and this reply: {' '.join(said.split())[-300:]}"
        return events.Failed(reason)
    objections: list[Finding] = []
    if state.step == "answer" and state.review_round:
        objections = state.review_round.objections
    answers = read_answers(said, objections, minor_findings(state))
    unanswered = ", ".join(finding.id for finding in objections if finding.id not in answers)
    if unanswered:
        return events.Failed(f"the reply does not answer {unanswered}; answer every finding again")
    return events.HandedIn(answers)


def commit_subject(reply: str) -> str | None:
    """Return what follows the reply's last `COMMIT:`."""
    if "commit" not in reply.lower():
        return None
    for line in reversed(markdown.prose(reply)):
        found = _match_commit_line(line)
        if found:
            return found[1]
    return None


def without_commit_line(reply: str) -> str:
    lines = [line for line in reply.split("\n") if not _match_commit_line(line)]
    return "\n".join(lines).strip()


def _match_commit_line(line: str) -> re.Match[str] | None:
    return re.match(_COMMIT_LINE, line[:500])


def _last_signal(reply: str) -> tuple[str, str] | None:
    """Return the name and the reason of the signal that ends the reply."""
    if "</signal>" not in reply:
        return None
    prose = "\n".join(markdown.prose(reply))
    signals = list(re.finditer(_SIGNAL, prose))
    if not signals or prose.count("\n", signals[-1].end()) >= _SIGNAL_LINES:
        return None
    name, reason = signals[-1].groups("")
    if name.upper() == "PHASE_COMPLETE":
        return None  # Codev's prompts ask for it. The checks decide that here.
    return name.upper(), " ".join(reason.split())[:1000]
