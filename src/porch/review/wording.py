"""Says what became of a review. The builder's answer is never put in the reviewer's mouth."""

from porch.status.model import Finding, Opinion, Round

_VERDICTS = {
    "APPROVE": "approved",
    "COMMENT": "commented",
    "REQUEST_CHANGES": "requested changes",
    "DID_NOT_RUN": "did not run",
}


def verdict(opinion: Opinion) -> str:
    return _VERDICTS[opinion.verdict] + (
        f" ({opinion.confidence} confidence)" if opinion.confidence else ""
    )


def place(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line) if part)


def disposition(finding: Finding, round: Round) -> str:
    if finding.disposition is None:
        return "not answered" if finding.severity == "blocking" else ""
    said = {
        "fixed": "the builder says fixed",
        "rebutted": "the builder disagrees",
        "deferred": "the builder defers it to a follow-up",
        "replied": "the builder replied",
    }[finding.disposition]
    if finding.disposition == "fixed" and round.answered == round.digest:
        said += ", but changed nothing"
    return f"{said}: {finding.answer}" if finding.answer else said


def concerns(round: Round, current: str) -> list[str]:
    """What a person must know about the last round before relying on it."""
    if round.mode != "agents":
        return [f"no agent reviewed this: consultation is set to {round.mode}"]
    found = [
        f"{it.model} did not review: {it.summary}"
        for it in round.opinions
        if it.verdict == "DID_NOT_RUN"
    ]
    if not round.has_quorum:
        ran = len(round.opinions) - len(found)
        found.append(f"no review quorum: {ran} of the {round.quorum} verdicts needed")
    if count := len(round.objections):
        found.append(
            f"{count} blocking {'finding is' if count == 1 else 'findings are'} open: no reviewer has seen the answer"
        )
    if round.digest != current:
        found.append("the content has changed since it was reviewed")
    return found
