"""Tells which lines of Go, JavaScript or TypeScript hold code that can run."""

import re

_COMMENTS_AND_STRINGS = r"""
      (?P<comment> //[^\n]* | /\*.*?(?:\*/|\Z) | \A\#![^\n]* )
    | "(?:\\.|[^"\\\n])*"
    | '(?:\\.|[^'\\\n])*'
"""
_GO_TEXT = re.compile(_COMMENTS_AND_STRINGS + r"| `[^`]*`", re.VERBOSE | re.DOTALL)
_SCRIPT_TEXT = re.compile(
    _COMMENTS_AND_STRINGS
    + r"""
    | `(?:\\.|[^`\\])*`
    # A slash starts a regular expression only where it cannot divide.
    | (?:(?<=[=(,:!&|?])|(?<=return)|(?<==>))
      [ ]*/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/
    """,
    re.VERBOSE | re.DOTALL,
)
_WORD = re.compile(r'[\w$]+|""')
_ONLY_STRUCTURE = {"else", "try", "finally", "do", "default"}
_DECLARATION = re.compile(
    r"""\s*(?:
          (?:export\s+)?(?:default\s+)?(?:interface\s+\w|type\s+\w+\s*[<=]|declare\s+\w)
        | import\s+[\w{*"]
        | export\s+(?:type\s*)?[{*]
    )""",
    re.VERBOSE,
)
_CONTINUES_THE_LAST = re.compile(r"\s*(?:[|&?:{>]|extends\b)")


def in_go(source: str) -> set[int]:
    """Return the numbers of the lines that hold more than comments and braces."""
    lines = _without_text(source, _GO_TEXT)
    return {number for number, line in enumerate(lines, 1) if _has_words(line)}


def in_script(source: str) -> set[int]:
    """Like `in_go`, and also less types, imports and lists of exports."""
    found = set()
    open_brackets = 0
    is_in_declaration = False
    is_unfinished = False
    for number, line in enumerate(_without_text(source, _SCRIPT_TEXT), 1):
        if not line.strip():
            continue
        if is_in_declaration and open_brackets <= 0 and not is_unfinished:
            is_in_declaration = bool(_CONTINUES_THE_LAST.match(line))
        if not is_in_declaration and _DECLARATION.match(line):
            is_in_declaration = True
            open_brackets = 0

        if is_in_declaration:
            open_brackets += sum(line.count(bracket) for bracket in "([{")
            open_brackets -= sum(line.count(bracket) for bracket in ")]}")
            is_unfinished = line.rstrip().endswith(("=", "|", "&", "<", ",", "=>"))
        elif _has_words(line):
            found.add(number)
    return found


def _without_text(source: str, pattern: re.Pattern[str]) -> list[str]:
    """Return the lines, with comments taken out and strings emptied."""

    def emptied(match: re.Match[str]) -> str:
        line_ends = "\n" * match[0].count("\n")
        if match["comment"]:
            return line_ends
        return '""' + line_ends

    return pattern.sub(emptied, source).split("\n")


def _has_words(line: str) -> bool:
    return not _ONLY_STRUCTURE.issuperset(_WORD.findall(line))
