"""Recognises credentials by their shape, or because the environment holds them."""

import os
import re

_SHAPES = re.compile(
    r"""
      -----BEGIN\ [A-Z ]*PRIVATE\ KEY
    | \b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|sk-|[sr]k_live_|xox[abeprs]-|pypi-)
      (?=[\w-]*[A-Z0-9])(?=[\w-]*[^\W_]{12}|ant-|proj-|\d{6})[\w-]{16,}
    | \b(?:gh[pousr]_|sk-ant-|sk-proj-)[\w-]{20,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{30,}
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+
    | (?<=://)[^\s/:@]*:(?![$<{*])[^\s/@]+(?=@)
    | (?i:\bbearer)\ +(?=[\w.~+/-]*\d)[\w.~+/=-]{16,}
    | (?i:password|passwd|secret|token|api[_ -]?key|(?:access|secret|private)[_-]key)["'*`]*\ *[:=][ "'*`]*
      (?![$<{/~]|\w+://)(?=[^\s"'`]*\d)(?=[^\s"'`]*[A-Za-z])[^\s"'`]{8,}
    | (?i:--[a-z-]{0,20}(?:password|secret|token|api-key))[ =](?![$<{-])(?=\S*\d)\S{8,}
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"(^|_)(TOKEN|SECRET|PASSWORD|API_KEY|ACCESS_KEY)$")


def redacted(text: str) -> str:
    for name, value in os.environ.items():
        if _VARIABLE.search(name) and len(value) >= 12:
            text = text.replace(value, "[secret]")
    return _SHAPES.sub("[secret]", text)


def line_with_secret(text: str) -> int | None:
    return next(
        (number for number, line in enumerate(text.split("\n"), 1) if redacted(line) != line), None
    )
