"""Recognises credentials by their shape, or because the environment holds them."""

import os
import re

# Compiled on first use: this is a large pattern, and most commands never need it.
_SECRET_SHAPES = r"""(?x)
    # The first line of a private key.
      -----BEGIN\ [A-Z ]*PRIVATE\ KEY

    # A vendor's prefix. Some also begin ordinary names, so the rest must look random.
    | \b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xai-|sk-|[sr]k_live_|xox[abeprs]-|pypi-)
      (?=[\w-]*[A-Z0-9])(?=[\w-]*[^\W_]{12}|ant-|proj-|\d{6})[\w-]{16,}

    # A prefix that is evidence enough by itself.
    | \b(?:gh[pousr]_|sk-ant-|sk-proj-)[\w-]{20,}

    # An AWS key id, a Google API key, a JSON web token.
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{30,}
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+

    # The login in a URL, unless its password is a placeholder.
    | (?<=://)[^\s/:@]*:(?![$<{*])[^\s/@]+(?=@)

    # An Authorization header. The digit tells a token from a long word.
    | (?i:\bbearer)\ +(?=[\w.~+/-]*\d)[\w.~+/=-]{16,}

    # A setting whose value has letters and digits, and is not a placeholder, a path or a URL.
    | (?i:password|passwd|secret|token|api[_ -]?key|(?:access|secret|private)[_-]key)
      ["'*`]*\ *[:=][ "'*`]*
      (?![$<{/~]|\w+://)(?=[^\s"'`]*\d)(?=[^\s"'`]*[A-Za-z])[^\s"'`]{8,}

    # The same on a command line.
    | (?i:--[a-z-]{0,20}(?:password|secret|token|api-key))[ =](?![$<{-])(?=\S*\d)\S{8,}
"""
_SECRET_VARIABLE = r"(^|_)(TOKEN|SECRET|PASSWORD|API_KEY|ACCESS_KEY)$"
# A shorter value, such as "true", would also be found in innocent text.
_MIN_SECRET_LENGTH = 12


def redacted(text: str) -> str:
    """Return the text with `[secret]` in the place of everything that looks like a credential."""
    for name, value in os.environ.items():
        if len(value) >= _MIN_SECRET_LENGTH and re.search(_SECRET_VARIABLE, name):
            text = text.replace(value, "[secret]")
    return re.sub(_SECRET_SHAPES, "[secret]", text)


def line_with_secret(text: str) -> int | None:
    """Return the number, from 1, of the first line that seems to hold a credential."""
    for number, line in enumerate(text.split("\n"), start=1):
        if redacted(line) != line:
            return number
    return None
