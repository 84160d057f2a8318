"""The prompt that a reviewer gets."""

from pathlib import Path

from porch import markdown
from porch.engine.situation import Situation
from porch.evidence.digests import ContentDigests
from porch.review import wording

MAX_INLINE_DIFF = 100_000

_FOCUS = {
    "spec": "Is the problem clear, is the scope bounded, and could someone test each success criterion?",
    "plan": "Would following this plan solve the task in this codebase? Check its claims against the code.",
}
_CODE = (
    "Does the change do all that the task asks, correctly, with tests that would fail without it?"
)
_FORM = """\
## Your reply

List each finding on one line, most serious first. Use `blocking` only for what must change before this
goes on, and request changes only if there is such a finding. End with the three closing lines, outside
any code fence.

```text
- [blocking] path/to/file.py:42 What is wrong, and what it leads to.
- [minor] path/to/file.py:7 What could be better.

SUMMARY: one sentence
CONFIDENCE: HIGH, MEDIUM or LOW
VERDICT: APPROVE, COMMENT or REQUEST_CHANGES
```"""


def brief(now: Situation, content: ContentDigests, context: list[str], diff_file: Path) -> str:
    """`context` is the task and the project's knowledge. A large diff is left in `diff_file`."""
    phase = now.phase
    on_document = now.protocol.judges_document(phase)
    subject = f"`{content.paths[phase.id]}`" if on_document else "the change"
    focus = _FOCUS.get(
        phase.review.type if phase.review else "", _FOCUS["plan"] if on_document else _CODE
    )
    parts = [f"# Review {subject} for project {now.status.id}", focus, *context]
    if current := next(
        (it for it in now.status.plan_phases if it.id == now.status.current_plan_phase), None
    ):
        parts.append(
            f"This is {current.id} of the plan, {current.title}. Later phases are not due yet."
        )
    documents = {
        content.paths[it.id]: text
        for it in (*now.passed_phases, phase)
        if (text := content.text(it))
    }
    for path, text in documents.items():
        parts += [f"## {path}", markdown.quoted(text)]
    results = [(due.name, result) for due in now.due_checks if (result := now.result(due))]
    if results:
        lines = [
            f"- {name}: {it.outcome}" + (f" ({it.detail})" if it.detail else "")
            for name, it in results
        ]
        parts += ["## Checks that porch ran on this content", "\n".join(lines)]
    if (round := now.review_round) and round.objections:
        lines = [
            f"- {wording.place(it)} {it.text}\n  {wording.disposition(it, round)}"
            for it in round.objections
        ]
        ask = "Check each against the work as it is now. Raise again whatever still stands."
        parts += [
            "## Findings of the last round, and the answers",
            ask,
            markdown.quoted("\n".join(lines)),
        ]
    if not on_document:
        shown = [it.path for it in content.files if it.kind == "A" and it.path in documents]
        parts += [
            "## The diff from the merge base, less new documents shown above",
            _diff(content, shown, diff_file),
        ]
    return "\n\n".join([*parts, _FORM]) + "\n"


def _diff(content: ContentDigests, shown: list[str], file: Path) -> str:
    diff = content.diff(less=shown)
    if len(diff) <= MAX_INLINE_DIFF:
        return markdown.quoted(diff)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(diff, "utf-8")
    stat = markdown.quoted(content.diff("--stat=200", "--stat-count=300", less=shown))
    return f"The diff is too large to show here. Read all of it from `{file}`. Its files:\n\n{stat}"
