"""Reads a reviewer's reply, and a builder's answers to it."""

import re
import textwrap
from typing import cast

from porch import markdown
from porch.status.model import Disposition, Finding, Opinion, Verdict

MAX_FINDINGS = 30
MAX_TEXT = 1500

_VERDICTS: dict[str, Verdict] = {
    "approve": "APPROVE",
    "comment": "COMMENT",
    "request": "REQUEST_CHANGES",
}
_WORD = r"(approved?|comment|request(?:ed)?[ _-]?changes|changes[ _]requested)\b"
_VERDICT = re.compile(
    rf"(?:final |overall |my )?verdict\s*[:=\u2013\u2014-]?\W{{0,6}}?{_WORD}(.*)", re.IGNORECASE
)
_FINDING = re.compile(
    r"(?:\[(blocking|blocker|critical|major|high|minor|medium|low|nit)\]|(blocking|minor)\s*:)\s*:?\s*"
    r"(?:`?([\w./@+-]+\.\w+|[\w./@+-]+(?=:\d))(?::(\d{1,9})(?:-\d+)?)?`?(?(4):?\s[\s\u2013\u2014-]*|\s*[:\u2013\u2014-]\s+))?"
    r"(.+)",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"(F\d+)\s*[:.)\u2013\u2014-]?\s*(fixed|rebutted|deferred)\b\W*(.*)", re.IGNORECASE
)
_MINOR = ("minor", "medium", "low", "nit")


def read_opinion(model: str, reply: str) -> Opinion:
    """A reply with no verdict of its own did not review anything."""
    said = markdown.prose(textwrap.dedent(reply))
    lines = [bare for line in said if (bare := _bare(line))]
    verdict = _verdict(
        [bare.replace("`", "") for line in said if line[:4] != "    " and (bare := _bare(line))]
    )
    if verdict is None:
        return did_not_run(
            model,
            f"no verdict in its reply: {reply.strip()[:200]}" if lines else "it gave no verdict",
        )
    findings = [finding for line in lines if (finding := _finding(line))][:MAX_FINDINGS]
    summary, confidence = _field("summary", lines), _field("confidence", lines)
    if verdict != "REQUEST_CHANGES":
        findings = [it.model_copy(update={"severity": "minor"}) for it in findings]
    elif all(it.severity == "minor" for it in findings):
        rest = [
            line
            for line in lines
            if not _VERDICT.match(line) and not re.match("(?i)confidence:", line)
        ]
        text = " ".join(rest)[-MAX_TEXT:] or "Changes are requested, with no reason given."
        findings.insert(0, Finding(severity="blocking", text=text))
    level = re.match(r"high|medium|low", (confidence or "").lower())
    return Opinion.model_validate(
        {
            "model": model,
            "verdict": verdict,
            "confidence": level and level[0],
            "summary": summary,
            "findings": findings,
        }
    )


def did_not_run(model: str, reason: str) -> Opinion:
    return Opinion(model=model, verdict="DID_NOT_RUN", summary=" ".join(reason.split())[:300])


def read_answers(reply: str, objections: list[Finding]) -> dict[str, tuple[Disposition, str]]:
    """A reply in plain prose answers them all, and settles none."""
    found = (match for line in markdown.prose(reply) if (match := _ANSWER.match(_bare(line))))
    answers = {
        it[1].upper(): (cast(Disposition, it[2].lower()), it[3][:MAX_TEXT])
        for it in found
        if it[3].strip() or it[2].lower() == "fixed"
    }
    if answers or not reply.strip():
        return answers
    return {it.id: ("replied", " ".join(reply.split())[:MAX_TEXT]) for it in objections}


def _bare(line: str) -> str:
    """Less the marks of lists, headings and emphasis. Code spans stay as they are."""
    emphasis = r"(`[^`]*`)|\*+(?=\S)|(?<=\S)\*+|(?<!\S)_+(?!\w*_\.\w)|_+(?![\w.])"
    line = re.sub(r"^(?:[\s#+-]|\*\s|\d+[.)]\s)+", "", line[:4000])
    return re.sub(emphasis, lambda found: found[1] or "", line).strip()


def _verdict(lines: list[str]) -> Verdict | None:
    verdict = None
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        found = _VERDICT.match(f"{line} {following}" if markdown.plain(line) == "verdict" else line)
        # A line that offers a choice is the template, repeated.
        if (
            found
            and "[" not in found.string[: found.start(1)]
            and not re.match(rf"(?i)\s*(\||/|,|or)\s*{_WORD}", found[2])
        ):
            verdict = _VERDICTS.get(found[1].lower()[:7], "REQUEST_CHANGES")
    return verdict


def _finding(line: str) -> Finding | None:
    if not (found := _FINDING.match(line)) or markdown.plain(found[5]) in ("none", "n a", ""):
        return None
    return Finding(
        severity="minor" if (found[1] or found[2]).lower() in _MINOR else "blocking",
        file=found[3],
        line=int(found[4]) if found[4] else None,
        text=found[5].strip()[:MAX_TEXT],
    )


def _field(name: str, lines: list[str]) -> str | None:
    values = [
        line.partition(":")[2].strip() for line in lines if line.lower().startswith(f"{name}:")
    ]
    return values[-1][:MAX_TEXT] or None if values else None
