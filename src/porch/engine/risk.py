"""Grades the evidence for a change. No one's opinion makes a risk lower: only what was measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from porch.errors import first_few
from porch.status.model import Level, Result
from porch.status.proofs import Coverage, Listed, Proof, Proofs
from porch.status.reviews import Round

LARGE_LINES = 400
LARGE_FILES = 20
MANY_UNRUN_LINES = 20


class Concern(NamedTuple):
    kind: str
    level: Literal["medium", "high"]
    text: str
    path: str | None = None


class Risk(NamedTuple):
    level: Level
    concerns: list[Concern]
    """The high ones first."""

    @property
    def first_concern(self) -> str | None:
        if not self.concerns:
            return None
        return self.concerns[0].text


class CheckOutcome(NamedTuple):
    name: str
    result: Result | None
    """None if the check has not run on this content."""
    is_linter: bool = False


class Evidence(NamedTuple):
    """All that is known of the content at a gate."""

    checks: Sequence[CheckOutcome] = ()
    proofs: Proofs | None = None
    reasons: Mapping[str, str] = {}
    """What the builder has said of the old tests that fail, by test."""
    edited_tests: Sequence[str] = ()
    needs_review: bool = True
    review: Round | None = None
    digest: str = ""
    """Of the content that the gate judges."""
    rules: Mapping[str, str] = {}
    """The edited files that judge or guard changes, each with a name for its kind."""
    manifests: Sequence[str] = ()
    """The files in which dependencies change."""
    lines: int = 0
    files: int = 0
    """With `lines`, the size of the change, less its tests, documents and lock files."""
    seen: Sequence[Concern] = ()
    """What needs no judging, such as a secret, or an act outside the worktree."""


def grade(evidence: Evidence) -> Risk:
    concerns = [*evidence.seen, *_of_checks(evidence.checks)]
    if evidence.proofs:
        concerns += _of_old_tests(evidence, evidence.proofs.old_tests)
        concerns += _of_lost_tests(evidence.proofs)
        concerns += _of_new_tests(evidence.proofs.new_tests)
        concerns += _of_coverage(evidence.proofs.coverage)
    concerns += _of_review(evidence)
    concerns += _of_files(evidence)
    concerns = list(dict.fromkeys(concerns))
    # The settings skip a check for every project, so that says least about this one.
    concerns.sort(key=lambda concern: (concern.level != "high", concern.kind == "skipped-check"))
    if not concerns:
        return Risk("low", [])
    return Risk(concerns[0].level, concerns)


def _of_checks(checks: Sequence[CheckOutcome]) -> Iterator[Concern]:
    unchecked = [check.name for check in checks if check.result is None]
    if unchecked:
        yield Concern("unchecked", "high", f"not run on this content: {', '.join(unchecked)}")
    for name, result, is_linter in checks:
        if result is None:
            continue
        text = f"{name}: {result.outcome}"
        if result.detail:
            text += f" ({result.detail})"
        if result.outcome == "skipped":
            yield Concern("skipped-check", "high", text)
        elif result.outcome == "failed":
            yield Concern("failed-check", "high", text)
        elif result.outcome == "not proven" and not is_linter:
            # A command that exits 0 is in doubt only if it has shown no test passing.
            if result.command:
                yield Concern("no-test-ran", "high", text)
            else:
                yield Concern("not-proven", "medium", text)
        if result.flaky:
            yield _flaky(str(result.flaky) or name)


def _flaky(what: str) -> Concern:
    return Concern("flaky", "medium", f"flaky: {what} failed, and then passed on the same content")


def _of_old_tests(evidence: Evidence, proof: Proof | None) -> Iterator[Concern]:
    if proof is None:
        return
    edited = first_few(list(evidence.edited_tests))
    first_edited = next(iter(evidence.edited_tests), None)
    if proof.outcome == "not measured":
        text = f"the old tests are not measured: {proof.detail}"
        if edited:
            text = f"the change edits {edited}, and {text}"
        yield Concern("old-tests-untried", "high", text, first_edited)
    elif proof.outcome == "passed":
        if proof.flaky.count:
            yield _flaky(str(proof.flaky))
    elif proof.failed.names:
        yield from _of_failing_tests(proof.failed, evidence.reasons)
    else:
        text = f"the old tests fail on the new code ({proof.detail}); the change edits {edited}"
        reason = _as_said(evidence.reasons.get(first_edited or ""))
        yield Concern("old-tests-fail", "high", f"{text}. {reason}", first_edited)


def _of_failing_tests(failing: Listed, reasons: Mapping[str, str]) -> Iterator[Concern]:
    """The tests of one file for which the builder gives one reason are one concern."""
    groups: dict[tuple[str, str | None], list[str]] = {}
    for test in failing.names:
        file = test.partition("::")[0]
        groups.setdefault((file, reasons.get(test)), []).append(test)
    for (file, reason), tests in groups.items():
        names = ", ".join([tests[0], *(test.partition("::")[2] for test in tests[1:])])
        subject = "an old test fails" if len(tests) == 1 else f"{len(tests)} old tests fail"
        if tests == [file]:
            subject = "a file of old tests no longer loads"
        text = f"{subject} on the new code: {names}. {_as_said(reason)}"
        yield Concern("old-tests-fail", "high", text, file)
    unnamed = failing.count - len(failing.names)
    if unnamed:
        yield Concern("old-tests-fail", "high", f"{unnamed} more old tests fail on the new code")


def _as_said(reason: str | None) -> str:
    if reason is None:
        return "The builder gives no reason"
    return f'The builder says: "{reason}"'


def _of_lost_tests(proofs: Proofs) -> Iterator[Concern]:
    for kind, lost, what in (
        ("tests-gone", proofs.gone, "gone"),
        ("tests-skipped", proofs.skipped, "now skipped"),
    ):
        if lost.names:
            file = lost.names[0].partition("::")[0]
            yield Concern(kind, "medium", f"tests are {what}: {lost}", file)


def _of_new_tests(proof: Proof | None) -> Iterator[Concern]:
    if proof is None:
        return
    if proof.outcome == "passed":
        why = proof.detail or "they pass without it"
        yield Concern("unnoticed", "medium", f"the tests do not notice the change: {why}")
    elif proof.outcome == "not measured":
        text = f"whether the tests notice the change is not measured: {proof.detail}"
        yield Concern("new-tests-untried", "medium", text)


def _of_coverage(coverage: Coverage | None) -> Iterator[Concern]:
    if coverage is None or not coverage.unrun:
        return
    if coverage.missed * 2 >= coverage.lines or coverage.missed >= MANY_UNRUN_LINES:
        files = list(coverage.unrun)
        text = f"no test runs {coverage.missed} of {coverage.lines} changed lines"
        yield Concern("unrun-lines", "medium", f"{text}, in {first_few(files)}", files[0])


def _of_review(evidence: Evidence) -> Iterator[Concern]:
    review = evidence.review
    if review is None:
        if evidence.needs_review:
            yield Concern("unreviewed", "medium", "no agent has reviewed this")
        return
    if review.mode != "agents":
        text = f"no agent reviewed this: consultation is set to {review.mode}"
        yield Concern("unreviewed", "medium", text)
        return
    if review.objections:
        count = len(review.objections)
        subject = "finding is" if count == 1 else "findings are"
        text = f"{count} blocking {subject} open: no reviewer has seen the answer"
        yield Concern("open-finding", "high", text, review.objections[0].file)
    if not review.has_quorum:
        verdicts = sum(opinion.verdict != "DID_NOT_RUN" for opinion in review.opinions)
        text = f"no review quorum: {verdicts} of the {review.quorum} verdicts needed"
        yield Concern("unreviewed", "medium", text)
    if review.digest != evidence.digest:
        yield Concern("unreviewed", "medium", "the content has changed since it was reviewed")


def _of_files(evidence: Evidence) -> Iterator[Concern]:
    paths_by_kind: dict[str, list[str]] = {}
    for path, kind in evidence.rules.items():
        paths_by_kind.setdefault(kind, []).append(path)
    for kind, paths in paths_by_kind.items():
        yield Concern("rules", "high", f"{kind}: {first_few(paths)}", paths[0])
    if evidence.manifests:
        text = f"dependencies change: {first_few(list(evidence.manifests))}"
        yield Concern("dependencies", "medium", text, evidence.manifests[0])
    if evidence.lines > LARGE_LINES or evidence.files > LARGE_FILES:
        text = f"it is large: {evidence.lines} lines in {evidence.files} files, beside its tests"
        yield Concern("large", "medium", text)
