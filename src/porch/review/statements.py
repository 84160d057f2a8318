"""Finds what a reply says of its verdict. An approval must be plain; a refusal need not be."""

import re
from typing import Literal, NamedTuple

from porch import markdown

Meaning = Literal["APPROVE", "COMMENT", "REQUEST_CHANGES", "UNCLEAR"]


class Statement(NamedTuple):
    meaning: Meaning
    line: str


_LABEL = r"(?:(?:final|overall|my|review|the) ){0,2}verdict"
_SEPARATOR = r"[:=|\u2013\u2014-]"
_VERDICT_LINE = rf"(?i)(?P<mark>\W{{0,6}}){_LABEL}\b(?P<gap>\W{{0,12}})(?:is\W+)?(?P<value>.*)"

_REQUEST = r"request(?:s|ed|ing)?[ _-]?(?:for[ _-])?changes?|changes?[ _-](?:are[ ])?requested"
_CHOICE = rf"(?:approved?|comment|{_REQUEST})"
_TEMPLATE = rf"(?i){_CHOICE}(?:\W+(?:or\W+)?{_CHOICE})+\W*"
_ACCEPTANCE = r"(?i)(?P<word>approved?|comment)\b(?P<remark>.*)"

_WILL_NOT = r"(?:can[ ]?not|can.t|won.t|don.t|(?:do|will|must|should)[ ]not|(?:unable|refuse)[ ]to)"
_REFUSAL = rf"""(?:
    {_REQUEST}
    | not[ _-](?:yet[ ])?approved? | (?:dis|un)approved? | reject(?:ed)?
    | {_WILL_NOT}[ _](?:yet[ ])?(?:be[ ])?(?:approve|accept|merge)(?:e?d)?
    | do_not_merge | approval[ ](?:is[ ])?(?:denied|withheld|refused)
    | changes?[ _-](?:are[ ])?(?:required|needed)
    | (?:needs?|requires?)[ _-](?:more[ ])?(?:changes?|work|rework|revisions?|fix(?:es)?)
)\b"""
# These refuse only as the value of a verdict. Elsewhere they may be about a test or a tool.
_SHORT_REFUSAL = r"""(?:
    (?: fail(?:ed)? | block(?:ed)? | den(?:y|ied) | declined? | refused? | nack | no[ _-]go
      | revise | not[ _](?:ready|acceptable|accepted|ok|lgtm) )\b
    | no\W*$
)"""
_SUBJECT = r"(?:(?:i|we|this|it)(?:[ ](?:am|are|is|must|change|pr))*[ ])?"
_REFUSING_VALUE = rf"(?ix){_SUBJECT}(?:{_REFUSAL}|{_SHORT_REFUSAL})"
_REFUSING_LINE = rf"""(?ix)\W{{0,6}}(?:
    (?:final[ ]|overall[ ])?(?:decision|recommendation|conclusion|outcome|result|status)
        \W{{1,12}}{_SUBJECT}{_REFUSAL}
    | {_SUBJECT}{_REFUSAL}\s*(?:$|[.!:\u2013\u2014-]\W*$)
    | (?:\w+,[ ])?(?:i|we)[ ](?:am[ ]|are[ ])?{_REFUSAL}
)"""
_REFUSING_FIELD = rf"(?ix)verdict\W{{1,12}}(?:{_REFUSAL}|{_SHORT_REFUSAL})(?!\W+(?:or\W+)?approve)"

# What takes back the approval that it follows, or makes it depend on something.
_RESERVATION = rf"""(?ix)
    ^\s*\?
    | ^\W*(?:but[ ])?(?:only[ ])?
        (?: if | once | after | when | unless | until | provided | assuming | pending | conditional
          | conditionally | contingent | subject[ ]to | on[ ](?:the[ ])?condition )\b
    | ^\W*with[ -](?:required[ ]|the[ ]following[ ])?(?:changes|conditions|fixes|reservations)\b
    | ^\W*(?:is[ ]|but[ ])?
        (?: withheld | denied | refused | impossible | not[ ](?:yet|given|granted|possible|until) )
    | ^\W*(?:no|not|false)\W*$
    | ^\W*(?:or[ ]|but[ ]|no\W+)?{_REFUSAL}
    | ^\s*(?:[|/]|or[ ])\s*(?:approve|comment)
    | \b(?:do[ ]not|don.t|can[ ]?not|can.t)[ ](?:merge|approve)
"""
_NEGATING_MARKS = frozenset("[<~!\u2260\u274c\u2717\u2718\u26d4\U0001f6ab")


def verdict_of(lines: list[str]) -> Statement | None:
    """Return the statement that counts among a reviewer's own lines, if there is any.

    That is any refusal, even if an approval follows it, and otherwise the last statement.
    """
    lines = [line.replace("`", "") for line in lines]
    last = None
    last_index = -1
    for index, line in enumerate(lines):
        if "verdict" not in line.lower():
            continue
        statement = _statement_at(lines, index)
        if statement is None:
            continue
        if statement.meaning == "REQUEST_CHANGES":
            return statement
        last = statement
        last_index = index

    # Before a plain verdict, such words are part of the reasoning.
    if last and last.meaning == "UNCLEAR":
        last_index = -1
    refusing_line = re.compile(_REFUSING_LINE)
    for line in lines[last_index + 1 :]:
        if refusing_line.match(line):
            return Statement("REQUEST_CHANGES", line)
    return last


def refusal_anywhere(lines: list[str]) -> Statement | None:
    """Return a refusal that stands where no approval would count: in JSON, code or a sentence."""
    refusing_field = re.compile(_REFUSING_FIELD)
    for line in lines:
        if refusing_field.search(line):
            return Statement("REQUEST_CHANGES", line)
    return None


def _statement_at(lines: list[str], index: int) -> Statement | None:
    line = lines[index]
    if markdown.plain(line) not in ("verdict", "final verdict", "overall verdict"):
        return _statement(line)
    # Under a heading that says only "Verdict", the word is on the next line. So may be any prose.
    statement = _statement(" ".join(lines[index : index + 2]))
    if statement and statement.meaning != "UNCLEAR":
        return statement
    return None


def _statement(line: str) -> Statement | None:
    match = re.match(_VERDICT_LINE, line)
    if not match:
        return None
    value = match["value"]
    # A line that only offers the choices is the prompt's template, repeated.
    if re.fullmatch(_TEMPLATE, value):
        return None
    if re.match(_REFUSING_VALUE, value):
        return Statement("REQUEST_CHANGES", line)

    acceptance = re.match(_ACCEPTANCE, value)
    if not acceptance:
        if re.search(_SEPARATOR, match["gap"]):
            return Statement("UNCLEAR", line)
        return None
    is_negated = not _NEGATING_MARKS.isdisjoint(match["mark"] + match["gap"])
    is_cited = '"' in match["mark"] or "'" in match["mark"]
    if is_negated or is_cited or re.search(_RESERVATION, acceptance["remark"]):
        return Statement("UNCLEAR", line)
    if acceptance["word"].lower() == "comment":
        return Statement("COMMENT", line)
    return Statement("APPROVE", line)
