"""What the builder is told of the reviewers' findings."""

from porch import markdown
from porch.engine.position import Position
from porch.review import wording
from porch.status.log import LogEvent
from porch.status.reviews import Finding, Round

_ANSWER = """\
Answer every finding, each on a line of its own. Check it first: reviewers can be wrong. \
Fix what is right, and do not make a change that you think is wrong.

```text
F1: fixed - what you changed
F2: rebutted - why the finding is wrong, with evidence
F3: deferred - why it belongs in a follow-up
```"""


def objections(position: Position) -> list[str]:
    """Give the blocking findings, if they are what the builder must now answer."""
    review = position.review_round
    if position.step != "answer" or review is None:
        return []
    return ["## Reviewers object", _listed(review, review.objections), _ANSWER]


def suggestions(position: Position) -> list[str]:
    """Give the last review's minor findings, until the builder next hands in work."""
    review = position.last_round
    latest = position.status.latest(LogEvent.REVIEWED, LogEvent.BUILT)
    if review is None or latest is None or latest.event == LogEvent.BUILT:
        return []
    unanswered = [finding for finding in minor_findings(position) if not finding.disposition]
    if not unanswered or position.phase.after_merge:
        return []
    return [
        "## Minor findings from the last review",
        _listed(review, unanswered),
        "These are optional: take up those that are right and fit this phase. To answer one, "
        f"give a line such as `{unanswered[0].id}: fixed - how`, or `rebutted` or `deferred` "
        "with the reason.",
    ]


def minor_findings(position: Position) -> list[Finding]:
    """Return the findings that the builder may answer, and need not."""
    review = position.last_round
    if review is None:
        return []
    return [finding for finding in review.findings if finding.severity == "minor"]


def _listed(review: Round, findings: list[Finding]) -> str:
    lines = []
    for opinion in review.opinions:
        for finding in opinion.findings:
            if finding in findings:
                lines.append(f"{finding.id} ({opinion.model}) {wording.finding_text(finding)}")
    return markdown.quoted("\n".join(lines))
