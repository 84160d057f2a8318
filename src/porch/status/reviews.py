"""What the record keeps of reviews."""

from typing import Literal

from porch.status.entry import Entry

Verdict = Literal["APPROVE", "COMMENT", "REQUEST_CHANGES", "DID_NOT_RUN"]
Disposition = Literal["fixed", "rebutted", "deferred", "replied"]


class Finding(Entry):
    id: str = ""
    severity: Literal["blocking", "minor"]
    text: str
    file: str | None = None
    line: int | None = None
    disposition: Disposition | None = None
    answer: str | None = None


class Opinion(Entry):
    model: str
    """The harness. Codev calls it the model."""
    verdict: Verdict
    confidence: Literal["high", "medium", "low"] | None = None
    summary: str | None = None
    findings: list[Finding] = []
    file: str | None = None
    model_id: str | None = None
    """The model that the harness used, if that is known."""
    replaces: str | None = None
    """The reviewer at a usage limit whose place this one took."""


class Round(Entry):
    """One pass of all reviewers over the content with this digest."""

    phase: str
    plan_phase: str | None = None
    iteration: int
    digest: str
    mode: Literal["agents", "none", "parent"] = "agents"
    quorum: int = 1
    opinions: list[Opinion] = []
    answered: str | None = None
    """The digest of the content with which the builder's answers were handed in."""
    void: bool = False
    signature: str | None = None

    @property
    def findings(self) -> list[Finding]:
        """Those of all the reviewers."""
        found = []
        for opinion in self.opinions:
            found += opinion.findings
        return found

    @property
    def objections(self) -> list[Finding]:
        """The findings that the builder must answer."""
        return [finding for finding in self.findings if finding.severity == "blocking"]

    @property
    def awaits_answers(self) -> bool:
        """Whether there are objections for which the builder has yet to hand in its work."""
        return bool(self.objections) and not self.answered

    @property
    def has_quorum(self) -> bool:
        """Whether enough reviewers gave a real verdict."""
        verdicts = [opinion for opinion in self.opinions if opinion.verdict != "DID_NOT_RUN"]
        return len(verdicts) >= self.quorum

    @property
    def needs_person(self) -> bool:
        """Whether a person must settle this review, even in a phase that has no gate."""
        if self.mode == "none":
            return False
        if self.mode == "parent":
            return True
        return bool(self.objections) or not self.has_quorum
