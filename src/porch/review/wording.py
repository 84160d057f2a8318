"""Says what became of a review. The builder's answer is never put in the reviewer's mouth."""

from porch.status.reviews import Finding, Opinion, Round

_VERDICTS = {
    "APPROVE": "approved",
    "COMMENT": "commented",
    "REQUEST_CHANGES": "requested changes",
    "DID_NOT_RUN": "did not run",
}
_DISPOSITIONS = {
    "fixed": "the builder says fixed",
    "rebutted": "the builder disagrees",
    "deferred": "the builder defers it to a follow-up",
    "replied": "the builder replied",
}


def verdict(opinion: Opinion) -> str:
    """Return what a reviewer did, as words to follow its name: `approved (high confidence)`."""
    if opinion.verdict == "DID_NOT_RUN" and opinion.findings:
        return "gave no clear verdict"
    words = _VERDICTS[opinion.verdict]
    if opinion.confidence:
        words += f" ({opinion.confidence} confidence)"
    return words


def place(finding: Finding) -> str:
    """Return `file:line`, or as much of it as the finding gives."""
    return ":".join(str(part) for part in (finding.file, finding.line) if part)


def disposition(finding: Finding, review_round: Round) -> str:
    """Return how the builder answered a finding. A minor one needs no answer."""
    if finding.disposition is None:
        if finding.severity == "blocking":
            return "not answered"
        return ""
    words = _DISPOSITIONS[finding.disposition]
    if finding.disposition == "fixed" and review_round.answered == review_round.digest:
        words += ", but changed nothing"
    if finding.answer:
        words += f": {finding.answer}"
    return words


def missing_verdicts(review_round: Round) -> list[str]:
    """Return a sentence for each reviewer that gave no verdict."""
    sentences = []
    for opinion in review_round.opinions:
        if opinion.verdict != "DID_NOT_RUN":
            continue
        if opinion.findings:
            sentences.append(opinion_line(opinion))
        else:
            sentences.append(f"{opinion.model} did not review: {opinion.summary}")
    return sentences


def opinion_line(opinion: Opinion) -> str:
    """Return who reviewed, their verdict and their summary, on one line."""
    line = f"{opinion.model} {verdict(opinion)}"
    if opinion.summary:
        line += f": {opinion.summary}"
    return line


def finding_text(finding: Finding) -> str:
    """Return what a finding says, after its place if it gives one."""
    return f"{place(finding)} {finding.text}".lstrip()
