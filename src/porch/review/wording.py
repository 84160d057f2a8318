"""Says what became of a review. The builder's answer is never put in the reviewer's mouth."""

from porch.status.model import Finding, Opinion, Round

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


def concerns(review_round: Round, current_digest: str) -> list[str]:
    """Return what a person must know about a round of review before relying on it."""
    if review_round.mode != "agents":
        return [f"no agent reviewed this: consultation is set to {review_round.mode}"]
    sentences = []
    verdicts = 0
    for opinion in review_round.opinions:
        if opinion.verdict != "DID_NOT_RUN":
            verdicts += 1
        elif opinion.findings:
            sentences.append(opinion_line(opinion))
        else:
            sentences.append(f"{opinion.model} did not review: {opinion.summary}")
    if not review_round.has_quorum:
        needed = review_round.quorum
        sentences.append(f"no review quorum: {verdicts} of the {needed} verdicts needed")
    objections = len(review_round.objections)
    if objections:
        subject = "finding is" if objections == 1 else "findings are"
        sentences.append(f"{objections} blocking {subject} open: no reviewer has seen the answer")
    if review_round.digest != current_digest:
        sentences.append("the content has changed since it was reviewed")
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
