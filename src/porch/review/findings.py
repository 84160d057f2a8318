"""Reads the findings in the lines of a reviewer's reply."""

import re

from porch import markdown
from porch.status.reviews import Finding

MAX_FINDINGS = 30
MAX_TEXT = 1500

_DASHES = r"\u2013\u2014\-"
_BLOCKING = r"blocking|blocker|critical|major|must[ -]fix"
_FINDING = rf"""(?ix)
    [^\w\[(`]{{0,6}}
    (?: \[ (?P<tag> {_BLOCKING}|high|p[0-3]|minor|medium|low|nit|non-blocking ) \]
      | \( (?P<aside> {_BLOCKING}|minor ) \)
      | (?P<label> {_BLOCKING}|minor ) (?: \s* : | \s+ [{_DASHES}] \s )
    ) \s*+ :? \s*+
    (?: `? (?P<file> [\w./@+-]{{1,300}} \. \w++ | [\w./@+-]++ (?=:\d) )
        (?: : (?P<line> \d{{1,9}} ) (?: -\d+ )? )? `?
        # With no line number, only a colon or a dash shows that the word is a file's name.
        (?(line) :? \s [\s{_DASHES}]* | \s*+ [:{_DASHES}] \s+ )
    )?
    (?P<text> .+ )
"""
_MINOR_SEVERITIES = ("minor", "medium", "low", "nit", "non-blocking", "p2", "p3")
_NOTHING = r"|n a|(none|no (blocking )?(issues|findings|blockers))( found| identified| remaining)?"
_EXAMPLE_FILE = "path/to/file.py"
"""The prompt's own examples name it, and some reviewers repeat them."""


def read_findings(lines: list[str], *, is_accepted: bool) -> list[Finding]:
    """Return the findings. Where there are too many, minor ones are left out first.

    If the reviewer accepts the work, only a finding that is tagged `[blocking]` still blocks.
    """
    pattern = re.compile(_FINDING)
    matches = []
    for line in lines:
        match = pattern.match(line)
        if not match or match["file"] == _EXAMPLE_FILE:
            continue
        if not re.fullmatch(_NOTHING, markdown.plain(match["text"][:100])):
            matches.append(match)

    if len(matches) > MAX_FINDINGS:
        matches.sort(key=lambda match: not _blocks(match, is_accepted))
    findings = [_finding(match, is_accepted) for match in matches[:MAX_FINDINGS]]
    left_out = matches[MAX_FINDINGS:]
    if left_out:
        text = f"And {len(left_out)} more, in the reviewer's reply beside the record."
        findings.append(Finding(severity="minor", text=text))
        if _blocks(left_out[0], is_accepted):
            findings[-1].severity = "blocking"
    return findings


def excerpt(text: str) -> str:
    """Return a text that fits a finding: all of it, or its beginning and its end."""
    if len(text) <= MAX_TEXT:
        return text
    half = MAX_TEXT // 2 - 4
    return f"{text[:half]} [...] {text[-half:]}"


def _blocks(match: re.Match[str], is_accepted: bool) -> bool:
    if is_accepted:
        return (match["tag"] or "").lower() in ("blocking", "blocker")
    severity = match["tag"] or match["aside"] or match["label"]
    return severity.lower() not in _MINOR_SEVERITIES


def _finding(match: re.Match[str], is_accepted: bool) -> Finding:
    finding = Finding(severity="minor", file=match["file"], text=match["text"].strip()[:MAX_TEXT])
    if _blocks(match, is_accepted):
        finding.severity = "blocking"
    if match["line"]:
        finding.line = int(match["line"])
    return finding
