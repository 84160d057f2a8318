"""Judges whether a fix comes with a test that fails without it."""

from porch import markdown
from porch.checks.proofs.new_tests import NO_TEST
from porch.checks.proofs.sides import Sides
from porch.errors import first_few
from porch.evidence.digests import ContentDigests
from porch.status.model import Outcome
from porch.status.proofs import Proof

EXCEPTION_HEADING = "No Regression Test"


def judge(sides: Sides, proof: Proof) -> tuple[Outcome, str]:
    """Return the check's outcome and its reason, given how the new tests end on the base code."""
    content = sides.content
    files = [path for path in sides.with_role("tests") if sides.kind(path) != "D"]
    names = first_few(files or sides.changed_tests)
    if proof.outcome == "not measured":
        return "not proven", str(proof.detail)
    if proof.detail == NO_TEST:
        return _without_proof(content, "no test was added")
    if proof.outcome == "passed":
        return _without_proof(content, f"the tests in {names} pass without the fix")
    if proof.outcome == "not loaded":
        return "not proven", (
            f"without the fix, the tests in {names} fail to import or compile; "
            "no assertion shows the bug"
        )
    if not names:
        return "passed", f"{proof.failed} failed on the base, and the fix mends that"
    if proof.failed.names:
        return "passed", f"with {names}, these fail without the fix: {proof.failed}"
    ending = "hang" if proof.detail else "fail"
    return "passed", f"with {names}, the tests {ending} on the base code and pass with the fix"


def _claimed_exception(content: ContentDigests) -> str | None:
    """Return the builder's reason why no test is possible, if a phase's document gives one."""
    for phase in content.protocol.phases:
        section = markdown.section(content.text(phase), EXCEPTION_HEADING)
        if section and section.body:
            return " ".join(section.body.split())[:500]
    return None


def _without_proof(content: ContentDigests, problem: str) -> tuple[Outcome, str]:
    """Fail the check, unless the builder claims an exception, which a person then judges."""
    claimed_exception = _claimed_exception(content)
    if claimed_exception:
        return "not proven", f"the builder claims an exception: {claimed_exception}"
    advice = "Add a test that fails without the fix"
    documents = list(content.paths.values())
    if documents:
        advice += f"; if none is possible, say why under `## {EXCEPTION_HEADING}` in {documents[0]}"
    return "failed", f"{problem}. {advice}"
