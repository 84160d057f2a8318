"""Untrusted text, with nothing in it that a reader cannot see or that a terminal would obey."""

import re
import unicodedata

# The patterns are compiled on first use, since every command imports this module.
_COLOUR_CODE = r"\x1b\[[0-9;]*m"
_NOT_PLAIN_ASCII = r"[^\t\n -~]"
# Unicode files these as letters, marks and symbols, but they draw nothing.
_BLANK = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0e"
    "\U000e0000-\U000e0fff]"
    # This variation selector is harmless after a symbol, where it is part of an emoji.
    "|(?<![\u203c-\u2bff\U0001f000-\U0001faff])\ufe0f"
)
# Control, format, surrogate, line separator and paragraph separator.
_HIDDEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")


def visible(text: str) -> str:
    """Replace control, bidirectional and zero-width characters with their code points."""
    return re.sub(_NOT_PLAIN_ASCII, _reveal, text)


def uncoloured(output: str) -> str:
    """Remove the colour codes from a program's output, and turn CRLF into newlines."""
    return re.sub(_COLOUR_CODE, "", output).replace("\r\n", "\n")


def _reveal(found: re.Match[str]) -> str:
    character = found[0]
    if _is_hidden(found.string, found.start()):
        return f"⟦U+{ord(character):04X}⟧"
    return character


def _is_hidden(text: str, index: int) -> bool:
    if unicodedata.category(text[index]) in _HIDDEN_CATEGORIES:
        return True
    # Matched in place, because the pattern looks at the character before.
    return re.compile(_BLANK).match(text, index) is not None
