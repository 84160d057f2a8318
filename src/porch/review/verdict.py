"""Reads a reviewer's reply, and a builder's answers to it."""

import re
import textwrap
from collections.abc import Sequence
from typing import cast

from porch import markdown
from porch.review import statements
from porch.review.findings import MAX_TEXT, excerpt, read_findings
from porch.status.reviews import Disposition, Finding, Opinion

# Patterns see only this much of a line, which bounds the time that each can take.
MAX_LINE = 4000
_MAX_REASON = 200

_DASHES = r"\u2013\u2014\-"
_ANSWER = (
    rf"(?i)(?P<id>F\d+)\s*[:.){_DASHES}]?\s*"
    r"(?P<disposition>fixed|rebutted|deferred)\b\W*(?P<reason>.*)"
)
_BARE_CLOSING_LINE = r"(?i)confidence:.*|verdict\W*+(request[ _]changes\W*)?"
_STARS = r"""(?x)
    (?P<code> `[^`]*` )
    | (?<!\*) \*++ (?=\S) | (?<=\S) \*++
"""
# Markdown's own rules would take the underscores of `__init__.py` for emphasis.
_UNDERSCORES = r"""
    | (?<!\S) _++ (?! \w* _\.\w )
    | (?<!_) _++ (?! [\w.] )
"""


def read_opinion(model: str, reply: str) -> Opinion:
    """Return the verdict and findings in a reply. The findings stand whatever the verdict is."""
    text = textwrap.dedent(reply)
    own_lines = []
    unindented_lines = []
    for line in markdown.own_lines(text):
        words = _undecorated(line.words)
        if not words:
            continue
        own_lines.append(words)
        # An indented verdict is an example of one.
        if not line.source.startswith("    "):
            unindented_lines.append(words)

    statement = statements.verdict_of(unindented_lines)
    if statement and statement.meaning in ("APPROVE", "COMMENT"):
        findings = read_findings(own_lines, is_accepted=True)
        return _opinion(model, statement.meaning, own_lines, findings)

    # The prompt shows the form of a reply in a fence, and some reviewers copy the fence too.
    lines = own_lines + _code_lines(text)
    findings = read_findings(lines, is_accepted=False)
    if statement is None or statement.meaning == "UNCLEAR":
        statement = statements.refusal_anywhere(lines) or statement
    if statement is None or statement.meaning == "UNCLEAR":
        return _without_verdict(model, reply, statement, findings)

    if all(finding.severity == "minor" for finding in findings):
        findings.insert(0, _reasons_as_finding(lines))
    return _opinion(model, "REQUEST_CHANGES", lines, findings)


def read_cut_short(model: str, reason: str, reply: str) -> Opinion:
    """Return the opinion of a reviewer that failed: no verdict, and any findings that it gave."""
    opinion = did_not_run(model, reason)
    lines = [_undecorated(line.words) for line in markdown.own_lines(reply)]
    opinion.findings = read_findings(lines, is_accepted=False)
    return opinion


def did_not_run(model: str, reason: str) -> Opinion:
    """Return the opinion that stands for a reviewer that gave none."""
    return Opinion(model=model, verdict="DID_NOT_RUN", summary=" ".join(reason.split())[:300])


def read_answers(
    reply: str, objections: list[Finding], minor: Sequence[Finding] = ()
) -> dict[str, tuple[Disposition, str]]:
    """Return the builder's disposition and reason for each finding's id.

    A reply in plain prose answers all the objections, and settles none. A `minor` finding is
    answered only by its id.
    """
    answers: dict[str, tuple[Disposition, str]] = {}
    ids = {finding.id for finding in (*objections, *minor)}
    if not ids:
        return answers
    for line in markdown.own_lines(reply):
        match = re.match(_ANSWER, _undecorated(line.words))
        if not match:
            continue
        # With no objection to answer, an earlier answer to one must stay as it was given.
        if not objections and match["id"].upper() not in ids:
            continue
        disposition = cast(Disposition, match["disposition"].lower())
        reason = match["reason"]
        # Only a fix speaks for itself.
        if disposition == "fixed" or reason.strip():
            answers[match["id"].upper()] = (disposition, reason[:MAX_TEXT])
    if answers or not reply.strip():
        return answers
    whole_reply = " ".join(reply.split())[:MAX_TEXT]
    return {finding.id: ("replied", whole_reply) for finding in objections}


def _undecorated(line: str) -> str:
    """Return a line's words without emphasis. Code spans stay as they are."""
    # These are not Markdown's own markers: `-[minor]`, or the number in `### 1. Verdict`.
    words = line[:MAX_LINE].lstrip("#+- \t")
    if words[:1].isdigit():
        words = re.sub(r"^\d+[.)]\s+", "", words)
    # An underscore that opens nothing is part of a name, such as `_private` or `class_`.
    opening = re.search(r"(?<![\w/])_(?!\w*_\.\w)", words)
    if opening and re.search(r"_(?!\w|\.\w)", words[opening.end() :]):
        words = re.sub(_STARS + _UNDERSCORES, r"\g<code>", words)
    elif "*" in words:
        words = re.sub(_STARS, r"\g<code>", words)
    return words.strip()


def _code_lines(text: str) -> list[str]:
    lines = []
    for line, kind in markdown.scan(text):
        if kind not in (None, "fence") and line.strip():
            lines.append(_undecorated(line))
    return lines


def _opinion(model: str, verdict: str, lines: list[str], findings: list[Finding]) -> Opinion:
    return Opinion.model_validate(
        {
            "model": model,
            "verdict": verdict,
            "confidence": _confidence(lines),
            "summary": _last_field("summary", lines),
            "findings": findings,
        }
    )


def _without_verdict(
    model: str, reply: str, unclear: statements.Statement | None, findings: list[Finding]
) -> Opinion:
    said = " ".join(reply.split())
    if unclear:
        opinion = did_not_run(model, f'it said "{unclear.line[:_MAX_REASON]}"')
    elif said:
        opinion = did_not_run(model, f"no verdict in its reply: {said[:_MAX_REASON]}")
    else:
        opinion = did_not_run(model, "it gave no verdict")

    opinion.findings = findings
    # Prose may hold an objection that porch cannot recognise, so the person gets to read it.
    is_all_shown = said in str(opinion.summary)
    if not is_all_shown and all(finding.severity == "minor" for finding in findings):
        opinion.findings.append(Finding(severity="minor", text=f"Its reply: {excerpt(said)}"))
    return opinion


def _reasons_as_finding(lines: list[str]) -> Finding:
    reasons = []
    for line in lines:
        if not re.fullmatch(_BARE_CLOSING_LINE, line):
            reasons.append(line)
    text = excerpt(" ".join(reasons))
    if not text:
        text = "Changes are requested, with no reason given."
    return Finding(severity="blocking", text=text)


def _confidence(lines: list[str]) -> str | None:
    stated = _last_field("confidence", lines) or ""
    for level in ("high", "medium", "low"):
        if stated.lower().startswith(level):
            return level
    return None


def _last_field(name: str, lines: list[str]) -> str | None:
    """Return the value of the last `NAME: value` line, or None if it has none."""
    for line in reversed(lines):
        label, colon, value = line.partition(":")
        if colon and label.lower() == name:
            return value.strip()[:MAX_TEXT] or None
    return None
