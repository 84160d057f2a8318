"""Writes the prompt that a reviewer gets."""

from collections.abc import Sequence
from pathlib import Path

from porch import markdown
from porch.engine.situation import Situation
from porch.evidence.digests import ContentDigests
from porch.review import wording

MAX_INLINE_DIFF = 100_000

_SPEC_QUESTION = (
    "Is the problem clear, is the scope bounded, and could someone test each success criterion?"
)
_PLAN_QUESTION = (
    "Would following this plan solve the task in this codebase? Check its claims against the code."
)
_CODE_QUESTION = (
    "Does the change do all that the task asks, correctly, with tests that would fail without it?"
)
_QUESTION_BY_REVIEW_TYPE = {"spec": _SPEC_QUESTION, "plan": _PLAN_QUESTION}

_WHOLE_CHANGE = (
    "This is the whole change, with uncommitted and new files, and without porch's record. "
    "`git diff` would show something else."
)

_REPLY_FORM = """\
## Your reply

List each finding on one line, most serious first. \
Use `blocking` only for what must change before this
goes on, and request changes only if there is such a finding. \
End with the three closing lines, outside
any code fence.

```text
- [blocking] path/to/file.py:42 What is wrong, and what it leads to.
- [minor] path/to/file.py:7 What could be better.

SUMMARY: one sentence
CONFIDENCE: HIGH, MEDIUM or LOW
VERDICT: APPROVE, COMMENT or REQUEST_CHANGES
```"""


def review_prompt(
    now: Situation,
    content: ContentDigests,
    context: list[str],
    diff_file: Path,
    measured: Sequence[str] = (),
) -> str:
    """Return the prompt for a review of the current phase.

    `context` is the task and the project's knowledge. A large diff is written to `diff_file`.
    `measured` is what the proofs showed, and what else porch has seen.
    """
    judges_document = now.protocol.judges_document(now.phase)
    subject = "the change"
    if judges_document:
        subject = f"`{content.paths[now.phase.id]}`"
    documents = _documents(now, content)

    paragraphs = [f"# Review {subject} for project {now.status.id}", _question(now), *context]
    paragraphs += _plan_phase(now)
    for path, text in documents.items():
        paragraphs += [f"## {path}", markdown.quoted(text)]
    paragraphs += _check_results(now)
    if measured:
        paragraphs += ["## What porch measured and noticed", markdown.quoted("\n".join(measured))]
    paragraphs += _last_findings(now)
    if not judges_document:
        paragraphs += _diff(content, list(documents), diff_file)
    paragraphs.append(_REPLY_FORM)
    return "\n\n".join(paragraphs) + "\n"


def _question(now: Situation) -> str:
    review = now.phase.review
    if review and review.type in _QUESTION_BY_REVIEW_TYPE:
        return _QUESTION_BY_REVIEW_TYPE[review.type]
    if now.protocol.judges_document(now.phase):
        return _PLAN_QUESTION
    return _CODE_QUESTION


def _documents(now: Situation, content: ContentDigests) -> dict[str, str]:
    """Return the text of each document written so far, by its path."""
    documents = {}
    for phase in (*now.passed_phases, now.phase):
        text = content.text(phase)
        if text:
            documents[content.paths[phase.id]] = text
    return documents


def _plan_phase(now: Situation) -> list[str]:
    phase = now.status.plan_phase
    if phase is None:
        return []
    return [f"This is {phase.id} of the plan, {phase.title}. Later phases are not due yet."]


def _check_results(now: Situation) -> list[str]:
    lines = []
    for due in now.due_checks:
        result = now.result(due)
        if result is None:
            continue
        line = f"- {due.name}: {result.outcome}"
        if result.tests:
            line += f", {result.tests}"
        if result.detail:
            line += f" ({result.detail})"
        lines.append(line)
    if not lines:
        return []
    return ["## Checks that porch ran on this content", "\n".join(lines)]


def _last_findings(now: Situation) -> list[str]:
    review_round = now.review_round
    if review_round is None:
        return []
    lines = []
    for finding in review_round.findings:
        answer = wording.disposition(finding, review_round)
        if answer:
            lines += [f"- ({finding.severity}) {wording.finding_text(finding)}", f"  {answer}"]
    if not lines:
        return []
    return [
        "## Findings of the last round, and the answers",
        "Check each against the work as it is now. Raise again whatever still stands.",
        markdown.quoted("\n".join(lines)),
    ]


def _diff(content: ContentDigests, document_paths: list[str], diff_file: Path) -> list[str]:
    heading = "## The diff from the merge base, less new documents shown above"
    new_documents = []
    for changed in content.files:
        if changed.kind == "A" and changed.path in document_paths:
            new_documents.append(changed.path)
    diff = content.diff(less=new_documents)
    if len(diff) <= MAX_INLINE_DIFF:
        return [heading, _WHOLE_CHANGE, markdown.quoted(diff)]

    diff_file.parent.mkdir(parents=True, exist_ok=True)
    diff_file.write_text(diff, "utf-8")
    summary = content.diff("--stat=200", "--stat-count=300", less=new_documents)
    return [
        heading,
        _WHOLE_CHANGE,
        f"The diff is too large to show here. Read all of it from `{diff_file}`. Its files:",
        markdown.quoted(summary),
    ]
