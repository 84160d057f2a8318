"""Reads a reviewer's reply, and a builder's answers to it."""

import re
import textwrap
from typing import cast

from porch import markdown
from porch.status.model import Disposition, Finding, Opinion, Verdict

MAX_FINDINGS = 30
MAX_TEXT = 1500
# Patterns see only this much of a line, which bounds the time that each can take.
MAX_LINE = 4000

_DASHES = r"\u2013\u2014\-"
_VERDICT_WORD = r"approved?|comment|request(?:ed)?[ _-]?changes|changes[ _]requested"
_VERDICT = (
    rf"(?i)(?:final |overall |my )?verdict\s*[:={_DASHES}]?(?P<opening>\W{{0,6}}?)"
    rf"(?P<word>{_VERDICT_WORD})\b(?P<rest>.*)"
)
_ANOTHER_CHOICE = rf"(?i)\s*(\||/|,|or)\s*({_VERDICT_WORD})\b"
_FINDING = rf"""(?ix)
    (?: \[ (?P<tag> blocking|blocker|critical|major|high|minor|medium|low|nit ) \]
      | (?P<label> blocking|minor ) \s* :
    ) \s* :? \s*
    (?: `? (?P<file> [\w./@+-]+ \. \w+ | [\w./@+-]+ (?=:\d) )
        (?: : (?P<line> \d{{1,9}} ) (?: -\d+ )? )? `?
        # With no line number, only a colon or a dash shows that the word is a file's name.
        (?(line) :? \s [\s{_DASHES}]* | \s* [:{_DASHES}] \s+ )
    )?
    (?P<text> .+ )
"""
_ANSWER = (
    rf"(?i)(?P<id>F\d+)\s*[:.){_DASHES}]?\s*"
    r"(?P<disposition>fixed|rebutted|deferred)\b\W*(?P<reason>.*)"
)
# Markdown's own rules would take the underscores of `__init__.py` for emphasis.
_EMPHASIS = r"""(?x)
    (?P<code> `[^`]*` )
    | \*+ (?=\S) | (?<=\S) \*+
    | (?<!\S) _+ (?! \w* _\.\w )
    | _++ (?! [\w.] )
"""
_MINOR_SEVERITIES = ("minor", "medium", "low", "nit")


def read_opinion(model: str, reply: str) -> Opinion:
    """Return the verdict and findings in a reply. One with no verdict did not review anything."""
    lines = []
    unindented_lines = []
    for line in markdown.own_lines(textwrap.dedent(reply)):
        words = _undecorated(line)
        if not words:
            continue
        lines.append(words)
        # An indented verdict is an example of one.
        if not line.source.startswith("    "):
            unindented_lines.append(words)
    if not lines:
        return did_not_run(model, "it gave no verdict")
    verdict = _last_verdict(unindented_lines)
    if verdict is None:
        return did_not_run(model, f"no verdict in its reply: {reply.strip()[:200]}")
    return Opinion.model_validate(
        {
            "model": model,
            "verdict": verdict,
            "confidence": _confidence(lines),
            "summary": _last_field("summary", lines),
            "findings": _findings(lines, verdict),
        }
    )


def did_not_run(model: str, reason: str) -> Opinion:
    """Return the opinion that stands for a reviewer that gave none."""
    return Opinion(model=model, verdict="DID_NOT_RUN", summary=" ".join(reason.split())[:300])


def read_answers(reply: str, objections: list[Finding]) -> dict[str, tuple[Disposition, str]]:
    """Return the builder's disposition and reason for each finding's id.

    A reply in plain prose answers all the objections, and settles none.
    """
    answers: dict[str, tuple[Disposition, str]] = {}
    for line in markdown.own_lines(reply):
        match = re.match(_ANSWER, _undecorated(line))
        if not match:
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


def _undecorated(line: markdown.Line) -> str:
    """Return a line's words without emphasis. Code spans stay as they are."""
    # These are not Markdown's own markers: `-[minor]`, or the number in `### 1. Verdict`.
    words = line.words[:MAX_LINE].lstrip("#+- \t")
    words = re.sub(r"^\d+[.)]\s+", "", words)
    return re.sub(_EMPHASIS, r"\g<code>", words).strip()


def _last_verdict(lines: list[str]) -> Verdict | None:
    lines = [line.replace("`", "") for line in lines]
    for index in reversed(range(len(lines))):
        statement = lines[index]
        # Under a heading that says only "Verdict", the word is on the next line.
        if markdown.plain(statement) == "verdict":
            statement = " ".join(lines[index : index + 2])
        verdict = _verdict(statement)
        if verdict:
            return verdict
    return None


def _verdict(statement: str) -> Verdict | None:
    match = re.match(_VERDICT, statement)
    if not match:
        return None
    # A line that offers a choice is the prompt's template, repeated.
    if "[" in match["opening"] or re.match(_ANOTHER_CHOICE, match["rest"]):
        return None
    word = match["word"].lower()
    if word in ("approve", "approved"):
        return "APPROVE"
    if word == "comment":
        return "COMMENT"
    return "REQUEST_CHANGES"


def _findings(lines: list[str], verdict: Verdict) -> list[Finding]:
    """Return the findings, of which some block if and only if changes are requested."""
    findings = []
    for line in lines:
        finding = _finding(line)
        if finding:
            findings.append(finding)
    del findings[MAX_FINDINGS:]
    if verdict != "REQUEST_CHANGES":
        for finding in findings:
            finding.severity = "minor"
    elif all(finding.severity == "minor" for finding in findings):
        findings.insert(0, _whole_reply_as_finding(lines))
    return findings


def _finding(line: str) -> Finding | None:
    match = re.match(_FINDING, line)
    if not match:
        return None
    if markdown.plain(match["text"]) in ("none", "n a", ""):
        return None
    finding = Finding(
        severity="blocking", file=match["file"], text=match["text"].strip()[:MAX_TEXT]
    )
    severity = match["tag"] or match["label"]
    if severity.lower() in _MINOR_SEVERITIES:
        finding.severity = "minor"
    if match["line"]:
        finding.line = int(match["line"])
    return finding


def _whole_reply_as_finding(lines: list[str]) -> Finding:
    reasons = []
    for line in lines:
        if re.match(_VERDICT, line) or line.lower().startswith("confidence:"):
            continue
        reasons.append(line)
    text = " ".join(reasons)[-MAX_TEXT:]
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
