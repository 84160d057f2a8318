"""Says what the proofs showed. The terminal, the page, the description and reviewers share it."""

from porch.status.model import Result
from porch.status.proofs import Coverage, Proof, Proofs


def tally(result: Result, proofs: Proofs | None) -> str:
    """Return a check's tests, as in `212 passed, 3 new`. Empty if its runner does not say."""
    if result.tests is None:
        return ""
    if proofs and proofs.added:
        return f"{result.tests}, {proofs.added} new"
    return str(result.tests)


def lines(proofs: Proofs | None) -> list[str]:
    """Return a line for each proof that applies to the change."""
    if proofs is None:
        return []
    found = []
    if proofs.old_tests:
        found.append(f"Old tests on the new code: {_old_tests(proofs.old_tests)}")
    if proofs.new_tests:
        found.append(f"New tests on the old code: {_new_tests(proofs.new_tests)}")
    if proofs.coverage and proofs.coverage.lines:
        found.append(f"Changed lines: {_coverage(proofs.coverage)}")
    elif proofs.new_tests and proofs.coverage is None:
        found.append("Changed lines: not measured")
    return found


def _old_tests(proof: Proof) -> str:
    if proof.outcome == "passed":
        return "they pass, so the edits to the tests hide no failure"
    if proof.outcome == "not measured":
        return f"not measured ({proof.detail})"
    return f"they fail ({str(proof.failed) or proof.detail})"


def _new_tests(proof: Proof) -> str:
    if proof.outcome == "not measured":
        return f"not measured ({proof.detail})"
    if proof.outcome == "passed":
        return proof.detail or "they pass, so they do not notice the change"
    if proof.outcome == "not loaded":
        return "they need the change, and fail to import or compile without it"
    text = "they fail, so they notice the change"
    if proof.failed.names:
        text += f" ({proof.failed})"
    return text


def _coverage(coverage: Coverage) -> str:
    text = f"the tests run {coverage.lines - coverage.missed} of {coverage.lines}"
    places = [f"{path}:{lines}" for path, lines in coverage.unrun.items()]
    if places:
        text += f", and not {'; '.join(places[:5])}"
    if len(places) > 5:
        text += f" and those in {len(places) - 5} more files"
    if coverage.unmeasured:
        text += f"; files not measured: {coverage.unmeasured}"
    return text
